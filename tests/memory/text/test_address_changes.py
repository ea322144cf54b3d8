import pytest

from memory.text.address_parts import amended_address
from memory.text.addresses import find_address

HANGZHOU = "杭州市西湖区文竹路18号2栋502室"
DOVER = "12 Fern Street, Apt 4A, Dover, DE 19901"


@pytest.mark.parametrize(
    ("message", "address"),
    [
        ("我下周不在家所以麻烦送到杭州市西湖区文竹路18号2栋502室找前台就行", "杭州市西湖区文竹路18号2栋502室"),
        ("could it go to 12 Fern Street, Dover, DE 19901 since I'm away", "12 Fern Street, Dover, DE 19901"),
        ("那就放我单位吧南京市玄武区云杉路6号A座", "南京市玄武区云杉路6号A座"),
        ("别寄原来那儿了改到苏州市吴中区石湖东路9号吧谢谢", "苏州市吴中区石湖东路9号"),
        ("我人不在公司，帮我转到苏州市吴中区石湖东路9号3栋201", "苏州市吴中区石湖东路9号3栋201"),
        ("不好意思地址填错了应该是苏州市吴中区石湖东路9号", "苏州市吴中区石湖东路9号"),
        ("I'll be at my mum's so 8 Kiln Lane, York YO1 7HH would be better", "8 Kiln Lane, York YO1 7HH"),
        ("哎呀写成老家了，要寄到合肥市蜀山区翠微路16号5栋302，麻烦啦", "合肥市蜀山区翠微路16号5栋302"),
        ("我不在那边住了现在在合肥市蜀山区翠微路16号", "合肥市蜀山区翠微路16号"),
        (
            "Please redirect it to 410 Oak Hill Drive, Apt 12, Mesa, AZ 85201, thanks a lot",
            "410 Oak Hill Drive, Apt 12, Mesa, AZ 85201",
        ),
        ("还是寄到公司吧，深圳市南山区科苑路15号A座12层，谢谢啦", "深圳市南山区科苑路15号A座12层"),
        (
            "I've moved so please send it to 77 Linden Avenue, Kent, OH 44240 instead",
            "77 Linden Avenue, Kent, OH 44240",
        ),
    ],
)
def test_an_address_in_a_running_sentence(message, address):
    assert find_address(message) == address


@pytest.mark.parametrize(
    ("current", "message", "amended"),
    [
        (HANGZHOU, "门牌号是81号不是18号", "杭州市西湖区文竹路81号2栋502室"),
        (HANGZHOU, "不是502，是503", "杭州市西湖区文竹路18号2栋503室"),
        (DOVER, "apartment 4B, not 4A", "12 Fern Street, Apt 4B, Dover, DE 19901"),
        (HANGZHOU, "写错啦 是2栋905", "杭州市西湖区文竹路18号2栋905室"),
        (HANGZHOU, "应该是6栋1203", "杭州市西湖区文竹路18号6栋1203室"),
        (HANGZHOU, "加上3单元", "杭州市西湖区文竹路18号2栋3单元502室"),
        (HANGZHOU, "是3栋不是2栋", "杭州市西湖区文竹路18号3栋502室"),
        (HANGZHOU, "房间号写错了，应该是602", "杭州市西湖区文竹路18号2栋602室"),
        (HANGZHOU, "把18号改成28号", "杭州市西湖区文竹路28号2栋502室"),
        (HANGZHOU, "不对，是503", "杭州市西湖区文竹路18号2栋503室"),
        (HANGZHOU, "是文菊路，不是文竹路", "杭州市西湖区文菊路18号2栋502室"),
        (HANGZHOU, "漏了1单元", "杭州市西湖区文竹路18号2栋1单元502室"),
        (HANGZHOU, "不是西湖区，是滨江区", "杭州市滨江区文竹路18号2栋502室"),
        (HANGZHOU, "能改成503室吗", "杭州市西湖区文竹路18号2栋503室"),
        (HANGZHOU, "28号之前能到吗", None),
        (HANGZHOU, "好的，5号送", None),
        (HANGZHOU, "改成南京市玄武区云杉路6号", None),
        (HANGZHOU, "是502吗", None),
        (DOVER, "sorry, it's 21 Fern Street", "21 Fern Street, Apt 4A, Dover, DE 19901"),
        (DOVER, "the zip should be 19904", "12 Fern Street, Apt 4A, Dover, DE 19904"),
        (DOVER, "14, not 12", "14 Fern Street, Apt 4A, Dover, DE 19901"),
        (DOVER, "Fern Avenue not Fern Street", "12 Fern Avenue, Apt 4A, Dover, DE 19901"),
        ("8 Kiln Lane, York YO1 7HH", "add flat 2", "8 Kiln Lane, Flat 2, York YO1 7HH"),
        (DOVER, "yes, that's right", None),
        (DOVER, "no, not now", None),
        (HANGZHOU, "楼号错了，是5栋", "杭州市西湖区文竹路18号5栋502室"),
        (HANGZHOU, "502写错了，应该是520", "杭州市西湖区文竹路18号2栋520室"),
        (HANGZHOU, "等下，是19号", "杭州市西湖区文竹路19号2栋502室"),
        (HANGZHOU, "再补个二单元", "杭州市西湖区文竹路18号2栋二单元502室"),
        (HANGZHOU, "对，就是502室", None),
        (HANGZHOU, "请问这两款有啥区别", None),
        (HANGZHOU, "我走路去拿", None),
        (HANGZHOU, "不对，我3号不在家", None),
        (HANGZHOU, "放1楼前台就行", None),
        (DOVER, "oops, apt 5C", "12 Fern Street, Apt 5C, Dover, DE 19901"),
        (DOVER, "house number is 120 not 12", "120 Fern Street, Apt 4A, Dover, DE 19901"),
        (DOVER, "change 4A to 4D", "12 Fern Street, Apt 4D, Dover, DE 19901"),
        (DOVER, "do loyalty points run out?", None),
        (DOVER, "is that the fastest way", None),
        (HANGZHOU, "是602不是502", "杭州市西湖区文竹路18号2栋602室"),
        (HANGZHOU, "2栋改成6栋", "杭州市西湖区文竹路18号6栋502室"),
        (HANGZHOU, "门牌号应该是28号", "杭州市西湖区文竹路28号2栋502室"),
        (HANGZHOU, "少写了单元，4单元", "杭州市西湖区文竹路18号2栋4单元502室"),
        (HANGZHOU, "确认", None),
        (DOVER, "it's unit 7, sorry", "12 Fern Street, Apt 7, Dover, DE 19901"),
        (DOVER, "not 12, 112", "112 Fern Street, Apt 4A, Dover, DE 19901"),
        (DOVER, "ok go ahead", None),
        (DOVER, "the zip is 60614", None),
        (DOVER, "sorry, the zip is 60614, not 19901", DOVER.replace("19901", "60614")),
        (DOVER, "wrong, that is my sister's street", None),
        (DOVER, "it's a busy road", None),
        (DOVER, "sorry, the street is Birch Street", DOVER.replace("Fern", "Birch")),
        (HANGZHOU, "不对，那是我姐家那条路", None),
        (HANGZHOU, "写错了，应该是文菊路", HANGZHOU.replace("文竹", "文菊")),
        (HANGZHOU, "房号是1502", "杭州市西湖区文竹路18号2栋1502室"),
        (HANGZHOU, "不是2栋是12栋", "杭州市西湖区文竹路18号12栋502室"),
        (HANGZHOU, "18号写错了，是118号", "杭州市西湖区文竹路118号2栋502室"),
        (HANGZHOU, "可以，就这样", None),
        (DOVER, "the apartment is 9F", "12 Fern Street, Apt 9F, Dover, DE 19901"),
        (DOVER, "should be 19902 not 19901", "12 Fern Street, Apt 4A, Dover, DE 19902"),
    ],
)
def test_correcting_part_of_an_address(current, message, amended):
    assert amended_address(message, current) == amended

import pytest

from memory.text.addresses import find_address

CHINESE = [
    "湖南省长沙市岳麓区枫林路88号3栋502",
    "上海市徐汇区田林路120弄6号301室",
    "北京市朝阳区望湖北街甲5号院2号楼1单元801",
    "深圳南山区科苑路15号海岸大厦A座12层",
    "合肥市蜀山区翠湖花园12栋301",
    "河南省周口市太康县马厂镇李庄村三组",
    "成都市锦江区红星路二段70号",
    "广东省 广州市 天河区 棠安路 9号",
    "臺北市大安區和平東路二段106號5樓",
    "梧桐路18号",
    "宁波市 海曙区 柳汀街 100 号 2 幢 301 室",
    "杭州市西湖区古荡新村5-2-301",
]
ENGLISH = [
    "137 Willow Lane, Suite 127, Charlotte, NC 28249",
    "900 N 5th St Apt 2B, St. Louis, MO 63101-1234",
    "Flat 3, 14 Mill Road, Cambridge CB1 2AD",
    "55 Bay Street, Toronto, ON M5J 2R8",
    "Unit 5/12 Ocean Parade, Coffs Harbour NSW 2450",
    "500 El Camino Real, Santa Clara, CA 95053",
    "PO Box 417, Bend, OR 97709",
    "12 Orchard Close, Bristol",
    "48 elm street, springfield",
    "7 Harbor Way",
    "5 Day Street, Norwalk, CT 06854",
]


@pytest.mark.parametrize("address", CHINESE)
@pytest.mark.parametrize(
    "message",
    [
        "{}",
        "地址改成{}吧，谢谢",
        "20240815A1003改寄{}可以吗",
        "孙倩 13712345678 {}",
        "新地址：{}，孙倩收",
        "{} 孙倩 13712345678",
        "{}13712345678",
        "不是南京市鼓楼区云岭路3号，是{}",
        "请从南京市鼓楼区云岭路3号改到{}",
        "寄到{}，不要寄南京市鼓楼区云岭路3号",
    ],
)
def test_a_chinese_address_comes_without_its_surroundings(message, address):
    assert find_address(message.format(address)) == address


@pytest.mark.parametrize("address", ENGLISH)
@pytest.mark.parametrize(
    "message",
    [
        "{}",
        "ship order #W1 to {} instead?",
        "The new address is {}. Thanks!",
        "Send the 2 mugs to {}, phone 415-555-0132",
        "Change it from 1 Old Street, Dover to {} please",
        "Deliver to {}, not 1 Old Street, Dover",
    ],
)
def test_an_english_address_comes_without_its_surroundings(message, address):
    assert find_address(message.format(address)) == address


def test_only_the_width_is_folded():
    assert find_address("請寄到廈門市湖里區觀日路２８號Ａ棟") == "廈門市湖里區觀日路28號A棟"


@pytest.mark.parametrize("asked", [False, True])
@pytest.mark.parametrize(
    "message",
    [
        "快件已到达武汉转运中心",
        "快件已到达杭州市西湖区文三路营业点",
        "杭州",
        "广东省深圳市南山区",
        "我在上海，3号能到吗",
        "北京市的话15号发货",
        "走路10分钟就到",
        "地铁2号线",
        "我在路上，等5分钟",
        "地址填成了南京市鼓楼区云岭路3号，填错了",
        "地址要写到几号楼？",
        "Denver",
        "hold on, 2 minutes",
        "I bought 1 hard drive",
        "it has been 3 days on the road",
        "2 red, 1 blue",
        "is the Pixel 8, 2023 Release, waterproof",
        "I bought 2 Apple Watches, 2024 Model",
        "北京市朝阳区能送到村吗",
    ],
)
def test_what_is_no_address(message, asked):
    assert find_address(message, asked=asked) is None


@pytest.mark.parametrize(
    ("reply", "address"),
    [
        ("就寄银桥镇磻溪村吧", "银桥镇磻溪村"),
        ("寄到 SOHO 尚都 北塔 12楼 1208", "SOHO 尚都 北塔 12楼 1208"),
        ("It's Hlavna 5, Kosice", "Hlavna 5, Kosice"),
    ],
)
def test_a_looser_form_will_do_as_an_answer(reply, address):
    assert (find_address(reply), find_address(reply, asked=True)) == (None, address)

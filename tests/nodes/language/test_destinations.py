import pytest

from memory.text.masking import Placeholders
from memory.text.normalize import HAN
from nodes.language.destinations import Destination, amend_address, read_destination
from nodes.language.statements import stated_facts

WHOLE = [
    "Room 1203, Tower B, 88 Century Avenue, Pudong, Shanghai 200120",
    "room 1203, tower b, 88 century avenue, pudong, shanghai",
    "Flat A, 12/F, Tower 2, Harbour View, 8 Finance Street, Central, Hong Kong",
    "Room 214, Baker Hall, University of Leeds",
    "Rose Cottage, Mill Lane, Little Snoring NR21 0AA",
    "Acme Ltd, Unit 4, 9 Dock Road, Hull HU1 2AB, United Kingdom",
    "Blk 123 Ang Mo Kio Ave 3 #05-67 Singapore 560123",
    "31 Alder Road\nApt 2C\nSalem, OR 97301",
    "31 Alder Road\r\nBuilding C, 4th floor\r\nSalem\r\nOR 97301\r\nUSA",
    "31 Alder Road, Salem, OR 97301, Apt 9",
    "Gartenstraße 14a, 80331 München, Germany",
    "Am Markt 5, 28195 Bremen",
    "7 rue des Lilas, 69003 Lyon",
    "18 avenue Foch, 75116 Paris",
    "Via Garibaldi 12, 10122 Torino",
    "Calle de Alcalá 45, 28014 Madrid",
    "Prinsengracht 263, 1016 GV Amsterdam",
    "1-2-3 Jinnan, Shibuya-ku, Tokyo 150-0041",
    "House 12, Sector 5, Noida, Uttar Pradesh 201301",
    "广东省 深圳市 南山区 粤海街道 科技园 科苑路 15号 海岸大厦 A座 1203",
    "浙江 杭州 西湖区 文竹路18号 翠苑 三区 3栋 2单元 501",
    "江苏省南京市\n玄武区云杉路6号\n紫金花园\n3栋502",
    "佛山市顺德区蓬莱路6号美的大厦3栋501",
    "1203室 B座 环球大厦 上海市浦东新区世纪大道88号",
    "浙江省杭州市余杭区 良渚 万科 未来城 二期 8-1-1302",
    "安徽省阜阳市临泉县杨桥镇刘寨村",
    "北京 朝阳 望京 SOHO T1 B座 1208",
    "ul. Długa 10/5, 00-238 Warszawa",
    "Baker Hall 214",
    "武汉大学梅园3舍208",
    "東京都渋谷区神南1丁目2-3",
]


@pytest.mark.parametrize("typed", WHOLE)
def test_an_address_is_kept_whole_and_hidden_whole(typed):
    chinese = HAN.search(typed)
    address = typed.replace("\r", "").replace("\n", " " if chinese else ", ")
    for message in ("{}", "地址改成{}，谢谢" if chinese else "Please send order A10442 to {}. Thanks!"):
        assert read_destination(message.format(typed), asked=False) == Destination(address)
        assert Placeholders().hide(message.format(typed)) == message.format("<address_1>")


ROAD = "南京市玄武区云杉路6号3栋502"
ALDER = "31 Alder Road, Salem, OR 97301"


@pytest.mark.parametrize(
    ("message", "address", "recipient", "phone"),
    [
        (f"地址改成{ROAD}，收件人李四，电话13912345678", ROAD, "李四", "13912345678"),
        (f"改寄{ROAD}收件人欧阳娜电话13912345678", ROAD, "欧阳娜", "13912345678"),
        (f"孙倩 13712345678 {ROAD}", ROAD, "孙倩", "13712345678"),
        (f"{ROAD} 孙倩 137 1234 5678", ROAD, "孙倩", "137 1234 5678"),
        (f"寄到{ROAD}，孙倩收", ROAD, "孙倩", None),
        (f"寄到{ROAD}，收件人不变，周末送", ROAD, None, None),
        (f"{ROAD} 前台收", ROAD, None, None),
        (f"把合肥市蜀山区翠微路16号改成{ROAD}", ROAD, None, None),
        ("收件人从张三改成李四", None, "李四", None),
        ("电话不是13500001111，是13912345678", None, None, "13912345678"),
        (
            "收件人：何青\n手机号码：13912345678\n所在地区：江苏省南京市玄武区\n详细地址：云杉路6号3栋502",
            f"江苏省{ROAD}",
            "何青",
            "13912345678",
        ),
        ("详细地址: 河西老粮站后院 联系人: 何青 所在地区: 南京市玄武区", "南京市玄武区河西老粮站后院", "何青", None),
        (
            "Name: Ada Okafor\nStreet: 31 Alder Road\nCity: Salem\nState: OR\nZIP: 97301\nPhone: 503-555-0142",
            ALDER,
            "Ada Okafor",
            "503-555-0142",
        ),
        ("Address: 31 Alder Road\nApt: 4B\nCity: Salem", "31 Alder Road, Apt 4B, Salem", None, None),
        ("Ada Okafor\n31 Alder Road\nSalem, OR 97301\n(503) 555-0142", ALDER, "Ada Okafor", "(503) 555-0142"),
        (f"send it to Ada Okafor at {ALDER}", ALDER, "Ada Okafor", None),
        (f"{ALDER}, recipient Ada Okafor, phone 5035550142", ALDER, "Ada Okafor", "5035550142"),
        (f"{ALDER}, 5035550142", ALDER, None, "5035550142"),
        (f"from 2 Old Street, Dover to {ALDER}, same recipient please", ALDER, None, None),
        (f"Good morning, {ALDER}\nThanks\nAda", ALDER, None, None),
        ("change the recipient from Ada Okafor to Ben Ray", None, "Ben Ray", None),
    ],
)
def test_the_new_address_recipient_and_phone(message, address, recipient, phone):
    assert read_destination(message, asked=False) == Destination(address, recipient, phone)


@pytest.mark.parametrize(
    "message",
    [
        "等一下，我找找",
        "收件人是谁？",
        "收件人写错了",
        "I paid via PayPal 2 days ago",
        "the recipient is wrong",
        "the recipient must sign",
        "it is addressed to somewhere else",
        "收件人需要签字",
        "",
    ],
)
def test_a_message_with_no_destination_gives_none_even_when_asked(message):
    assert read_destination(message, asked=True) is None


FLAT = "12 Fern Street, Apt 4, Dover, DE 19901"


@pytest.mark.parametrize(
    ("current", "message", "amended"),
    [
        (FLAT, "Apt 5, not Apt 4", FLAT.replace("4", "5")),
        (FLAT, "it's 21 not 12", FLAT.replace("12", "21")),
        (FLAT, "For order #W2047001 the apartment should be 7", FLAT.replace("4", "7")),
        ("9 Elm Drive, Suite 127, Mesa, AZ 85201", "make it suite 640", "9 Elm Drive, Suite 640, Mesa, AZ 85201"),
        (FLAT, "wrong house number on order 88213, it should be 21", FLAT.replace("12", "21")),
        (ALDER, "I forgot the flat number, it's 3B", "31 Alder Road, Flat 3B, Salem, OR 97301"),
        ("8 Kiln Lane, York YO1 7HH", "the postcode is yo1 8aa", "8 Kiln Lane, York YO1 8AA"),
        ("8 Kiln Lane, York", "postcode YO1 7HH", "8 Kiln Lane, York YO1 7HH"),
        (ROAD, "门牌号写错了，是602", ROAD.replace("502", "602")),
        (ROAD, "订单20250311B2047不是3栋是5栋", ROAD.replace("3栋", "5栋")),
        (ROAD, "改成602室，电话13912345678", ROAD.replace("502", "602")),
        ("杭州市文竹路180号", "门牌号写错了，是602", "杭州市文竹路602号"),
        (f"{ROAD} 210000", "邮编是210018", f"{ROAD} 210018"),
        (FLAT, "send it to 99 Oak Avenue", None),
        (FLAT, "Gartenstraße 14, 80331 München", None),
        (FLAT, "12 Fern Street, Salem, OR 97301", None),
        (FLAT, "Apt 5, and 7 not 9", None),
        ("4 Fern Street, Apt 4, Dover", "5 not 4", None),
        (ROAD, "改成石湖东路9号", None),
    ],
)
def test_one_part_changes_only_when_its_place_is_sure(current, message, amended):
    assert amend_address(current, message) == amended


def test_an_address_pasted_from_a_form_is_remembered_without_its_labels():
    (fact,) = stated_facts("我的地址：\n所在地区: 南京市玄武区\n详细地址: 云杉路6号3栋502")
    assert fact.value == ROAD

import pytest

from changke.importers.documents.markup import markdown_sections
from changke.importers.passages import to_passages
from memory.business.catalogue import save_products
from memory.business.knowledge import replace_document
from memory.business.measurements import Measurements
from memory.business.records import Product
from memory.business.size_charts import find_chart, read_chart, size_for

LETTERS = ["S", "M", "L"]
ONE_CHART = {
    "prose": "亚麻面料。S码适合身高150~158，体重80~96斤，M码159~166，97~114斤，L码167~174，115~132斤。",
    "rows": "Size: S; Height (cm): 150-158; Weight (kg): 40-48; Sleeve: 55\n"
    "Size: M; Height (cm): 159-166; Weight (kg): 48.5-57; Sleeve: 57\n"
    "Size: L; Height (cm): 167-174; Weight (kg): 57.5-66; Sleeve: 59",
    "columns": "尺码: 身高; S: 150-158; M: 159-166; L: 167-174\n尺码: 体重(斤); S: 80-96; M: 97-114; L: 115-132",
    "typed": "尺码 衣长 身高 体重/kg\nS 60 150-158 40-48\nM 62 159-166 48.5-57\nL 64 167-174 57.5-66",
    "imperial": "Small: 4'11\"-5'2\", 88-106 lb. Medium: 5'3\"-5'5\", 107-126 lb. Large: 5'6\"-5'8\", 127-146 lb.",
    "size last": "身高150-158cm 40-48kg选S，159-166cm 48.5-57kg选M，167-174cm 57.5-66kg选L",
}


@pytest.mark.parametrize("text", ONE_CHART.values(), ids=ONE_CHART)
def test_a_chart_however_it_is_written(text):
    chart = read_chart(text, LETTERS)
    bodies = [(162, 52), (162, 60), (152, 64), (190, 60), (None, 45)]
    advice = [size_for(chart, Measurements(height_cm=height, weight_kg=weight)) for height, weight in bodies]
    assert advice == [("M",), ("M", "L"), (), (), ("S",)]
    assert size_for(chart, Measurements(foot_cm=24)) == ()


@pytest.mark.parametrize(
    "text",
    [
        "40码脚长25厘米，41码25.5厘米，42码26厘米",
        "EU size: 40; UK: 6.5; Foot length (mm): 250\nEU size: 41; UK: 7; Foot length (mm): 255\n"
        "EU size: 42; UK: 8; Foot length (mm): 260",
        "鞋码 脚长\n40 25\n41 25.5\n42 26",
    ],
)
def test_shoes(text):
    chart = read_chart(text, ["40", "41码", "42"])
    advice = [size_for(chart, Measurements(foot_cm=length)) for length in (25.5, 25.8, 28)]
    assert advice == [("41码",), ("41码", "42"), ()]


def test_a_childs_height_outranks_their_age():
    chart = read_chart("90码：1-2岁，80-90cm；100码：3-4岁，91-100cm", ["90", "100"])
    assert size_for(chart, Measurements(age_years=2.5)) == ("90",)
    assert size_for(chart, Measurements(age_years=2.5, height_cm=95)) == ("100",)


@pytest.mark.parametrize(
    "text",
    [
        "The model is 175cm and wears an M.",
        "S 胸围96 衣长60；M 胸围100 衣长62；L 胸围104 衣长64",
        "女款 S 身高150-158 M 身高159-166\n男款 S 身高160-168 M 身高169-176",
    ],
)
def test_what_is_no_chart(text):
    assert read_chart(text, LETTERS) is None


def test_a_document_serves_only_the_goods_that_it_names(database):
    def table(heading, start):
        rows = "".join(f"| {size} | {start + 10 * n}-{start + 10 * n + 9} |\n" for n, size in enumerate(LETTERS))
        return f"## {heading}\n\n| Size | Height (cm) |\n|---|---|\n{rows}\n"

    guide = "# Fit guide\n\n" + table("Women's clothing", 150) + table("Men's clothing", 160)
    guide += table("Men's Summit jacket", 170)
    titles = ["Women's Blouse", "男士夹克", "Men's Summit Jacket", "Women's Gloves", "Plain Hoodie"]
    variants = [Product(sku=title + size, title=title, options={"size": size}) for title in titles for size in LETTERS]
    with database.transaction() as conn:
        save_products(conn, variants)
        replace_document(conn, "fit.md", to_passages("fit.md", "fit", markdown_sections(guide)))
        charts = [find_chart(conn, variant) for variant in variants[::3]]
    advice = [chart and size_for(chart, Measurements(height_cm=175)) for chart in charts]
    assert advice == [("L",), ("M",), ("S",), None, None]
    assert charts[0].source == "fit.md"

"""What a person reads in a document is what is stored, however it is laid out."""

import pytest
import xlsxwriter
import xlwt

from changke.importers import import_knowledge
from changke.importers.documents import read_sections
from changke.importers.documents.workbooks import shown
from memory.business.knowledge import passages_of
from tests.support.documents import paragraph, run, stroke, text, word_table, write_docx, write_ods, write_pdf
from tests.support.shop_records import CLOCK

RATES = "Carrier: Heron; Zone: North; Fee: 4\nCarrier: Heron; Zone: South; Fee: 6\nCarrier: Stork; Zone: Any; Fee: 9"
LONG = "Each cracked pot that comes back to the nursery is looked over by a grower on the day, who writes"


def said(path):
    return "\n".join(part for section in read_sections(path, None) for part in section.paragraphs)


def row_of(height, *cells):
    return [text(cell, height, 72 + 130 * column) for column, cell in enumerate(cells) if cell]


def grid(*heights, merged=()):
    across = [stroke(196 if height in merged else 66, height, 456, height) for height in heights]
    return across + [stroke(left, heights[0], left, heights[-1]) for left in (66, 196, 326, 456)]


MERGED_HTML = (
    "<table><tr><td>Carrier</td><td>Zone</td><td>Fee</td></tr><tr><td rowspan=2>Heron</td><td>North</td><td>4</td></tr>"
    "<tr><td>South</td><td>6</td></tr><tr><td>Stork</td><td>Any</td><td>9</td></tr></table>"
)
MERGED_MARKDOWN = "|Carrier|Zone|Fee|\n|-|-|-|\n|Heron|North|4|\n||South|6|\n|Stork|Any|9|"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.html", MERGED_HTML),
        ("a.md", MERGED_HTML),
        ("a.md", MERGED_MARKDOWN),
        ("a.txt", MERGED_MARKDOWN),
        ("a.txt", "Carrier\tZone\tFee\nHeron\tNorth\t4\n\tSouth\t6\nStork\tAny\t9"),
    ],
)
def test_a_merged_cell_stands_in_each_of_its_rows(write, name, content):
    assert said(write(name, content)) == RATES


def test_merged_cells_in_word(tmp_path):
    rows = [
        [("Postage", '<w:gridSpan w:val="3"/>')],
        ["Carrier", "Zone", "Fee"],
        [("Heron", '<w:vMerge w:val="restart"/>'), "North", "4"],
        [("", "<w:vMerge/>"), "South", "6"],
        ["Stork", "Any", "9"],
    ]
    assert said(write_docx(tmp_path / "a.docx", word_table(*rows))) == f"Postage\n{RATES}"


@pytest.mark.parametrize(
    ("rows", "lines"),
    [
        (
            "<td rowspan=2>Zone</td><td colspan=2>Fee</td></tr><tr><td>light</td><td>heavy</td></tr>"
            "<tr><td>Isles</td><td colspan=2>ask</td>",
            "Zone: Isles; Fee light: ask; Fee heavy: ask",
        ),
        ("<td>Weight</td><td>2 kg</td></tr><tr><td>Glaze</td><td>matt</td>", "Weight: 2 kg\nGlaze: matt"),
        ("<th>Clay</th><td>red</td></tr><tr><th>Glaze</th><td>matt</td>", "Clay: red\nGlaze: matt"),
        ("<th>Question</th><th>Answer</th></tr><tr><td>Frost proof?</td><td>Yes.</td>", "Yes."),
    ],
    ids=["two rows of headers", "no headers", "headers at the side", "questions"],
)
def test_a_table_s_headers(write, rows, lines):
    assert said(write("a.html", f"<table><tr>{rows}</tr></table>")) == lines


@pytest.mark.parametrize("name", ["a.html", "a.md"])
@pytest.mark.parametrize(
    "old",
    ["<del>£3</del>", "<strike>£3</strike>", '<b style="TEXT-DECORATION-LINE: line-through">£3</b>', "<i id=w>£3</i>"],
)
def test_struck_out_markup_is_left_out(write, name, old):
    sheet = "<style>p{margin:0} @media screen{/* old */ #w, .c3{text-decoration:underline line-through}}</style>"
    assert said(write(name, f"{sheet}\n\nWrapping is {old} £4.")) == "Wrapping is £4."


def test_struck_out_chinese_markdown_and_combining_strokes(write, database):
    paths = [write("a.md", "包装费~~¥3~~¥4。"), write("b.txt", "包装费¥\u03363\u0336¥4。")]
    import_knowledge(database, CLOCK, paths)
    with database.connection() as conn:
        assert [passages_of(conn, path.name)[0].text for path in paths] == ["包装费¥4。"] * 2


@pytest.mark.parametrize("marks", ["<w:strike/>", "<w:dstrike/>", "<w:vanish/>", '<w:rStyle w:val="Old"/>'])
def test_struck_out_text_in_word(tmp_path, marks):
    words = paragraph("Wrapping is ", run("£3", marks), run(" £4.", '<w:dstrike w:val="0"/>'))
    assert said(write_docx(tmp_path / "a.docx", words)) == "Wrapping is £4."


def test_struck_out_text_in_a_pdf_goes_and_underlined_text_stays(tmp_path):
    words = [text("Wrapping is", 700), text("$3", 700, 128), text("$4.", 700, 141), stroke(141, 698.5, 155, 698.5)]
    mark = "<</Subtype/StrikeOut/Rect[128 697 139 709]/QuadPoints[128 709 139 709 128 697 139 697]>>"
    drawn = write_pdf(tmp_path / "a.pdf", [*words, stroke(128, 703, 139, 703)])
    assert said(drawn) == said(write_pdf(tmp_path / "b.pdf", words, annotations=mark)) == "Wrapping is $4."


@pytest.mark.parametrize("repeats_header", [False, True])
def test_a_ruled_pdf_table_with_a_merged_cell_goes_on_over_a_page(tmp_path, repeats_header):
    header = ("Carrier", "Zone", "Fee")
    first = [*row_of(186, *header), *row_of(166, "", "North", "4"), *row_of(146, "", "South", "6"), text("Heron", 156)]
    second = row_of(686, "Stork", "Any", "9")
    second += [*row_of(706, *header), *grid(720, 700, 680)] if repeats_header else grid(700, 680)
    assert said(write_pdf(tmp_path / "a.pdf", first + grid(200, 180, 160, 140, merged=[160]), second)) == RATES


@pytest.mark.parametrize("ruled", [False, True])
def test_a_wrapped_cell_in_a_pdf_stays_together(tmp_path, ruled):
    page = [*row_of(686, "Cause", "Postage", "Limit"), *row_of(666, "Cracked on", "Paid by the", "30 days")]
    page += [*row_of(654, "the way", "nursery"), *row_of(634, "Unwanted", "Yours", "7 days"), text(f"{LONG}.", 600)]
    assert said(write_pdf(tmp_path / "a.pdf", page + (grid(700, 680, 648, 628) if ruled else []))).splitlines() == [
        "Cause: Cracked on the way; Postage: Paid by the nursery; Limit: 30 days",
        "Cause: Unwanted; Postage: Yours; Limit: 7 days",
        f"{LONG}.",
    ]


def test_prose_in_two_columns_is_read_one_after_the_other(tmp_path):
    left, right = (
        [f"{side} line {n} tells of the pots and of the kiln" for n in range(6)] for side in ("west", "east")
    )
    page = [text(line, 700 - 12 * n, x) for x, lines in ((72, left), (320, right)) for n, line in enumerate(lines)]
    assert said(write_pdf(tmp_path / "a.pdf", page)) == " ".join(left + right)


def test_a_rule_runs_over_a_page_without_the_running_lines(tmp_path, write):
    def page(number, *lines):
        return [text("Fernhill Nursery", 800, size=12), *lines, text(f"Terms, sheet {number} of 2", 80)]

    pdf = write_pdf(tmp_path / "a.pdf", page(1, text(f"{LONG},", 110)), page(2, text("and then pays.", 760)))
    printed = f"Fernhill Nursery\n\n{LONG},\n\nSheet 1\n\fFernhill Nursery\n\nand then pays.\n\nSheet 2\n"
    assert said(pdf) == said(write("a.txt", printed)) == f"{LONG}, and then pays."


def write_xlsx(path):
    with xlsxwriter.Workbook(path) as book:
        struck, percent = book.add_format({"font_strikeout": True}), book.add_format({"num_format": "0.0%"})
        fees, care, old, notes = map(book.add_worksheet, ["Fees", "Care", "Old", "Notes"])
        for sheet in (fees, care, old):
            sheet.write_row(0, 0, ["Question", "Answer"])
        fees.write_column(1, 0, ["Deposit?", "Wrapping?", "Engraving?"])
        fees.write(1, 1, 0.125, percent)
        fees.write_rich_string(2, 1, "It is ", struck, "£3 ", "£4.")
        fees.write(3, 1, "Free.", struck)
        care.write_column(1, 0, ["Frost?", "Snow?"])
        care.merge_range(1, 1, 2, 1, "Bring it in.")
        old.write_row(1, 0, ["Deposit?", "Half."])
        old.hide()
        notes.write(0, 0, "Ask Jo")
    return path


def write_xls(path):
    book = xlwt.Workbook()
    fees, care, old, notes = map(book.add_sheet, ["Fees", "Care", "Old", "Notes"])
    for sheet, questions in ((fees, "Deposit? Wrapping? Engraving?"), (care, "Frost? Snow?"), (old, "Deposit?")):
        sheet.write(0, 1, "Answer")
        for row, question in enumerate(["Question", *questions.split()]):
            sheet.write(row, 0, question)
    fees.write(1, 1, 0.125, xlwt.easyxf(num_format_str="0.0%"))
    fees.write_rich_text(2, 1, ["It is ", ("£3 ", xlwt.easyfont("struck_out on")), "£4."])
    fees.write(3, 1, "Free.", xlwt.easyxf("font: struck_out on"))
    care.write_merge(1, 2, 1, 1, "Bring it in.")
    old.visibility = 1
    notes.write(0, 0, "Ask Jo")
    book.save(path)
    return path


def write_open_document(path):
    def cell(words, how=""):
        return f"<table:table-cell {how}><text:p>{words}</text:p></table:table-cell>"

    def table(name, *rows, how=""):
        lines = "".join(f"<table:table-row>{cell(question)}{answer}</table:table-row>" for question, answer in rows)
        return f'<table:table table:name="{name}" {how}>{lines}</table:table>'

    header = ("Question", cell("Answer"))
    styles = (
        '<style:style style:name="s"><style:text-properties style:text-line-through-style="solid"/></style:style>'
        '<style:style style:name="h"><style:table-properties table:display="false"/></style:style>'
    )
    fees = [
        ("Deposit?", cell("12.5%", 'office:value-type="percentage" office:value="0.125"')),
        ("Wrapping?", cell('It is <text:span text:style-name="s">£3 </text:span>£4.')),
        ("Engraving?", cell("Free.", 'table:style-name="s"')),
    ]
    care = [("Frost?", cell("Bring it in.", 'table:number-rows-spanned="2"')), ("Snow?", "<table:covered-table-cell/>")]
    tables = [table("Fees", header, *fees), table("Care", header, *care)]
    tables += [table("Old", header, how='table:style-name="h"'), table("Notes", ("Ask Jo", ""))]
    return write_ods(path, styles, "".join(tables))


@pytest.mark.parametrize(("suffix", "save"), [("xlsx", write_xlsx), ("xls", write_xls), ("ods", write_open_document)])
def test_every_worksheet_is_read_as_it_is_shown(tmp_path, database, suffix, save):
    report = import_knowledge(database, CLOCK, [save(tmp_path / f"pots.{suffix}")])
    with database.connection() as conn:
        assert [(passage.title, passage.text) for passage in passages_of(conn, f"pots.{suffix}")] == [
            ("pots › Fees › Deposit?", "12.5%"),
            ("pots › Fees › Wrapping?", "It is £4."),
            ("pots › Care › Frost?", "Bring it in."),
            ("pots › Care › Snow?", "Bring it in."),
        ]
    hidden, unread = report.warnings
    assert "Old" in hidden and "Notes" in unread


@pytest.mark.parametrize(
    ("value", "number_format", "expected"),
    [
        (0.07, "0%", "7%"),
        (1, "0%", "100%"),
        (7, '0"%"', "7%"),
        (1250.5, '"¥"#,##0.00;[Red]-"¥"#,##0.00', "¥1,250.50"),
        (6.5, "[$€-407]\\ 0.00", "€ 6.50"),
        (4, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$4.00"),
        (3, 'General"天"', "3天"),
        (1.234, "General", "1.234"),
        (4000000000, "@", "4000000000"),
        (2134, "00000", "02134"),
    ],
)
def test_a_number_is_shown_in_its_format(value, number_format, expected):
    assert shown(value, number_format) == expected

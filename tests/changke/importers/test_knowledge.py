import pytest

from changke.importers import BadRecords, ImportOptions, import_knowledge
from memory.business.order_updates import Counts
from memory.errors import InvalidInput
from tests.support.documents import paragraph, text, write_docx, write_pdf
from tests.support.shop_records import CLOCK

CARE = [("Care guide › Washing", "Wash linen cold, and dry it flat."), ("Care guide › Repairs", "We mend seams free.")]
MARKDOWN = (
    "# Care guide\n\n## Washing\n\nWash **linen** cold,\nand dry it `flat`.\n\n## Repairs\n\nWe mend seams free.\n"
)
SAME_GUIDE = {
    "care.md": MARKDOWN,
    "front-matter.md": f"---\nlayout: page\n---\n{MARKDOWN}".replace("\n", "\r\n"),
    "bold.markdown": MARKDOWN.replace("## Washing", "**Washing**").replace("## Repairs", "**Repairs**"),
    "care.txt": "Care guide\n\nWashing\nWash linen cold, and dry it flat.\n\nRepairs\n\nWe mend seams free.\n",
    "care.HTML": "<title>Care guide</title><nav>Home</nav><script>track()</script><dt>Washing</dt>"
    "<p>Wash <i>linen</i> cold,\n and dry it flat.</p><details><summary>Repairs</summary>We mend seams free.</details>",
    "Care guide.csv": 'Question,Answer\nWashing,"Wash linen cold, and dry it flat."\nRepairs,We mend seams free.\n',
}


@pytest.fixture
def learn(database):
    return lambda *paths, **options: import_knowledge(database, CLOCK, paths, ImportOptions(**options))


@pytest.fixture
def passages(database):
    def passages(*columns):
        with database.connection() as conn:
            rows = conn.execute("SELECT * FROM passages ORDER BY source, position").fetchall()
        return [tuple(row[column] for column in columns or ("title", "text")) for row in rows]

    return passages


@pytest.mark.parametrize("name", SAME_GUIDE)
def test_text_formats_are_cut_at_headings(write, learn, passages, name):
    learn(write(name, SAME_GUIDE[name]))
    assert passages() == CARE
    assert set(passages("source")) == {(name,)}


def test_word(tmp_path, learn, passages):
    paragraphs = [("T", "Care guide"), ("H", "Washing"), ("N", CARE[0][1]), ("H", "Repairs"), ("N", CARE[1][1])]
    learn(write_docx(tmp_path / "care.docx", *(paragraph(words, style=style) for style, words in paragraphs)))
    assert passages() == CARE


def test_pdf(tmp_path, learn, passages):
    washing = [(14, 720, "Washing"), (10, 700, "Wash linen cold,"), (10, 688, "and dry it flat.")]
    repairs = [(14, 650, "Repairs"), (10, 630, "We mend seams free."), (10, 30, "Page 1 of 1")]
    lines = [(20, 760, "Care guide"), *washing, *repairs]
    learn(write_pdf(tmp_path / "care.pdf", [text(words, height, size=size) for size, height, words in lines]))
    assert passages() == CARE


def test_a_pdfs_radicals_become_the_characters_they_look_like(tmp_path, learn, passages):
    learn(write_pdf(tmp_path / "signs.pdf", [text(r"West \001, sun \002.", 700)]))
    assert passages("text") == [("West 西, sun 日.",)]


def test_chinese_questions_in_a_text_file(write, learn, passages):
    learn(write("常见问题.txt", "问：能刻字吗？\n答：可以，限八个字。\n问：有礼盒吗？\n答：有，每个五元。\n", "gbk"))
    assert passages() == [("常见问题 › 能刻字吗？", "可以，限八个字。"), ("常见问题 › 有礼盒吗？", "有，每个五元。")]


def test_a_short_line_under_a_heading_is_its_text(write, learn, passages):
    learn(write("shop.txt", "Visiting\n\nHours\nNine to five\x00\n\nParking\n\nBehind the mill\n"))
    assert passages() == [("Visiting › Hours", "Nine to five"), ("Visiting › Parking", "Behind the mill")]


def test_tables_lists_and_links_become_plain_text(write, learn, passages):
    table = "| Area | Fee |\n|---|---|\n| Isles | 9 |\n| Inland | ~~5~~ 4 |"
    learn(write("fees.md", f"## Post\n{table}\n\n## More\n- See [rates](https://example.org/r)\n- ![map](m.png)Ask us"))
    assert passages() == [
        ("fees › Post", "Area: Isles; Fee: 9\nArea: Inland; Fee: 4"),
        ("fees › More", "• See rates (https://example.org/r)\n• Ask us"),
    ]


def test_a_long_section_is_cut_between_sentences_and_loses_nothing(write, learn, passages):
    sentences = [f"第{n}道工序由师傅手工完成，需要静置一夜。" for n in range(60)]
    learn(write("craft.md", "# 工艺\n\n" + "".join(sentences[:50]) + "\n\n" + "\n\n".join(sentences[50:])))
    texts = [text for (text,) in passages("text")]
    assert all(len(text) <= 400 and text.endswith("。") for text in texts)
    assert "".join(texts).replace("\n", "") == "".join(sentences)


@pytest.mark.parametrize("folder_first", [True, False])
def test_an_edited_file_replaces_itself_alone_or_by_its_folder(tmp_path, write, learn, passages, folder_first):
    file = write("help/linen/care.md", MARKDOWN)
    first, second = (tmp_path / "help", file) if folder_first else (file, tmp_path / "help")
    assert learn(first).counts == Counts(added=1)
    assert learn(second).counts == Counts(unchanged=1)
    file.write_text("# Care guide\n\nDry clean only.")
    assert learn(second).counts == Counts(updated=1)
    assert passages("source", "text") == [("linen/care.md" if folder_first else "care.md", "Dry clean only.")]


def test_namesakes_stay_apart(tmp_path, write, learn, passages):
    files = [write("help/en/faq.md", "Yes."), write("help/zh/faq.md", "是。")]
    learn(*files)
    write("help/faq.md", "Oui.")
    learn(tmp_path / "help")
    assert passages("source", "text") == [("en/faq.md", "Yes."), ("faq.md", "Oui."), ("zh/faq.md", "是。")]


@pytest.mark.parametrize(
    ("name", "broken"), [("b.xlsx", "PK"), ("b.md", " \n"), ("b.pdf", "%PDF"), ("b.docx", "PK"), ("b.csv", "x,y\n1,2")]
)
def test_an_unreadable_document_stops_the_folder_or_is_skipped(tmp_path, write, learn, passages, name, broken):
    for other, content in {"a.md": MARKDOWN, "logo.png": "", ".draft.md": "No.", "~$a.docx": "", name: broken}.items():
        write(other, content)
    with pytest.raises(BadRecords, match=name):
        learn(tmp_path)
    assert passages() == []
    report = learn(tmp_path, skip_bad=True)
    assert (passages(), [problem.file for problem in report.skipped]) == (CARE, [name])
    assert report.warnings == ["logo.png: not a kind of file that is read"]


def test_a_folder_with_no_documents_is_refused(tmp_path, learn):
    with pytest.raises(InvalidInput, match="No documents"):
        learn(tmp_path)

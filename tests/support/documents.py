"""Small Word, PDF and OpenDocument files, written by hand."""

import zipfile


def run(words, marks=""):
    return f'<w:r><w:rPr>{marks}</w:rPr><w:t xml:space="preserve">{words}</w:t></w:r>'


def paragraph(*runs, style="N"):
    content = "".join(part if part.startswith("<") else run(part) for part in runs)
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{content}</w:p>'


def word_table(*rows):
    """A cell is its text, or its text and its properties."""
    cells = ([(cell, "") if isinstance(cell, str) else cell for cell in row] for row in rows)
    lines = ("".join(f"<w:tc><w:tcPr>{how}</w:tcPr>{paragraph(words)}</w:tc>" for words, how in row) for row in cells)
    return f"<w:tbl>{''.join(f'<w:tr>{line}</w:tr>' for line in lines)}</w:tbl>"


def write_docx(path, *blocks):
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    names = {"T": "Title", "H": "Heading 1", "N": "Normal"}
    styles = "".join(
        f'<w:style w:type="paragraph" w:styleId="{k}"><w:name w:val="{v}"/></w:style>' for k, v in names.items()
    )
    styles += '<w:style w:type="character" w:styleId="Old"><w:name w:val="Old"/><w:rPr><w:strike/></w:rPr></w:style>'
    with zipfile.ZipFile(path, "w") as docx:
        docx.writestr("word/styles.xml", f"<w:styles {space}>{styles}</w:styles>")
        docx.writestr("word/document.xml", f"<w:document {space}><w:body>{''.join(blocks)}</w:body></w:document>")
    return path


def text(words, height, left=72, size=10):
    return f"BT /F {size} Tf {left} {height} Td ({words}) Tj ET"


def stroke(x0, y0, x1, y1):
    return f"{x0} {y0} m {x1} {y1} l S"


def write_pdf(path, *pages, annotations=""):
    radicals = "/Encoding<</Differences[1/uni2EC4/uni2F47]>>"
    font = f"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica{radicals}>>>>>>"
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for drawn in map("\n".join, pages):
        page = f"/MediaBox[0 0 595 842]/Resources{font}/Annots[{annotations}]/Contents {len(objects) + 2} 0 R"
        objects += [f"<</Type/Page/Parent 2 0 R{page}>>", f"<</Length {len(drawn)}>>\nstream\n{drawn}\nendstream"]
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    path.write_text(f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF\n", "ascii")
    return path


def write_ods(path, styles, tables):
    prefixes = ("office", "style", "table", "text")
    spaces = " ".join(f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in prefixes)
    body = f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>"
    content = f"<office:automatic-styles>{styles}</office:automatic-styles>{body}"
    with zipfile.ZipFile(path, "w") as ods:
        ods.writestr("content.xml", f"<office:document-content {spaces}>{content}</office:document-content>")
    return path

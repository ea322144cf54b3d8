"""A Word document as sections."""

import zipfile
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree

from changke.importers.documents.markup import html_sections
from changke.importers.passages import Section
from changke.importers.report import BadValue

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_BODY, _STYLES = "word/document.xml", "word/styles.xml"
# Struck out once or twice, or hidden.
_WITHDRAWN = {f"{_W}strike", f"{_W}dstrike", f"{_W}vanish"}


def word_sections(path: Path) -> list[Section]:
    import mammoth

    try:
        html = mammoth.convert_to_html(
            _without_withdrawn_text(path),
            style_map="p[style-name='Title'] => h1.title:fresh",
            convert_image=mammoth.images.img_element(lambda _: {}),
        ).value
    except Exception as error:  # A damaged file fails in its zip, XML or Word layer, each in its own way.
        raise BadValue("this is not a Word document that can be read; save it as .docx") from error
    sections = html_sections(html)
    if html.startswith('<h1 class="title">'):
        sections[1].level = 0
    return sections


def _without_withdrawn_text(path: Path) -> BytesIO:
    """A copy of the file. Mammoth itself sees only a single strike that is set directly on the text."""
    copy = BytesIO()
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(copy, "w") as target:
        styles = ElementTree.fromstring(source.read(_STYLES)) if _STYLES in source.namelist() else ()
        by_style = {style.get(f"{_W}styleId", ""): _marks(style) for style in styles}
        for name in source.namelist():
            content = b"" if name.startswith("word/media/") else source.read(name)
            target.writestr(name, _emptied(content, by_style) if name == _BODY else content)
    return copy


def _emptied(body: bytes, by_style: dict[str, dict[str, bool]]) -> bytes:
    def styled(element: ElementTree.Element, path: str) -> dict[str, bool]:
        style = element.find(path)
        return {} if style is None else by_style.get(style.get(f"{_W}val", ""), {})

    document = ElementTree.fromstring(body)
    for paragraph in list(document.iter(f"{_W}p")):
        inherited = styled(paragraph, f"{_W}pPr/{_W}pStyle")
        for run in list(paragraph.iter(f"{_W}r")):
            if any((inherited | styled(run, f"{_W}rPr/{_W}rStyle") | _marks(run)).values()):
                for text in run.iter(f"{_W}t"):
                    text.text = ""
    return bytes(ElementTree.tostring(document, "utf-8"))


def _marks(element: ElementTree.Element) -> dict[str, bool]:
    """Which ways of withdrawing text a run or a style turns on or off."""
    marks = (mark for mark in element.iterfind(f"{_W}rPr/*") if mark.tag in _WITHDRAWN)
    return {mark.tag: mark.get(f"{_W}val") not in ("0", "false", "off") for mark in marks}

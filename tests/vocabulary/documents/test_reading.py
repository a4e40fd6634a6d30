import re
import sys
import zipfile

import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from jaxbias.errors import InputError
from jaxbias.vocabulary import Term, load_vocabulary
from jaxbias.vocabulary.documents import rank_terms, read_document
from tests.vocabulary.documents.files import WRITERS, draw_pdf, write_docx, write_pdf, write_xlsx

TEXT = [
    "Veltrix Announces Strong Quarterly Results",
    "Revenue grew again, said Siobhán O'Rourke, who thanked Bank of America and Ngozi Okonkwo-Reyes for their "
    "year-long work with Capital One on the VTX-4471 trial of zanubrutinib at Veltrix.",
    "A Very Long Heading About Our Work With Hetzner",
    "Growth came from Pydantic & Grafana. Margins were stable, and the Securities and Exchange Commission had no "
    "questions for Pieter van der Meulen, Priya Raghunathan or Goldman Sachs.",
] * 5
WHOLE = {"Siobhán O'Rourke", "Bank of America", "Ngozi Okonkwo-Reyes", "Pieter van der Meulen", "VTX-4471", "Hetzner"}


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_gives_the_same_list(tmp_path, suffix):
    WRITERS[suffix](path := tmp_path / f"text.{suffix.upper()}", TEXT)
    terms = rank_terms(read_document(path))
    assert terms == rank_terms(TEXT)
    assert {term.written for term in terms if term.mentions == 5} >= WHOLE


@pytest.mark.parametrize("width", [260, 290, 380, 450])
def test_a_pdf_gives_the_same_list_wherever_its_lines_and_pages_break(tmp_path, width):
    write_pdf(path := tmp_path / "text.pdf", TEXT, (width, 260))
    assert rank_terms(read_document(path)) == rank_terms(TEXT)


@pytest.mark.parametrize("turned", [False, True])
def test_hyphens_and_cells_of_a_pdf(tmp_path, turned):
    lines = [
        "Last week we moved all the alerts of Gra-",
        "fana to the servers of Ngozi Okonkwo-",
        "Reyes, who has been our most well-",
        "liked host.",
        ["Kaitlyn", "Mikkel"],
        ["Zulip", "Hetzner"],
    ]
    draw_pdf(tmp_path / "text.pdf", lines, turned)
    assert read_document(tmp_path / "text.pdf") == [
        "Last week we moved all the alerts of Grafana to the servers of Ngozi Okonkwo-Reyes, "
        "who has been our most well-liked host.",
        *["Kaitlyn", "Mikkel", "Zulip", "Hetzner"],
    ]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.txt", "Kaitlyn Moreau\nMikkel Holm\n", ["Kaitlyn Moreau", "Mikkel Holm"]),
        ("a.csv", 'Kaitlyn;"Holm, Mikkel"\nZulip;\n', ["Kaitlyn", "Holm, Mikkel", "Zulip"]),
        ("a.md", "A **Graf**ana [link](Page)\n\n```\nZulip\n```\n|a|b|\n|-|-|", ["A Grafana link", "a", "b"]),
        ("a.md", "---\ntitle: On Zulip\ncssclasses: wide\nBy:\n  - Holm\n---\nHi", ["On Zulip", "Holm", "Hi"]),
        ("a.md", "+++\r\nlastmod = 2024\r\n+++\r\nHi", ["Hi"]),
        ("a.md", "---\nA rule\n\n---\nHi", ["A rule", "Hi"]),
        ("a.html", "<nav><p>Menu</nav><script>Code</script>AT&amp;T<sup>1</sup>\nInc<br>Hi", ["AT&T Inc", "Hi"]),
    ],
)
def test_markup_and_tables(tmp_path, name, content, expected):
    (tmp_path / name).write_text(content)
    assert " | ".join(read_document(tmp_path / name)).split() == " | ".join(expected).split()


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("scan.pdf", lambda path: draw_pdf(path, []), "may be a scan"),
        ("locked.pdf", lambda path: write_pdf(path, TEXT, encrypt="secret"), "is encrypted"),
        ("locked.docx", lambda path: path.write_bytes(b"\xd0\xcf\x11\xe0" + bytes(600)), "is encrypted"),
        ("broken.pdf", lambda path: path.write_text("%PDF-1.7"), "cannot be read as a .pdf"),
        ("broken.pptx", lambda path: write_docx(path, TEXT), "cannot be read as a .pptx"),
        ("empty.md", lambda path: path.touch(), "is empty"),
        ("pictures.docx", lambda path: write_docx(path, []), "holds no text"),
        ("old.doc", lambda path: path.touch(), "save it as text"),
        ("latin.txt", lambda path: path.write_bytes("Siobhán".encode("cp1252")), "--encoding"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, name, write, message):
    write(tmp_path / name)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_document(tmp_path / name)


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    write_pdf(tmp_path / "text.pdf", TEXT)
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(InputError, match=r"jaxbias\[documents\]"):
        read_document(tmp_path / "text.pdf")


def write_parts(path, parts):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def parts_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_charts_smart_art_and_boxes_with_equations_are_read(tmp_path):
    deck, data = pptx.Presentation(), CategoryChartData()
    data.categories = ["Okafor"]
    data.add_series("Quillon", [7])
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 99, 99, data)
    deck.save(path := tmp_path / "a.pptx")
    box = "<p><r><t>Zel</t></r><r><t>vora</t></r><r><rPr baseline='30000'/><t>1</t></r><oMath><t>x</t></oMath></p>"
    more = {
        "ppt/slides/slide2.xml": f"<sld><Choice>{box}</Choice><Fallback>{box}</Fallback></sld>",
        "ppt/diagrams/data1.xml": "<dataModel><pt><t><p><r><t>Veltrix</t></r></p></t></pt></dataModel>",
    }
    texts = read_document(write_parts(path, parts_of(path) | more))
    assert sorted(text.strip(" ,") for text in texts) == ["Okafor", "Quillon", "Veltrix", "Zelvora"]


def test_what_word_has_struck_out_or_moved_is_left_out(tmp_path):
    runs = "<r><rPr><strike/></rPr><t>Old</t></r><moveFrom><r><t>Zulip</t></r></moveFrom>"
    runs += "<r><t>Rolls</t><noBreakHyphen/><t>Royce</t></r>"
    path = write_parts(tmp_path / "a.docx", {"word/document.xml": f"<body><p>{runs}</p></body>"})
    assert read_document(path) == ["Rolls-Royce"]


def test_a_strict_workbook_is_read(tmp_path):
    write_xlsx(path := tmp_path / "a.xlsx", ["Zelvora"])
    strict = {
        name: re.sub(
            rb"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006", rb"purl.oclc.org/ooxml/\1", part
        )
        for name, part in parts_of(path).items()
    }
    assert read_document(write_parts(path, strict)) == ["Zelvora"]
    assert load_vocabulary(path, columns={"written": "2"}) == [Term("Zelvora")]


@pytest.mark.parametrize(
    ("body", "count", "limit"),
    [
        ("<p><t>a</t></p>", 10**6, "2,000,000 XML tags"),
        (" " * 51, 10**6, "50 MB"),
        (f"<t>{'a ' * 999}</t>", 3000, "5,000,000 characters"),
    ],
    ids=["tags", "bytes", "characters"],
)
def test_a_small_file_that_unpacks_to_a_great_deal_is_refused(tmp_path, body, count, limit):
    path = write_parts(tmp_path / "a.docx", {"word/document.xml": f"<body>{body * count}</body>"})
    with pytest.raises(InputError, match=f"more than the limit of .*{limit}"):
        read_document(path)


@pytest.mark.parametrize(("code", "name"), [("D842DFB7", "𠮷elvora"), ("D835DC19", "Zelvora")])
def test_a_pdf_keeps_letters_beyond_the_basic_plane(tmp_path, code, name):
    letters = (
        f"begincmap 1 begincodespacerange <00> <FF> endcodespacerange 1 beginbfchar <51> <{code}> endbfchar endcmap"
    )
    streams = ["BT /F 12 Tf 72 400 Td (We met Qelvora today.) Tj ET", letters]
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 5 0 R/Resources<</Font<</F 4 0 R>>>>>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 6 0 R>>",
        *(f"<</Length {len(stream)}>>stream\n{stream}\nendstream" for stream in streams),
    ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    (tmp_path / "a.pdf").write_text(f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF")
    assert [term.written for term in rank_terms(read_document(tmp_path / "a.pdf"))] == [name]

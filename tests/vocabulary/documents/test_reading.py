import sys

import pytest

from jaxbias.errors import InputError
from jaxbias.vocabulary.documents import rank_terms, read_document
from tests.vocabulary.documents.files import WRITERS, draw_pdf, write_docx, write_pdf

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
    write_docx(tmp_path / "text.docx", TEXT)
    monkeypatch.setitem(sys.modules, "mammoth", None)
    with pytest.raises(InputError, match=r"jaxbias\[documents\]"):
        read_document(tmp_path / "text.docx")

"""The parts of a Word, PowerPoint or Excel file, which is a zip archive of XML."""

import io
import zipfile
from typing import Any

from jaxbias.errors import InputError

Parts = dict[str, bytes]  # by their paths in the archive

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # how Office starts an encrypted file, and its formats from before 2007
_TAGS_PER_MEGABYTE = 40_000  # a tag costs far more memory than its bytes, and real files have fewer than this
# Strict Open XML differs from the usual kind mostly in the names of its namespaces.
_STRICT, _USUAL = b"http://purl.oclc.org/ooxml/", b"http://schemas.openxmlformats.org/"
_NAMESPACES = b"spreadsheetml/", b"drawingml/", b"officeDocument/"


def unpack(data: bytes, megabytes: int) -> Parts:
    """The XML parts, if they have at most so many `megabytes`. Pictures and the like are left empty."""
    if data.startswith(_COMPOUND_FILE):
        raise InputError("it is encrypted, or in an older format; save it in today's format, without a password")
    archive, most_tags = zipfile.ZipFile(io.BytesIO(data)), megabytes * _TAGS_PER_MEGABYTE
    sizes = {part.filename: part.file_size for part in archive.infolist() if part.filename.endswith((".xml", ".rels"))}
    if sum(sizes.values()) <= megabytes * 10**6:
        parts = {name: archive.open(name).read(size) for name, size in sizes.items()}
        if sum(part.count(b"<") for part in parts.values()) <= most_tags:
            return dict.fromkeys(archive.namelist(), b"") | parts
    raise InputError(f"it unpacks to more than the limit of {megabytes} MB or {most_tags:,} XML tags; split it")


def visible_sheets(parts: Parts) -> list[Any]:
    """The sheets of a workbook as openpyxl reads them, row by row, with the saved values of their formulas."""
    import openpyxl  # slow to import

    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, part in parts.items():
            for namespace in _NAMESPACES:
                part = part.replace(_STRICT + namespace, _USUAL + namespace + b"2006/")
            archive.writestr(name, part)
    workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
    sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs record too small a size, which would hide rows
    return sheets

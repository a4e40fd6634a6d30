"""Small list files."""

import io
import json
import re
import zipfile

import openpyxl


def write(path, content):
    """`content` is bytes, text, or what JSON should hold."""
    if not isinstance(content, bytes):
        content = (content if isinstance(content, str) else json.dumps(content)).encode()
    path.write_bytes(content)
    return path


def workbook(edit=None, **sheets):
    """The bytes of an .xlsx file with these rows in each sheet."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(book)
    book.save(data := io.BytesIO())
    return timeless(data)


def timeless(archive):
    """A workbook's bytes without the times of its making, so that seeded damage to them is the same in every run."""
    with zipfile.ZipFile(archive) as old, zipfile.ZipFile(data := io.BytesIO(), "w") as new:
        for name in old.namelist():
            content = re.sub(rb"<dcterms:(created|modified).*?</dcterms:\1>", b"", old.read(name))
            new.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()

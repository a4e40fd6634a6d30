"""Small list files."""

import io
import json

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
    return data.getvalue()

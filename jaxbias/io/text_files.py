"""Bytes to text, for every text file that a user brings."""

from jaxbias.errors import InputError

_REMEDY = "save it as UTF-8, or name its encoding with --encoding (such as cp1252 or utf-16)"


def decode_text(data: bytes, encoding: str = "utf-8") -> str:
    """`data` without its byte order mark. An error's message reads well after the file's name and a colon."""
    try:
        "".encode(encoding)  # Empty bytes would decode under any name.
        text = data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"{encoding!r} is not a text encoding; check --encoding") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"line {line} is not {encoding}; {_REMEDY}") from None
    if "\0" in text:
        raise InputError(f"it holds NUL characters, so it is not {encoding} text; {_REMEDY}")
    return text

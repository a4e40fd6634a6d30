"""Keeps text as text, wherever a program would read some of it as a command."""

import html
import json
from typing import Any

import regex

from jaxbias.io.terminal import printable

_UNPRINTABLE = regex.compile(r"[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069]")  # JSON would leave some of these raw
_SRT_MARKUP = regex.compile(r"(?<=[<{\\])|(?<=--)(?=>)|(?<=&)(?=#?\w+;)")
_MARKDOWN_MARKUP = regex.compile(r"[\\`*_\[\]<>#|~^]|&(?=#?\w+;)|\$(?!\d)")
_WORD_JOINER = "\u2060"
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def dumps(value: Any) -> str:
    """One line of JSON, with letters of all scripts left readable."""
    text = _encode(value)
    return text if text.isprintable() else _UNPRINTABLE.sub(lambda found: json.dumps(found[0])[1:-1], text)


def srt_text(text: str) -> str:
    """SRT has no escapes, so an invisible character breaks up whatever a player would take for markup."""
    return _SRT_MARKUP.sub(_WORD_JOINER, printable(text))


def vtt_text(text: str) -> str:
    return html.escape(printable(text), quote=False)


def markdown_text(text: str) -> str:
    """For the middle of a line. A dollar sign before a digit opens no formula."""
    return _MARKDOWN_MARKUP.sub(r"\\\g<0>", printable(text.strip()))


def xml_text(text: str) -> str:
    """A library escapes the markup. These are the characters that XML cannot hold at all."""
    return regex.sub("[\ufffe\uffff]", "\ufffd", printable(text))


def csv_cell(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text

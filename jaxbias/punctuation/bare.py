"""Tells bare text from text that has its punctuation."""

import regex

from jaxbias.vocabulary.sentences import ends_in_abbreviation

FINAL_MARKS = regex.compile(r"[.,?!:;…。，？！؟।]+[\"'”’»)]*$")

_INITIAL = regex.compile(r"\p{Ll}\.")
_WORDS_PER_MARK = 50  # punctuated prose has a mark every 5 to 10 words


def is_punctuated(text: str) -> bool:
    """Whether `text` has marks of its own. The dots of "mr." and "u.s." do not count, nor does a stray mark."""
    words = text.split()
    marked = (word for word in words if FINAL_MARKS.search(word))
    marks = sum(not (ends_in_abbreviation(word) or _INITIAL.fullmatch(word)) for word in marked)
    return marks * _WORDS_PER_MARK >= len(words)


def split_texts(document: str, *, paragraphs: bool = False) -> list[str]:
    """The lines of a document, or its paragraphs. Joined, they give the document again.

    Punctuated prose that was wrapped at a margin goes by paragraphs too, or its lines without a mark would seem bare.
    """
    lines = document.splitlines(keepends=True)
    closed = [bool(FINAL_MARKS.search(line.split()[-1])) for line in lines if line.strip() and is_punctuated(line)]
    wrapped = is_punctuated(document) and 2 * sum(closed) <= len(closed)
    return regex.split(r"(\n\s*\n)", document) if paragraphs or wrapped else lines

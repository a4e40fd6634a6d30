"""The words of Japanese, whose spelling shows neither where they end nor how they are read.

Sudachi's dictionary, in the `japanese` extra, tells both. Without it, every character is a word and has no sound.
"""

import functools
import importlib.util
import unicodedata
from typing import Any, NamedTuple

import regex

from jaxbias.vocabulary.language import parse_language

# Letters of the Japanese scripts in a row. Sudachi takes only so much at a time.
RUN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ\u3099\u309a]{1,4000}")
INSTALL = "pip install 'jaxbias[japanese]'"

_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_SPOKEN_PARTICLES = {"は": "ワ", "へ": "エ"}


class Morpheme(NamedTuple):
    """One of the shortest units of meaning: 東京都 is 東京 and 都.

    Attributes:
        start: its place in the text.
        reading: in kana. A word that the dictionary lacks is its own reading.
        tags: its part of speech, from the most general on, as in 名詞 (noun), 固有名詞 (name), 人名 (of a person).
    """

    text: str
    start: int
    reading: str
    tags: tuple[str, ...]
    is_known: bool

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@functools.cache
def is_read(language: str) -> bool:
    """Whether `language` is Japanese, and the dictionary is there."""
    return parse_language(language) == "ja" and all(map(importlib.util.find_spec, ("sudachipy", "sudachidict_core")))


def has_kana(text: str) -> bool:
    return bool(_KANA.search(text))


def words_in(text: str) -> list[Morpheme]:
    """In order, those that are in kanji or kana."""
    return [word._replace(start=run.start() + word.start) for run in RUN.finditer(text) for word in _words(run[0])]


def places_inside_words(text: str, language: str) -> set[int]:
    """Those between two characters of one word, where no term can begin or end. It is empty in other languages."""
    words = words_in(text) if is_read(language) else []
    return {place for word in words for place in range(word.start + 1, word.end)}


def readings_of(run: str) -> list[str]:
    """The ways to read some kanji and kana, the likeliest first: 日本 is ニッポン or ニホン."""
    listed = (entry.reading_form() for entry in _dictionary().lookup(run))
    return list(dict.fromkeys(["".join(word.reading for word in _words(run)), *listed]))


@functools.lru_cache(1 << 14)
def _words(run: str) -> tuple[Morpheme, ...]:
    words = []
    for found in _dictionary().tokenizer("A").tokenize(run):  # threads may share a dictionary, but no tokenizer
        text, tags = run[found.begin() : found.end()], found.part_of_speech()
        reading = unicodedata.normalize("NFKC", text) if found.is_oov() else found.reading_form()
        reading = _SPOKEN_PARTICLES.get(text, reading) if tags[0] == "助詞" else reading
        words.append(Morpheme(text, found.begin(), reading, tags, not found.is_oov()))
    return tuple(word for word in words if word.text)


@functools.cache
def _dictionary() -> Any:
    import sudachipy

    return sudachipy.Dictionary(dict="core")

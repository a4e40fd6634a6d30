"""The sounds of words as a model writes them, and of terms as people type them."""

import collections
import functools
import itertools
from collections.abc import Callable, Sequence
from typing import TypeVar

from jaxbias.vocabulary import japanese
from jaxbias.vocabulary.frequency import zipf
from jaxbias.vocabulary.language import parse_language
from jaxbias.vocabulary.sounds.kana import sound_of_kana
from jaxbias.vocabulary.sounds.network import load_sound_model
from jaxbias.vocabulary.sounds.parts import Spelt, Way, combine, parts_of
from jaxbias.vocabulary.sounds.phonemes import respell, single

MOST_SOUNDS = 6  # of a form, in one language
_REMEMBERED = 1 << 16
_SPELT_LIKE = {"et": "fi", "mt": "it", "sr": "hr", "bs": "hr", "sh": "hr", "nb": "sv", "nn": "sv", "no": "sv"}

Answer = TypeVar("Answer")


def pronounce(words: Sequence[str], language: str) -> list[str]:
    """The likeliest sound of each word. It is empty for punctuation, and for a script that the model lacks.

    A language that the model lacks is read as a related one, or else as English.
    """

    def say(unknown: list[str]) -> list[str]:
        return list(map(_joined, _say([combine(_parts(word, language), 1)[0] for word in unknown])))

    return recall(_heard(language), words, say)


def sounds_of(form: str, language: str) -> tuple[str, ...]:
    """The few ways in which a term or a reading may be said, the likeliest first."""
    return sounds_of_all([form], language)[0]


def sounds_of_all(forms: Sequence[str], language: str) -> list[tuple[str, ...]]:
    """`sounds_of` each form, many times faster than one by one."""
    return [tuple(filter(None, dict.fromkeys(map(_joined, own)))) for own in _say_forms(forms, language)]


def respellings(forms: Sequence[str], language: str) -> list[list[str]]:
    """The sounds of each form for people to read, word by word: "see sharp"."""
    said = ({_joined(parts): parts for parts in own if any(parts)} for own in _say_forms(forms, language))
    return [[" ".join(respell(single(part)) for part in parts if part) for parts in own.values()] for own in said]


def recall(
    memory: dict[str, Answer], keys: Sequence[str], work_out: Callable[[list[str]], list[Answer]]
) -> list[Answer]:
    """An answer for each key. Those that `memory` lacks are worked out in one batch. Threads may share it."""
    answers = {key: answer for key in keys if (answer := memory.get(key)) is not None}
    if unknown := [key for key in dict.fromkeys(keys) if key not in answers]:
        new = dict(zip(unknown, work_out(unknown), strict=True))
        if len(memory) > _REMEMBERED:
            memory.clear()
        memory |= new
        answers |= new
    return [answers[key] for key in keys]


def _say_forms(forms: Sequence[str], language: str) -> list[list[list[str]]]:
    """For each way to say each form, the sounds of its parts."""
    spoken = _spoken_as(language)
    ways = [combine(_parts(form, language), MOST_SOUNDS) for form in forms]
    if spoken != "en":
        for form, own in zip(forms, ways, strict=True):
            own += combine(parts_of(form, "en"), MOST_SOUNDS // 2) if _may_be_english(form, spoken) else []
    said = iter(_say([way for own in ways for way in own]))
    return [[next(said) for _ in own] for own in ways]


def _parts(form: str, language: str) -> list[list[Way]]:
    """In Japanese, the dictionary reads kanji and kana, and other letters are read as English."""
    if not japanese.is_read(language):
        return parts_of(form, _spoken_as(language))
    parts: list[list[Way]] = []
    for other, run in itertools.zip_longest(japanese.RUN.split(form), japanese.RUN.findall(form)):
        parts += parts_of(other, "en")
        if run:
            parts.append([(sound,) for sound in dict.fromkeys(map(sound_of_kana, japanese.readings_of(run)))])
    return parts


def _say(ways: list[Way]) -> list[list[str]]:
    by_language = collections.defaultdict(list)
    for word in {word for way in ways for word in way if isinstance(word, Spelt)}:
        by_language[word.language].append(word)
    said: dict[Spelt, str] = {}
    for language, words in by_language.items():
        said.update(zip(words, load_sound_model().say([word.letters for word in words], language), strict=True))
    return [[part if isinstance(part, str) else said[part] for part in way] for way in ways]


def _joined(parts: list[str]) -> str:
    return single("".join(parts))


def _may_be_english(form: str, language: str) -> bool:
    """Products keep their English sound in other languages, and so do words that English uses more."""
    if not form.isascii():
        return False
    is_plain = all(word.isalpha() and (word.islower() or word.istitle()) for word in form.replace("-", " ").split())
    return not is_plain or zipf(form, "en") > zipf(form, language)


def _spoken_as(language: str) -> str:
    code = parse_language(language)
    return code if code in load_sound_model().alphabets else _SPELT_LIKE.get(code, "en")


@functools.cache
def _heard(language: str) -> dict[str, str]:
    return {}

"""Reads one English number, in words, digits or both. Words that are not exactly one number give None."""

import functools
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import regex
import text_to_num
from num2words import num2words

CARDINALS = {num2words(value): value for value in (*range(20), *range(20, 100, 10))}
ORDINALS = {num2words(value, to="ordinal"): word for word, value in CARDINALS.items() if value}
MULTIPLIERS = {"hundred": 100, "thousand": 1000}
SCALES = ("million", "billion", "trillion")  # these stay words, as "1.2 billion" is easier to read than its digits
YEARS = range(1900, 2100)

# Patterns, for the modules that find numbers in a text.
LARGE = rf"(?:{'|'.join([*MULTIPLIERS, *SCALES])})\b"
WORD = rf"(?:(?:{'|'.join(CARDINALS)})\b|{LARGE})"
ORDINAL = rf"(?:{'|'.join(ORDINALS)})\b"
_DENOMINATORS = "|".join(f"{word}s" for word in ORDINALS if word not in ("first", "second"))
_DECADES = "|".join(f"{word[:-1]}ies" for word, value in CARDINALS.items() if value >= 20)
PLURAL = rf"(?:{_DECADES}|tens|(?:hundred|thousand|[mb]illion)(?:s|ths?)|{_DENOMINATORS})\b"
PART = rf"(?:{WORD}|(?:\d+(?:[.,]\d+)*|\.\d+)\b)"
UNITS = {"%": r" ?%|[ -]per[ -]?cent\b", "$": r"[ -](?-i:dollar)\b| dollars\b", "€": r"[ -]euros?\b(?! cent)"}
MEASURE = r" (?:(?:euro )?cents?|(?:basis|percentage) points?|pounds?|yen|degrees?|times)\b"  # units that stay words

_DIGITS = regex.compile(r"(?:[1-9]\d{0,2}(?:,\d{3}){1,4}|[1-9]\d{0,14}|0)(?:\.\d{1,9})?|\.\d{1,9}", regex.ASCII)
_FRACTIONS = {"and a half": "5", "and one half": "5", "and a quarter": "25", "and three quarters": "75"}


class Rewrite(NamedTuple):
    """`text` is to stand in place of the characters from `start` to `end`."""

    start: int
    end: int
    text: str


class Number(NamedTuple):
    """`value` keeps the decimal places that were said, and `scale` is one of SCALES or empty."""

    value: Decimal
    scale: str = ""

    def __str__(self) -> str:
        return f"{self.value:,f} {self.scale}".rstrip()


def whole_words(pattern: str) -> regex.Pattern[str]:
    """`pattern` in any case, but not inside a word or in the middle of "COVID-19", "1/2" or "10:30"."""
    return regex.compile(rf"(?<![\w$€£¥#&'’]|\w[-.,:/])(?:{pattern})(?![\w%]|[.,:/]\d)", regex.IGNORECASE)


def split_words(said: str) -> list[str]:
    return regex.split(r" +|-|(?=, )", said.lower())


def read_number(words: Sequence[str]) -> Number | None:
    *before, last = words
    if before and last in SCALES and not set(before).intersection(SCALES):
        value = _decimal(before)
        return None if value is None else Number(value, last)
    value = _decimal(words)
    if value is None and before and last in MULTIPLIERS:  # "1.5 thousand"
        value = _decimal(before)
        is_factor = value is not None and value < MULTIPLIERS[last] and not set(before).intersection(MULTIPLIERS)
        value = (value * MULTIPLIERS[last]).normalize() if value and is_factor else None
    return None if value is None else Number(value)


def read_whole(words: Sequence[str]) -> int | None:
    """text2num reads the words. It forgives too much, so its result counts only if it is spelled as they are."""
    if len(words) == 1 and _DIGITS.fullmatch(words[0]) and "." not in words[0]:
        return int(words[0].replace(",", ""))
    if any(word == "and" and before not in MULTIPLIERS for before, word in zip(["", *words], words, strict=False)):
        return None
    said = []
    for place, word in enumerate(words):
        # A model may change to digits halfway, as in "a hundred and 36". But "20 five" is two numbers.
        neighbours = words[max(place - 1, 0) : place + 2]
        is_part = regex.fullmatch("[1-9][0-9]{0,2}", word) and CARDINALS.keys().isdisjoint(neighbours)
        said += _spelled(int(word)) if is_part else [word] * (word != "and")
    try:
        value = text_to_num.text2num(" ".join(said), "en")
    except ValueError:
        return None
    hundreds, rest = divmod(value, 100)
    in_hundreds = [*_spelled(hundreds), "hundred", *(_spelled(rest) if rest else ())]  # "twelve hundred"
    return value if said == _spelled(value) or (hundreds < 100 and said == in_hundreds) else None


def read_pair(words: Sequence[str]) -> int | None:
    """Two digits, as the end of a year, minutes and cents are said: "oh five", or "ten" to "ninety nine"."""
    if len(words) == 2 and words[0] in ("oh", "o", "zero"):
        return digit if (digit := CARDINALS.get(words[1], 10)) < 10 else None
    value = read_whole(words)
    return value if value is not None and 10 <= value < 100 else None


def read_year(words: Sequence[str]) -> int | None:
    if words[0] in ("nineteen", "twenty") and (rest := read_pair(words[1:])) is not None:
        return 100 * CARDINALS[words[0]] + rest
    value = read_whole(words) if words[0] != "one" and "," not in words[0] else None
    return value if value in YEARS else None


def read_ordinal(words: Sequence[str]) -> int | None:
    return read_whole([*words[:-1], ORDINALS[words[-1]]]) if words[-1] in ORDINALS else None


def _decimal(words: Sequence[str]) -> Decimal | None:
    if len(words) == 1 and _DIGITS.fullmatch(words[0]):
        return Decimal(words[0].replace(",", ""))
    if fraction := _FRACTIONS.get(" ".join(words[-3:])):
        whole = read_whole(words[:-3])
        return Decimal(f"{whole}.{fraction}") if whole and whole < 100 else None  # "a thousand and a half" is 1,500
    if "point" not in words:
        return None if (whole := read_whole(words)) is None else Decimal(whole)
    point = words.index("point")
    whole = 0 if words[:point] in ([], ["oh"]) else read_whole(words[:point])
    places = _decimal_places(words[point + 1 :])
    return None if whole is None or not places else Decimal(f"{whole}.{places}")


def _decimal_places(words: Sequence[str]) -> str | None:
    """They are said one by one, or as a pair: "two five" or "twenty five"."""
    digits = [str(CARDINALS.get(word, 0 if word in ("oh", "o") else word)) for word in words]
    if all(len(digit) == 1 and digit.isdecimal() for digit in digits):
        return "".join(digits)
    return None if (pair := read_pair(words)) is None else f"{pair:02}"


@functools.lru_cache(1024)
def _spelled(value: int) -> list[str]:
    return [word for word in split_words(num2words(value)) if word not in (",", "and")]

"""The numbers that a text holds, however it writes them."""

import contextlib
import functools

import regex

from jaxbias.vocabulary.folding import fold

_UNITS = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"]
ROMAN = {numeral: number for number in range(30) if len(numeral := "X" * (number // 10) + _UNITS[number % 10]) > 1}

# The word "point" counts only if no mark parts it from its neighbours, as one does in "at one point, two left".
_POINT = r"(?P<point>(?<=\d)[.,](?=\d)|(?<=\w[ -])(?i:point)(?=[ -]\w))"
_KANJI = "一二三四五六七八九十百千"  # no space sets these numerals off from the words around them
_TOKEN = regex.compile(rf"{_POINT}|\d+(?:,\d{{3}})*|[{_KANJI}]+|[^\P{{L}}{_KANJI}]+")
_SCALES = (100, 1_000, 10**6, 10**9)
_MOST_ORDINAL = 31


def changes_a_number(head: str, old: str, tail: str, new: str, language: str) -> bool:
    """Whether `new`, in the place of `old` between `head` and `tail`, alters a number, or takes only a part of one."""
    whole, *parts = (digits_in(text, language) for text in (head + old + tail, head, old, tail))
    return bool(whole) and (whole != "".join(parts) or whole != digits_in(head + new + tail, language))


def digits_in(text: str, language: str) -> str:
    """The digits of all its numbers in a row: "4090" for "RTX 4090", for "forty ninety" and for "four oh nine oh"."""
    numbers: list[int | str] = []  # an int is in words, which the next word may carry on
    words, follows_number = _number_words(language), False
    for found in _TOKEN.finditer(text):
        token, last = found[0], numbers[-1] if numbers else None
        is_zero = follows_number and token.lower() == "oh"
        value = 0 if is_zero else words.get(fold(token), words.get(_singular(fold(token))))
        if found["point"] and follows_number and last != ".":
            numbers.append(".")
        elif token[0].isdigit() or token in ROMAN:
            numbers.append(str(ROMAN.get(token, token)).replace(",", ""))
        elif value is None:
            follows_number = False
            if last == ".":  # "a five point plan"
                numbers.pop()
            continue
        elif isinstance(last, int) and value in _SCALES and last % value:  # "three" and then "hundred"
            numbers[-1] = last + last % value * (value - 1)
        elif isinstance(last, int) and value and last > 10 and last % 10 ** len(str(value)) == 0:  # "forty", "two"
            numbers[-1] = last + value
        else:
            numbers.append(value)
        follows_number = True
    return "".join(map(str, numbers))


def _singular(word: str) -> str:
    return word[:-3] + "y" if word.endswith("ies") else word.removesuffix("s")


@functools.cache
def _number_words(language: str) -> dict[str, int]:
    """The values of the numbers that are one word, folded. It is empty for a language that num2words lacks."""
    import num2words  # slow to import

    wanted = [(number, "cardinal") for number in (*range(1_000), *_SCALES)]
    wanted += [(number, "ordinal") for number in range(1, _MOST_ORDINAL + 1)]
    words: dict[str, int] = {}
    for number, kind in wanted:
        with contextlib.suppress(NotImplementedError, KeyError):
            parts = fold(num2words.num2words(number, lang=language, to=kind)).split()
            if len(parts) == 1 or number in _SCALES:  # "one hundred"
                words.setdefault(parts[-1], number)
    return words

"""English dates, times, quarters and years in one style: "March 31, 2020", "9:30 a.m.", "Q3" and "2024"."""

from collections.abc import Callable

import regex

from jaxbias.writers.cleaning import numerals
from jaxbias.writers.cleaning.numerals import (
    CARDINALS,
    LARGE,
    MEASURE,
    ORDINAL,
    ORDINALS,
    PART,
    PLURAL,
    UNITS,
    WORD,
    Rewrite,
)

_MONTH = "(?-i:January|February|March|April|May|June|July|August|September|October|November|December)"
_ZONE = r"(?-i:Eastern|Central|Mountain|Pacific|[ECMP][SD]?T|CES?T|GMT|UTC)\b"
_DIGIT = "|".join(word for word, value in CARDINALS.items() if 0 < value < 10)
_TEEN = "|".join(word for word, value in CARDINALS.items() if 10 <= value < 20)
_TENS = "|".join(word for word, value in CARDINALS.items() if value >= 20)
_PAIR = rf"(?:oh?[ -](?:{_DIGIT})|(?:{_TENS})(?:[ -](?:{_DIGIT})\b)?+|{_TEEN})\b"
_GUESS = r"(?:nineteen twenty|twenty thirty) (?:people|\w+s)\b"  # a rough range, not a year
_SPOKEN_YEAR = rf"(?!{_GUESS})(?:nineteen|twenty)[ -]{_PAIR}"
_YEAR = rf"(?:19|20)\d\d|{_SPOKEN_YEAR}|two thousand(?: (?:and )?(?:{_PAIR}|{_DIGIT}))?"
_DAY = rf"(?:(?:twenty|thirty)[ -])?(?:{ORDINAL}|{WORD})|\d\d?(?:st|nd|rd|th)?"
_HOUR = rf"{_DIGIT}|ten|eleven|twelve|0?[1-9]|1[0-2]"

# What stands before and after a form, if it is not part of a longer number or an amount.
_STARTS = rf"(?<!(?:\b{PART}(?<!\b\d{{4}})|{LARGE} and|\bpoint|\boh)[ -])"
_ENDS = (
    rf"(?![ -](?:{WORD}|(?:(?:point|oh?) )+{PART}|and a half|{PLURAL})|-\w|['’]|{'|'.join(UNITS.values())}|{MEASURE})"
)


def _date(found: regex.Match[str]) -> str | None:
    words = numerals.split_words(regex.sub(r"(?<=\d)\D+", "", found["day"]))
    day = numerals.read_ordinal(words) if words[-1] in ORDINALS else numerals.read_whole(words)
    if not day or day > 31:
        return None
    return f"{found['month']} {day}, {_year(found)}" if found["year"] else f"{found['month']} {day}"


def _year(found: regex.Match[str]) -> str:
    return str(numerals.read_year(numerals.split_words(found["year"])))


def _time(found: regex.Match[str]) -> str | None:
    said = found["minutes"] or "0"
    minutes = int(said) if said.isdigit() else numerals.read_pair(numerals.split_words(said)) or 0
    clock = _digits(found["hour"]) + (f":{minutes:02}" if minutes else "")
    return None if minutes >= 60 else f"{clock} {found['half'].lower()}.m." if found["half"] else clock


def _quarter(found: regex.Match[str]) -> str:
    return f"Q{_digits(found['quarter'])}"


def _digits(word: str) -> str:
    return str(CARDINALS.get(word.lower()) or int(word))


_FORMS: dict[str, Callable[[regex.Match[str]], str | None]] = {
    rf"(?P<month>{_MONTH}) (?!one of (?!this|last|next))(?P<day>{_DAY})\b"
    rf"(?:,? (?P<year>{_YEAR})\b|(?! {ORDINAL}| quarter| half)){_ENDS}": _date,
    rf"{_STARTS}(?P<hour>{_HOUR})(?:[ :.-](?P<minutes>{_PAIR}|[0-5][0-9]))?"
    rf"(?: ?(?P<half>[ap])(?:\. ?| )?m\b(?! I\b)(?:\.(?!\.))?|(?= o['’]clock| {_ZONE}))": _time,
    r"(?<!\b(?:ten|10) )Q[ -]?(?P<quarter>one|two|three|four|[1-4])\b" + rf"(?! (?:{LARGE}|point))": _quarter,
    rf"{_STARTS}(?P<quarter>one|two|three|four|[1-4])[ -]?Q(?! ?(?:&|and A\b))": _quarter,
    rf"{_STARTS}(?P<year>(?:19|20)\d\d|{_SPOKEN_YEAR}{_ENDS})(?! {LARGE}|{'|'.join(UNITS.values())})": _year,
}
_PATTERNS = {numerals.whole_words(pattern): write for pattern, write in _FORMS.items()}


def find_dates(text: str) -> tuple[list[Rewrite], str]:
    """Their rewrites, and `text` with each of them blanked out, so that it is not read again as an amount."""
    rewrites = []
    for pattern, write in _PATTERNS.items():
        for found in pattern.finditer(text):
            if written := write(found):
                rewrites.append(Rewrite(found.start(), found.end(), written))
                text = text[: found.start()] + "\0" * len(found[0]) + text[found.end() :]
    return rewrites, text

"""Readings that a written form gets for free: "AT&T" may be heard as "A T and T", and "GPT-4" as "GPT four"."""

import functools
import re

import regex

from jaxbias.vocabulary.frequency import is_ordinary, zipf

_PLAIN = re.compile(r"[A-Z]?[a-z']+(?:[ -][A-Z]?[a-z']+)*")  # most terms, which have none
_LOOSE_MARK = regex.compile(r"(?<=\p{L})[.,](?=[\w ])|(?<=\d),(?=\d{3}\b| )|(?<=\p{L})-(?=\d)")
_DOMAIN_DOT = regex.compile(r"(?<=\w\w)\.(?=\p{Ll}{2})")
_PARTING_MARK = regex.compile(r"(?<=\p{L})[.,:](?=[\w ])|(?<=\w)[/_](?=\w)|[()\[\]\"“”«»®™–—]")
_SEAM = regex.compile(  # inside "PyTorch", "XMLParser", "MI6" and "3M", but not "GPUs" or "21st"
    r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}(?!s\b)\p{Ll})|(?<=\p{L})(?=\d)|(?<=\d)(?=\p{L})(?!(?i:st|nd|rd|th|s)\b)"
)
_ACRONYM = regex.compile(r"\b(\p{Lu}{2,5})(?=s?\b)")
_NUMBER = re.compile(r"\b([0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)((?:\.[0-9]+)*)(st|nd|rd|th)?\b", re.IGNORECASE)
_ARTICLE_AND_NUMBER = re.compile(r"[Aa][ -][0-9][0-9.,]*")
_NUMBER_STYLES = 4
_MAX_DIGITS = 7  # longer numbers are only read digit by digit

# On the Zipf scale: words that everyone uses, and the few dozen that hold English sentences together.
_COMMON, _FUNCTION_WORD = 4.0, 6.5


def automatic_readings(written: str) -> list[str]:
    """Other ways a model may write `written` when it is spoken. Numbers, "and" and "dot" are in English."""
    if _PLAIN.fullmatch(written):
        return []
    joined = _LOOSE_MARK.sub("", written)
    if joined != written and is_ordinary(joined.rstrip("."), "en"):  # "U.S." is not "us"
        joined = written
    unmarked = _PARTING_MARK.sub(" ", written.replace("&", " and ")).strip()
    words = _SEAM.sub(" ", unmarked)
    if _ARTICLE_AND_NUMBER.fullmatch(words):  # "a ten percent rise" is no A10
        return [joined] if joined != written else []
    letters = _ACRONYM.sub(lambda acronym: " ".join(acronym[1]), words)
    parted = [form for form in dict.fromkeys([unmarked, words, letters]) if "&" in written or not _is_everyday(form)]
    forms = [joined, *(form.replace("&", " and ") for form in (written, joined)), *parted]
    if _DOMAIN_DOT.search(written):
        forms.append(_DOMAIN_DOT.sub(" dot ", written))
    if _NUMBER.search(words):
        forms += [
            _say_numbers(form, style) for style in range(_NUMBER_STYLES) for form in dict.fromkeys([words, letters])
        ]
    return list(dict.fromkeys(" ".join(form.split()) for form in [written, *forms] if form.strip()))[1:]


def _is_everyday(form: str) -> bool:
    """Whether parting a word made a phrase such as "we work" or "linked in", which must stay what it is."""
    words = form.split()
    letters = [word.lower() for word in words if len(word) == 1]
    if not all(map(str.isalpha, words)) or not set(letters) <= {"a", "i"}:
        return False
    frequencies = [zipf(word, "en") for word in words]
    return min(frequencies, default=0) >= _COMMON and max(frequencies) >= _FUNCTION_WORD


def _say_numbers(form: str, style: int) -> str:
    def say(number: re.Match[str]) -> str:
        whole, decimals, ordinal = number[1].replace(",", ""), number[2].split(".")[1:], number[3]
        if ordinal and len(whole) <= _MAX_DIGITS:
            return _words(int(whole), "ordinal")
        return " point ".join([_spoken(whole)[style], *(_spoken(part)[-1 if style else 0] for part in decimals)])

    return _NUMBER.sub(say, form)


def _spoken(digits: str) -> tuple[str, ...]:
    """`digits` in each style. 747 is seven hundred (and) forty-seven, seven forty-seven or seven four seven."""
    each = " ".join(_words(int(digit)) for digit in digits)
    if len(digits) > _MAX_DIGITS or (digits.startswith("0") and len(digits) > 1):
        return each, each, each, each.replace("zero", "oh")
    full = _words(int(digits))
    paired = _words(int(digits), "year") if len(digits) in (3, 4) else full
    return full.replace(" and ", " "), full, paired, each if len(digits) > 2 else full


@functools.lru_cache(maxsize=2**15)
def _words(number: int, kind: str = "cardinal") -> str:
    import num2words  # slow to import

    return num2words.num2words(number, to=kind).replace(",", "")

"""Readings that a written form gets for free: "AT&T" may be heard as "A T and T", and "GPT-4" as "GPT four"."""

import functools
import re
import unicodedata

import regex

from jaxbias.vocabulary.frequency import COMMON, GRAMMATICAL, is_ordinary, zipf

_PLAIN = re.compile(r"[A-Z]?[a-z']+(?:[ -][A-Z]?[a-z']+)*")  # most terms, which have none
_LOOSE_MARK = regex.compile(r"(?<=\p{L})[.,](?=[\w ])|(?<=\d),(?=\d{3}\b| )|(?<=\p{L})-(?=\d)")
_DOMAIN_DOT = regex.compile(r"(?<=\w\w)\.(?=\p{Ll}{2}|\p{Lu}{2})")
_PARTING_MARK = regex.compile(r"(?<=\p{L})[.,:](?=[\w ])|(?<=\w)[/_](?=\w)|[()\[\]\"“”«»®™–—]")
SEAM = regex.compile(  # inside "PyTorch", "XMLParser", "MI6" and "3M", but not "GPUs" or "21st"
    r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}(?!s\b)\p{Ll})|(?<=\p{L})(?=\d)|(?<=\d)(?=\p{L})(?!(?i:st|nd|rd|th|s)\b)"
)
_ACRONYM = regex.compile(r"\b(\p{Lu}{2,5})(?=s?\b)")
_NUMBER = re.compile(r"\b([0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)((?:\.[0-9]+)*)(st|nd|rd|th|s)?\b", re.IGNORECASE)
_ARTICLE_AND_NUMBER = re.compile(r"[Aa][ -][0-9][0-9.,]*")
NUMBER_STYLES = 4
_MAX_DIGITS = 7  # longer numbers are only read digit by digit
_BRACKETED_LETTER = regex.compile(r"(?<=\d) ?\((\w)\)(?:\((\w)\))?")  # 401(k), 501(c)(3)
_SIGN = regex.compile(r"[[\p{S}\p{P}\p{No}\p{Cf}\p{Greek}µ\ufe0f]--[-‐‑'’.,&]]|(?<!\S)\.\w", regex.V1)
_SIGN_NAMES = [
    (regex.compile(pattern), name)
    for pattern, name in [
        (r"(?<=\b[A-Za-z])#|♯", " sharp "),
        (r"#(?=\d)", " number "),
        (r"(?<!\S)#(?=\w)", " hashtag "),
        (r"(?<!\S)\.(?=\w)", " dot "),
        (r"\$(\d[\d,.]*)", r"\1 dollars "),
        (r"€(\d[\d,.]*)", r"\1 euros "),
        (r"£(\d[\d,.]*)", r"\1 pounds "),
        (r"(?<=\p{L})\$(?=\p{L})", "s"),
        (r"(?<=\p{L})!(?=\p{L})", "i"),
        (r"(?<=\w)\*(?=\w)", " "),
        (r"(?<=\w)²", " squared "),
        (r"(?<!\w)/|/(?!\w)", " slash "),
    ]
]
_SYMBOL_NAMES = {
    "+": "plus", "#": "hash", "@": "at", "%": "percent", "=": "equals", "*": "star", "$": "dollar", "€": "euro",
    "£": "pound", "°": "degrees", "§": "section", "×": "times", "♭": "flat", "µ": "micro", "½": "half",
}  # fmt: skip
_LONE_GREEK = regex.compile(r"(?<!\p{Greek})\p{Greek}(?!\p{Greek})")
_UNSPOKEN = regex.compile(r"[[\p{S}\p{P}\ufe0f]--[-‐‑'’.,&/]]", regex.V1)

# Letters that many writers, and so many models, do without. Latin accents need no entry: folding drops them.
_STAND_INS = {
    "ё": "е", "ѐ": "е", "ѝ": "и", "ґ": "г", "ϋ": "υ", "ΐ": "ί", "ΰ": "ύ",
    "æ": "ae", "œ": "oe", "þ": "th", "ð": "d", "ə": "a", "ŋ": "ng",
}  # fmt: skip
PLAIN_LETTERS = str.maketrans(
    _STAND_INS
    | {letter.upper(): plain.title() for letter, plain in _STAND_INS.items() if len(letter.upper()) == 1}
    | dict.fromkeys("\u0301ʻʿʾ", "")  # a mark of stress, and glottal stops
)


def automatic_readings(written: str) -> list[str]:
    """Other ways a model may write `written` when it is spoken. Numbers and symbols are read in English."""
    if _PLAIN.fullmatch(written):
        return []
    plain = written if written.isascii() else written.translate(PLAIN_LETTERS)
    forms = [plain, *word_readings(plain)]
    if _SIGN.search(plain):
        named = name_signs(plain)
        forms += [named, *word_readings(named)] if not _is_everyday(named) or has_spoken_sign(plain) else []
        forms += [_BRACKETED_LETTER.sub(r"\1\2", plain), plain.replace("/", " slash ")]
    return list(dict.fromkeys(" ".join(form.split()) for form in [written, *forms] if form.strip()))[1:]


def name_signs(text: str) -> str:
    """`text` with its symbols as English words, and without those that nobody says: "C#" is "C sharp"."""
    for pattern, name in _SIGN_NAMES:
        text = pattern.sub(name, text)
    text = "".join(f" {_SYMBOL_NAMES[char]} " if char in _SYMBOL_NAMES else char for char in text)
    if regex.search("[A-Za-z0-9]", text):
        text = _LONE_GREEK.sub(_name_greek, text)
    text = unicodedata.normalize("NFKC", regex.sub(r"\p{Cf}", "", _UNSPOKEN.sub(" ", text)))
    return " ".join(regex.sub("- | -", " ", text).split())


def _name_greek(letter: regex.Match[str]) -> str:
    name = unicodedata.name(unicodedata.normalize("NFKD", letter[0])[0], "").rpartition(" ")[2]
    return f" {name.lower().replace('lamda', 'lambda')} "


def has_spoken_sign(text: str) -> bool:
    return not _SYMBOL_NAMES.keys().isdisjoint(text)


def word_readings(written: str) -> list[str]:
    """Those that come of joining and parting words and of saying numbers, with no symbol named."""
    joined = _LOOSE_MARK.sub("", written)
    if joined != written and is_ordinary(joined.rstrip("."), "en"):  # "U.S." is not "us"
        joined = written
    unmarked = _PARTING_MARK.sub(" ", written.replace("&", " and ")).strip()
    words = SEAM.sub(" ", unmarked)
    if _ARTICLE_AND_NUMBER.fullmatch(words):  # "a ten percent rise" is no A10
        return [joined, "ay " + say_numbers(words[2:], 0)]
    letters = _ACRONYM.sub(lambda acronym: " ".join(acronym[1]), words)
    parted = [form for form in dict.fromkeys([unmarked, words, letters]) if "&" in written or not _is_everyday(form)]
    forms = [joined, *(form.replace("&", " and ") for form in (written, joined)), *parted]
    if _DOMAIN_DOT.search(written):
        forms.append(_DOMAIN_DOT.sub(" dot ", written))
    if _NUMBER.search(words):
        forms += [
            say_numbers(form, style) for style in range(NUMBER_STYLES) for form in dict.fromkeys([words, letters])
        ]
    return forms


def _is_everyday(form: str) -> bool:
    """Whether parting a word made a phrase such as "we work" or "linked in", which must stay what it is."""
    words = form.split()
    letters = [word.lower() for word in words if len(word) == 1]
    if not all(map(str.isalpha, words)) or not set(letters) <= {"a", "i"}:
        return False
    frequencies = [zipf(word, "en") for word in words]
    return min(frequencies, default=0) >= COMMON and max(frequencies) >= GRAMMATICAL


def say_numbers(form: str, style: int) -> str:
    """`form` with its numbers as English words, in one of the `NUMBER_STYLES`."""

    def say(number: re.Match[str]) -> str:
        whole, decimals, ending = number[1].replace(",", ""), number[2].split(".")[1:], (number[3] or "").lower()
        if ending not in ("", "s") and len(whole) <= _MAX_DIGITS:
            return _words(int(whole), "ordinal")
        said = " point ".join([_spoken(whole)[style], *(_spoken(part)[-1 if style else 0] for part in decimals)])
        return re.sub("y$", "ie", re.sub("x$", "xe", said)) + "s" if ending == "s" else said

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

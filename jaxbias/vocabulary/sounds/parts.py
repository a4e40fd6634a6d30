"""Cuts a written form into parts, and lists the ways to say each: as a word, by its letters, or as a number."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import regex

from jaxbias.vocabulary.folding import fold
from jaxbias.vocabulary.frequency import zipf
from jaxbias.vocabulary.numbers import ROMAN
from jaxbias.vocabulary.readings import NUMBER_STYLES, PLAIN_LETTERS, SEAM, name_signs, say_numbers
from jaxbias.vocabulary.sounds.network import load_sound_model

VOWEL_LETTERS = "aeiouyæøœаеиоуыэюяєіїъαεηιουω"  # without their accents
_VOWEL = "".join(char for char in map(chr, range(0x500)) if unicodedata.normalize("NFD", char)[0] in VOWEL_LETTERS)
EDGES = re.compile(f"([^{_VOWEL}]*)(?:.*[{_VOWEL}]([^{_VOWEL}]*))?")  # the consonants that start and end a word

_PART = regex.compile(
    r"(?P<word>[\p{L}\p{M}]+(?:'\p{L}+)*)"
    r"|(?P<number>(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)*(?:(?i:st|nd|rd|th|s)(?!\p{L}))?)"
    r"|(?P<sign>(?<=\w\w)\.(?=\p{L}{2})|[+#&@%/=])"
)
_NO_SIGNS = re.compile(r"[A-Za-z0-9 '\-]*").fullmatch
_ENGLISH_SIGNS = {"&": "and", "/": "slash", ".": "dot"}
_TITLES = {
    "Dr": "doctor drive", "St": "saint street", "Mr": "mister", "Mt": "mount", "Ft": "fort", "Jr": "junior",
    "Sr": "senior", "Prof": "professor prof", "Ltd": "limited", "vs": "versus",
}  # fmt: skip
_ASPIRATED = re.compile("^[^aeiouy]+h|[^aeiouy]h$")  # odd, but common in names from other scripts
_SYLLABIC = dict.fromkeys(["cs", "sk", "hr", "sl"], re.compile("[^rl][rl][^rl]"))  # a vowel of a kind, in "krk"
_COUNTS_AS = {"hr": "sr"}  # in num2words
_KNOWN = 3.5  # from this Zipf frequency on, odd consonants are taken as they stand: "sharp", "rhythm"
_MOST_SPELLED = 3  # letters at the ends of a word
_MOST_DIGITS = 12  # longer numbers are read digit by digit


class Spelt(NamedTuple):
    """What the model is asked to say."""

    letters: str
    language: str


Way = tuple[Spelt | str, ...]  # words to pronounce, and sounds that are known


def parts_of(form: str, language: str) -> list[list[Way]]:
    """The ways to say each part of `form`, the likeliest first. `language` is one that the model has."""
    if form.isalpha() and form[1:].islower() and form not in _TITLES:
        return [_word_ways(form, language)]
    if not _NO_SIGNS(form):
        form = unicodedata.normalize("NFC", form).replace("’", "'")
        form = name_signs(form) if language == "en" else unicodedata.normalize("NFKC", form)
    parts = []
    for part in _PART.finditer(form):
        if part.lastgroup == "number":
            parts.append(_number_ways(part[0], language))
        elif part.lastgroup == "sign":
            parts.append(_sign_ways(part[0], language))
        elif language == "en" and part[0] in _TITLES:
            parts.append([_as_way(title, language) for title in _TITLES[part[0]].split()])
        elif parts and part[0] in ROMAN:  # "Apollo XI" and "Henry VIII"
            number = str(ROMAN[part[0]])
            ordinal = [_as_way("the " + say_numbers(number + "th", 0), language)] if language == "en" else []
            parts.append([*_number_ways(number, language)[:1], *ordinal, *_word_ways(part[0], language)[:1]])
        elif len(part[0]) == 1 and part[0] not in form.strip(".,!?").split():  # as in "n8n"
            parts.append(_word_ways(part[0].upper(), language))
        else:
            parts.append(_seamed_ways(part[0], language))
    return parts


def combine(parts: list[list[Way]], most: int) -> list[Way]:
    """Up to `most` ways to say all `parts` in a row, those that stray least from the likeliest first."""
    if len(parts) == 1:
        return parts[0][:most]
    ranked: list[tuple[int, Way]] = [(0, ())]
    for ways in parts:
        longer = [(strayed + rank, start + way) for strayed, start in ranked for rank, way in enumerate(ways)]
        ranked = sorted(longer, key=lambda entry: entry[0])[:most]
    return [way for _, way in ranked]


def _seamed_ways(word: str, language: str) -> list[Way]:
    """For "PyTorch", "Py" and "Torch", and then the whole."""
    pieces = [word] if word.removeprefix("Mc")[1:].islower() else SEAM.split(word)
    if len(pieces) == 1:
        return _word_ways(word, language)
    parted = combine([_word_ways(piece.upper() if len(piece) == 1 else piece, language) for piece in pieces], 3)
    return parted + _word_ways(word.lower(), language)[:1]


def _word_ways(word: str, language: str) -> list[Way]:
    model = load_sound_model()
    if not (spelt := _spelt(word.casefold(), language)):
        return [()]
    (letters, language), as_words = spelt[0], [(each,) for each in spelt]
    edges = EDGES.match(letters.removesuffix("'s"))
    assert edges is not None
    onset, coda = edges.groups()
    is_acronym = word.removesuffix("'s").removesuffix("s").isupper()
    onsets, codas = model.edges[language]
    if coda is not None and word.istitle() and _ASPIRATED.search(word.lower()):
        return list(as_words)
    is_short_word = len(letters) == 1 and (language != "en" or letters == "a")
    if not is_acronym and ((onset in onsets and coda in codas and len(letters) > 1) or is_short_word):
        return list(as_words)

    def spelled(stretch: str) -> tuple[str, ...]:
        return tuple(model.names[language].get(letter, "") for letter in stretch)

    is_known = letters in model.lexicons.get(language, ())
    if coda is None and language in _SYLLABIC and _SYLLABIC[language].search(letters):
        return [*as_words] if not is_acronym else [spelled(letters), *as_words]
    stem = letters[:-1] if is_acronym and not word.isupper() else letters  # "GPUs"
    *first, last = spelled(stem.rstrip("'") or stem)
    by_letters = (*first, last + ("" if stem == letters else "z" if language == "en" else "s"))
    if len(stem) == 1:
        return [by_letters]
    if coda is None:
        return [*as_words, by_letters] if is_known and not is_acronym else [by_letters, *as_words[: len(stem) > 3]]
    if is_acronym and len(stem) <= 3:
        return [by_letters, *as_words]
    ways: list[Way] = [*as_words, *([by_letters] if is_acronym and len(stem) <= 5 else [])]
    if "'" not in letters and len(spelt) == 1 and zipf(letters, language) < _KNOWN:
        for start, end in _speakable(letters, onset, coda, onsets, codas):
            ways.append((*spelled(letters[:start]), Spelt(letters[start:end], language), *spelled(letters[end:])))
    return ways


def _speakable(
    letters: str, onset: str, coda: str, onsets: frozenset[str], codas: frozenset[str]
) -> Iterator[tuple[int, int]]:
    """The stretches that are left if odd consonants at either end are spelled out, as in "json" and "nodejs"."""
    start = next((cut for cut in range(len(onset)) if onset[cut:] in onsets), len(onset))
    last_vowel = len(letters) - len(coda)
    longest = next((kept for kept in range(len(coda), 0, -1) if coda[:kept] in codas), 0)
    ends = [last_vowel + longest, *([last_vowel] if coda not in codas and len(coda) > 1 and not start else [])]
    for stretch in dict.fromkeys([*((start, end) for end in ends), (start, len(letters))]):
        if 0 < len(letters) - (stretch[1] - stretch[0]) <= _MOST_SPELLED:
            yield stretch


def _spelt(letters: str, language: str) -> list[Spelt]:
    """`letters` in `language`, less the accents that it lacks, and in the first language that has them all."""
    alphabets = _alphabets()
    if alphabets[language].issuperset(letters):
        return [Spelt(letters, language)]
    plain = "".join(char if char in alphabets[language] else _bare(char) for char in letters)
    found = [Spelt(plain, language)] if plain and alphabets[language].issuperset(plain) else []
    for text in (letters, "".join(map(_bare, letters))):
        if other := next((other for other, alphabet in alphabets.items() if text and alphabet.issuperset(text)), None):
            return list(dict.fromkeys([*found, Spelt(text, other)]))
    return found


def _bare(char: str) -> str:
    return "".join(filter(str.isalpha, unicodedata.normalize("NFD", fold(char)))).translate(PLAIN_LETTERS)


@functools.cache
def _alphabets() -> dict[str, frozenset[str]]:
    return {language: frozenset(letters.strip()) for language, letters in load_sound_model().alphabets.items()}


@functools.lru_cache(1 << 12)
def _number_ways(number: str, language: str) -> list[Way]:
    if language == "en":
        styles = sorted(
            range(NUMBER_STYLES), key=lambda style: len(number.rstrip("s")) == 4 and style != 2
        )  # a year comes first
        return [_as_way(text, language) for text in dict.fromkeys(say_numbers(number, style) for style in styles)]
    import num2words  # slow to import

    names, code = load_sound_model().names[language], _COUNTS_AS.get(language, language)
    each = tuple(names[digit] for digit in number if digit.isdigit())
    groups = re.findall("[0-9]+", re.sub(r"[.,](?=[0-9]{3}\b)", "", number))
    if code not in num2words.CONVERTER_CLASSES or max(map(len, groups)) > _MOST_DIGITS:
        return [each]
    return [_as_way(" ".join(num2words.num2words(int(group), lang=code) for group in groups), language), each]


def _sign_ways(sign: str, language: str) -> list[Way]:
    name = (
        _as_way(_ENGLISH_SIGNS[sign], "en") if language == "en" else (load_sound_model().names[language].get(sign, ""),)
    )
    return [(), name] if sign in "./" else [name]


def _as_way(text: str, language: str) -> Way:
    words = regex.findall(r"\p{L}+", text.casefold())
    return tuple(itertools.chain.from_iterable(_spelt(word, language)[:1] for word in words))

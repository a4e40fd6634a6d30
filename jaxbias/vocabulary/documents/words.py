"""Cuts a paragraph into words, and notes for each whether its capitals say anything."""

import dataclasses
import itertools
import unicodedata
from collections.abc import Iterator

import regex

from jaxbias.vocabulary.documents.lexicon import Lexicon
from jaxbias.vocabulary.folding import LETTER
from jaxbias.vocabulary.lists.entries import tidy
from jaxbias.vocabulary.sentences import ends_in_abbreviation

_LONGEST_WORD = 40
_LIGATURES, _STYLED_LETTERS = range(ord("ﬀ"), ord("ﬆ") + 1), range(ord("𝐀"), ord("𝟿") + 1)
_SYMBOLS = str.maketrans(
    {chr(code): unicodedata.normalize("NFKC", chr(code)) for code in [*_LIGATURES, *_STYLED_LETTERS]}
    | dict.fromkeys("™®©℠⁰¹²³⁴⁵⁶⁷⁸⁹")
)
_UNSPOKEN = regex.compile(  # addresses, paths, files, flags, identifiers and amounts
    r"://|^\W*www\.|\w@\w|^[(\"']?[.~]*/\w|/.*/|\\|^\W*--?\p{Ll}|\w_|_\w|\w[=(]\w|\w\(\)|\p{Sc}\d"
    r"|\w\.(?!(?:com|org|net|io|ai|js)\b)\p{Ll}|\d%|\d,\d|^\W*0x"
)
_TOKEN = regex.compile(
    rf"""(?:\p{{Lu}}\.){{2,}}(?!{LETTER}) | &
      | (?: (?<=\p{{Latin}}[ ]) \p{{Han}} (?=\p{{Ll}}) )?  # among spaced words, a letter of any script may open one
        {LETTER}+
        (?: (?: [-'&] | \.(?!\p{{Lu}}\p{{Ll}}) | (?<=\b\p{{Lu}})/(?=\d) ) {LETTER}+ )*  # AT&T, Node.js, S/4HANA
        (?: \+\+ | (?<=\p{{Lu}})\# )?""",
    regex.V1 | regex.VERBOSE,
)
_ENDING = regex.compile(r"(?<=..)'(?:s|ll|d|ve|re)$", regex.IGNORECASE)
_ELISION = regex.compile(r"^(?:[cdjlmnst]|qu|dell|all|nell|dall)'(?=\w{3})", regex.IGNORECASE)  # "d'Airbus"
_FILLER = regex.compile(r"(?:(?:u+[hm]+|[aä]+h+m*|e+(?:u*h+m*|r+m*|m+)|o+h+|h+u+h+|h*m+h*m+|h+m+)(?:-|$))+")
_SENTENCE_BREAK = regex.compile(r"[.!?…:|•·▪●◦■*>–—\"“„«¿¡\[\]]|\s-\s|\p{So}|\p{Co}")
_AFFIX = regex.compile(r"Non|Pre|Post|Anti|Ex|Mid|Driven|Led|\w{3,}ed")


@dataclasses.dataclass(slots=True)
class DocumentWord:
    """A word where it stands.

    Attributes:
        text: without a possessive ending.
        joined: whether only a space parts it from the word before.
        opens: whether it starts a sentence or an item.
        in_title: whether it stands in a heading, a cell or any other stretch in which all words have capitals.
    """

    text: str
    joined: bool
    opens: bool
    in_title: bool = False


def words_of(paragraph: str, lexicon: Lexicon) -> list[DocumentWord]:
    """Fillers, words that a speaker cut off, and what nobody says aloud are left out."""
    words = []
    is_prose = paragraph.rstrip().endswith(".")
    for sentence in _sentences(_plain(paragraph), lexicon):
        content = [
            word for word in sentence if word.text[0].isalpha() and (is_prose or not _is_small(word.text, lexicon))
        ]
        is_series = sum(not word.joined for word in content) > 2  # as in "Blue Origin, Capital One, Zulip"
        if not any(word.text.islower() for word in content) and not is_series:
            for word in sentence:
                word.in_title = True
        for is_upper, run in itertools.groupby(sentence, key=lambda word: word.text.isupper()):
            shouted = list(run) if is_upper else []
            if sum(len(word.text) > 1 and lexicon.is_common(word.text) for word in shouted) > 1:
                for word in shouted:
                    word.in_title = True
        words += sentence
    return words


def _plain(paragraph: str) -> str:
    text = unicodedata.normalize("NFC", tidy(paragraph).translate(_SYMBOLS))
    return " ".join(map(_spoken, text.split()))


def _spoken(chunk: str) -> str:
    """What stands between two spaces, or else a mark in its place."""
    if chunk.isalpha() or (len(chunk) < 10 * _LONGEST_WORD and not _UNSPOKEN.search(chunk)):
        return chunk
    return chunk[-1] if chunk[-1] in ".!?:" else ","


def _sentences(text: str, lexicon: Lexicon) -> Iterator[list[DocumentWord]]:
    sentence: list[DocumentWord] = []
    end, last = 0, ""
    tokens = list(_TOKEN.finditer(text))
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        gap = text[end : token.start()]
        if gap == ". " and ends_in_abbreviation(f"{last}.") and not lexicon.is_function_word(token[0]):
            gap = " "
            sentence[-1].text += "."
        if sentence and (_SENTENCE_BREAK.search(gap) or (last.endswith(".") and lexicon.is_function_word(token[0]))):
            yield sentence
            sentence = []
        if len(token[0]) > _LONGEST_WORD or _is_filler(token[0]) or _is_cut_off(token, following, lexicon):
            end, last = token.end(), ""
            continue
        word = _ENDING.sub("", token[0])
        if lexicon.language in ("fr", "it", "ca"):
            word = _ELISION.sub("", word)
        opens = not any(other.text[0].isalpha() for other in sentence[:3]) or gap.endswith(("(", " '"))
        for index, part in enumerate(_parts(word, lexicon)):
            sentence.append(DocumentWord(part, bool(last) and gap == " " and not index, opens and not index))
        end, last = token.end(), word if token[0].endswith(word) else ""
    yield sentence


def _is_small(word: str, lexicon: Lexicon) -> bool:
    """Whether even a heading would leave it in lower case."""
    return word.islower() and len(word) <= 4 and lexicon.zipf(word) >= 6 and word not in ("is", "are", "was", "has")


def _is_filler(word: str) -> bool:
    return not word.isupper() and bool(_FILLER.fullmatch(word.lower()))


def _is_cut_off(token: regex.Match[str], following: regex.Match[str] | None, lexicon: Lexicon) -> bool:
    """Transcripts end such a word with a hyphen, or have the whole word straight after it."""
    if token.string.startswith("-", token.end()) and not token.string.startswith("--", token.end()):
        return True
    word, whole = token[0].lower(), following[0].lower() if following else ""
    is_start = len(whole) > len(word) and whole.startswith(word) and whole[len(word) :].isalpha()
    return is_start and not lexicon.is_common(word) and not token[0].isupper()


def _parts(word: str, lexicon: Lexicon) -> list[str]:
    """A stutter goes, and "Zulip-based" and "non-GAAP" come apart. "COVID-19" and "scikit-learn" stay whole."""
    parts = word.split("-")
    while len(parts) > 1 and parts[0].isalpha() and parts[1].lower().startswith(parts[0].lower()):
        del parts[0]
    if len(parts) == 1:
        return parts
    kept = [index for index, part in enumerate(parts) if not _is_affix(part, lexicon)]
    if not kept:
        return parts
    first, last = kept[0], kept[-1] + 1
    core = "-".join(parts[first:last])
    if core.islower() and not lexicon.zipf(core) >= 2:
        return ["-".join(parts)]
    return [*parts[:first], core, *parts[last:]]


def _is_affix(part: str, lexicon: Lexicon) -> bool:
    """Whether this part of a hyphenated word is ordinary language, and no piece of a name such as "Rolls-Royce"."""
    if part.islower():
        return lexicon.is_common(part)
    return part.istitle() and (bool(_AFFIX.fullmatch(part)) or lexicon.is_capital_noun(part))

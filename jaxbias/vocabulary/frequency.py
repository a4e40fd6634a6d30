"""How ordinary a word is in a language."""

import functools
import itertools
import logging
import math
import re
from collections.abc import Mapping, Sequence

from jaxbias.vocabulary import japanese
from jaxbias.vocabulary.language import parse_language

# Limits on the Zipf scale. Each has its meaning from this frequency on.
KNOWN = 2.5  # a word that a speaker may well mean as itself: "hypotension"
WELL_KNOWN = 3.3  # about the 20,000 commonest words of English
COMMON = 4.0  # a word that everyone uses
ORDINARY = 4.7  # a word on which no term's capitals are forced: "apple", "mark"
VERY_COMMON = 5.5  # more frequent than any name that is not also a word
GRAMMATICAL = 6.5  # the few dozen words that hold sentences together

_UNCOUNTED = 10 ** (KNOWN - 9)  # the frequency of a word that only the dictionary has
_SAME_LANGUAGE = 9  # in the distances of langcodes: "no" is "nb"
_NEED_A_SEGMENTER = ("ja", "ko", "zh")  # wordfreq cuts these with MeCab and Jieba, which may not be installed
_SPOKEN_SYMBOL = re.compile(r"[#$%&*+/=@]|^\.\w")  # wordfreq drops these, but "C++" is not "c", nor ".NET" "net"

logger = logging.getLogger(__name__)


@functools.lru_cache(1 << 14)
def zipf(text: str, language: str) -> float:
    """log10 of how often `text` stands in a billion words: 7 for "and", 3 for a known name, 0 if it is unknown.

    A phrase counts as ten times rarer than its rarest word for each further word.
    """
    words = text.replace("-", " ").split() or [text]
    frequencies = [each for word in words for each in _frequencies(word, language)]
    return max(math.log10(max(min(frequencies), 1e-9)) + 9 - (len(frequencies) - 1), 0.0)


def is_ordinary(text: str, language: str) -> bool:
    return zipf(text, language) >= ORDINARY


def is_everyday_word(word: str, language: str, least: float = WELL_KNOWN) -> bool:
    """Whether `word` is at `least` so frequent, and has a meaning that is no name: "rust" and "python", not "goodwin".

    English has a dictionary that tells. Those of other languages take seconds to load, so there only a word counts
    that is too frequent to be a name.
    """
    if not word.isalpha() or zipf(word, language) < least:
        return False
    if _nearest(language) != "en" or len(word) < 3:  # most of the shortest are abbreviations
        return is_ordinary(word, language)
    return dictionary("en").get(word.lower(), "").islower()


def may_be_everyday(words: Sequence[str], language: str) -> bool:
    """Whether `words` may be meant as ordinary language, as "red hat" may and "coca cola" may not."""
    if len(words) > 1 and max(zipf(word, language) for word in words) < COMMON:  # rare words do not meet by chance
        return False
    least = VERY_COMMON if _nearest(language) == "en" else COMMON
    return all(zipf(word, language) >= least or is_everyday_word(word, language, KNOWN) for word in words)


def everyday_words(language: str) -> list[str]:
    """From the commonest on."""
    known = itertools.takewhile(lambda entry: entry[1] >= 10 ** (WELL_KNOWN - 9), word_frequencies(language).items())
    return [word for word, _ in known if is_everyday_word(word, language)]


@functools.cache
def dictionary(language: str) -> Mapping[str, str]:
    """The lemma of each word form, with its capitals. It is empty for a language that has no dictionary."""
    from simplemma.strategies import DefaultDictionaryFactory  # slow to import

    try:
        return DefaultDictionaryFactory().get_dictionary(parse_language(language))
    except ValueError:
        return {}


@functools.cache
def word_frequencies(language: str) -> Mapping[str, float]:
    """Empty for a language that has none on record."""
    import wordfreq  # slow to import, and a run without a list does not need it

    nearest = _nearest(language)
    return wordfreq.get_frequency_dict(nearest) if nearest else {}


def _frequencies(text: str, language: str) -> list[float]:
    """Of each word in a text without spaces. wordfreq cuts Japanese in its own way, and so lacks some real words."""
    whole = _frequency(text, language)
    if whole or not (japanese.is_read(language) and japanese.RUN.fullmatch(text)):
        return [whole]
    return [_frequency(word.text, language) or _UNCOUNTED * word.is_known for word in japanese.words_in(text)] or [0]


def _frequency(word: str, language: str) -> float:
    """As wordfreq has it, which keeps "15" as "00", "c'est" as two words, and "U.S." without its last stop."""
    frequencies, nearest = word_frequencies(language), _nearest(language)
    key = word.casefold().replace("’", "'")
    is_plain = word.isalpha() and nearest != "tr" and (word.isascii() or key in frequencies)  # Turkish has two i's
    if is_plain or nearest is None or nearest in _NEED_A_SEGMENTER or _SPOKEN_SYMBOL.search(word):
        return frequencies.get(key, 0.0)
    import wordfreq

    return wordfreq.word_frequency(word.replace("’", "'"), nearest)


@functools.cache
def _nearest(language: str) -> str | None:
    """The code under which wordfreq keeps `language`."""
    import langcodes
    import wordfreq

    language, known = parse_language(language), sorted(wordfreq.available_languages())
    if nearest := language if language in known else langcodes.closest_supported_match(language, known, _SAME_LANGUAGE):
        return nearest
    logger.warning("there are no word frequencies for %r, so every term counts as a rare word", language)
    return None

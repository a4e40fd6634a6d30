"""How ordinary a word is in a language."""

import functools
import itertools
import logging
import math
import re
from collections.abc import Mapping

from jaxbias.errors import VocabularyError

ORDINARY = 4.7  # from this Zipf frequency on, a term's capitals are not forced on the word: apple, mark, us
_WELL_KNOWN = 3.3  # about the 20,000 commonest words of English
_SAME_LANGUAGE = 9  # in the distances of langcodes: "no" is "nb", and "pt-BR" is "pt"
_NEED_A_SEGMENTER = ("ja", "ko", "zh")  # wordfreq cuts these with MeCab and Jieba, which may not be installed
_SPOKEN_SYMBOL = re.compile(r"[#$%&*+/=@]|^\.\w")  # wordfreq drops these, but "C++" is not "c", nor ".NET" "net"

logger = logging.getLogger(__name__)


@functools.lru_cache(1 << 14)
def zipf(text: str, language: str) -> float:
    """log10 of how often `text` stands in a billion words: 7 for "and", 3 for a known name, 0 if it is unknown.

    A phrase counts as ten times rarer than its rarest word for each further word.
    """
    words = text.replace("-", " ").split() or [text]
    rarest = min(_frequency(word, language) for word in words)
    return max(math.log10(max(rarest, 1e-9)) + 9 - (len(words) - 1), 0.0)


def is_ordinary(text: str, language: str) -> bool:
    return zipf(text, language) >= ORDINARY


def is_everyday_word(word: str, language: str) -> bool:
    """Whether `word` is well known, and usually no name: "rust" and "latex", but not "goodwin".

    The frequencies know no capitals, so this is a guess. In English a name often has a possessive and seldom another
    ending. In other languages only an ordinary word counts.
    """
    if not word.isalpha() or zipf(word, language) < _WELL_KNOWN:
        return False
    if _nearest(language) != "en" or len(word) < 3:  # most of the shortest are abbreviations
        return is_ordinary(word, language)
    frequencies, word = word_frequencies(language), word.casefold()
    stems = {word, word.removesuffix("e"), word + word[-1], re.sub("y$", "i", word)}
    derived = sum(frequencies.get(stem + ending, 0) for stem in stems for ending in ("ed", "ing", "ly", "ness"))
    endings = "", "'s", "es" if word.endswith(("s", "x", "ch", "sh")) else "s"
    whole, possessive, plural = (frequencies.get(word + ending, 0) for ending in endings)
    return possessive < 0.002 * whole or max(derived, plural - 5 * possessive) > 0.03 * whole


def everyday_words(language: str) -> list[str]:
    """From the commonest on."""
    known = itertools.takewhile(lambda entry: entry[1] >= 10 ** (_WELL_KNOWN - 9), word_frequencies(language).items())
    return [word for word, _ in known if is_everyday_word(word, language)]


@functools.cache
def word_frequencies(language: str) -> Mapping[str, float]:
    """Empty for a language that has none on record."""
    import wordfreq  # slow to import, and a run without a list does not need it

    nearest = _nearest(language)
    return wordfreq.get_frequency_dict(nearest) if nearest else {}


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

    known = sorted(wordfreq.available_languages())
    if not (isinstance(language, str) and langcodes.tag_is_valid(language)):
        raise VocabularyError(f"there are no word frequencies for {language!r}; give a code such as {', '.join(known)}")
    if nearest := language if language in known else langcodes.closest_supported_match(language, known, _SAME_LANGUAGE):
        return nearest
    logger.warning("there are no word frequencies for %r, so every term counts as a rare word", language)
    return None

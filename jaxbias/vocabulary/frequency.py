"""How ordinary a word is in a language."""

import functools
import logging
import math
from collections.abc import Mapping

from jaxbias.errors import VocabularyError

ORDINARY = 4.7  # from this Zipf frequency on, a term's capitals are not forced on the word: apple, mark, us
_SAME_LANGUAGE = 9  # in the distances of langcodes: "no" is "nb", and "pt-BR" is "pt"

logger = logging.getLogger(__name__)


@functools.lru_cache(1 << 14)
def zipf(text: str, language: str) -> float:
    """log10 of how often `text` stands in a billion words: 7 for "and", 3 for a known name, 0 if it is unknown.

    A phrase counts as ten times rarer than its rarest word for each further word.
    """
    frequencies = word_frequencies(language)
    words = text.casefold().replace("-", " ").replace("’", "'").split() or [text]
    rarest = min(frequencies.get(word, 1e-9) for word in words)
    return max(math.log10(rarest) + 9 - (len(words) - 1), 0.0)


def is_ordinary(text: str, language: str) -> bool:
    return zipf(text, language) >= ORDINARY


@functools.cache
def word_frequencies(language: str) -> Mapping[str, float]:
    """Empty for a language that has none on record."""
    import langcodes  # these are slow to import, and a run without a list does not need them
    import wordfreq

    known = sorted(wordfreq.available_languages())
    if not (isinstance(language, str) and langcodes.tag_is_valid(language)):
        raise VocabularyError(f"there are no word frequencies for {language!r}; give a code such as {', '.join(known)}")
    if nearest := language if language in known else langcodes.closest_supported_match(language, known, _SAME_LANGUAGE):
        return wordfreq.get_frequency_dict(nearest)
    logger.warning("there are no word frequencies for %r, so every term counts as a rare word", language)
    return {}

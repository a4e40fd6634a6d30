"""Whether the audio bears an edit out. docs/accuracy.md has the measurements behind these figures."""

import math

from jaxbias.tables import VocabTables
from jaxbias.tables.strength import MAX_WEIGHT
from jaxbias.transcript.timed import PUNCTUATION, TimedText
from jaxbias.vocabulary.frequency import ORDINARY, zipf
from jaxbias.vocabulary.spellings import Spelling

# The log-probability that an edit may give up, and what is taken from that for each step of Zipf frequency in the
# plain words (up to _KNOWN) and in the term, and for each tenfold growth of the list (from _FEW_TERMS).
_ALLOWANCE, _PER_PLAIN_ZIPF, _PER_TERM_ZIPF, _PER_DECADE = 23.6, 2.0, 1.0, 2.0
_KNOWN, _FEW_TERMS = 4.0, 100
_ORDINARY_ALLOWANCE = 6.5  # an ordinary word that is 700 times likelier than the term stays, whatever the list


def is_borne_out(plain: TimedText, heard: TimedText, spelling: Spelling, tables: VocabTables, zeal: float) -> bool:
    """Whether the term that the biased search `heard` may replace the `plain` words.

    The search's bonus knows nothing of what it displaces. But a model is seldom wrong about a word that it knows and
    is sure of, and often about one that it made up. `zeal` and a term's weight scale what an edit may cost.
    """
    if _letters(plain.text) > 1.5 * _letters(heard.text) + 3:
        return False  # the search sat out some words to keep its credit
    familiar = min(zipf(word.strip(PUNCTUATION), tables.language) for word in plain.text.split())
    allowance = (
        _ALLOWANCE
        - _PER_PLAIN_ZIPF * min(familiar, _KNOWN)
        - _PER_TERM_ZIPF * zipf(spelling.key, tables.language)
        - _PER_DECADE * math.log10(max(tables.size_of_list_with(spelling.term), _FEW_TERMS))
    )
    if familiar >= ORDINARY:
        allowance = min(allowance, _ORDINARY_ALLOWANCE)
    weight = min(max(spelling.term.weight or 1, 1), MAX_WEIGHT)
    return plain.total - heard.total <= max(allowance, 1) * max(zeal, 1) * weight


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))

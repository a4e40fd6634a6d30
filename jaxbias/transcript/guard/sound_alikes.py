"""Terms that the model heard, and spelled so differently that no search would find them: "Seaton" for Seyton."""

import functools
import math
from collections.abc import Iterator

from rapidfuzz.distance import Levenshtein

from jaxbias.tables import VocabTables
from jaxbias.transcript.timed import Change, TimedText
from jaxbias.vocabulary.folding import POSSESSIVE
from jaxbias.vocabulary.frequency import is_ordinary, zipf
from jaxbias.vocabulary.matcher import split_atoms
from jaxbias.vocabulary.sounds import sound_of

_RARE = 3.0  # on the Zipf scale
_UNSURE = 0.9  # a word's confidence
_MOST_LETTERS_CHANGED = 0.4


def sound_alikes(plain: TimedText, tables: VocabTables, zeal: float) -> Iterator[Change]:
    """A change for each rare English word that the model was unsure of, and that sounds like a term."""
    if tables.rule != "spelling" or not tables.language.startswith("en"):
        return
    language, listed = tables.language, None
    keys, starts, ends = split_atoms(plain.text)
    for place in [place for place, key in enumerate(keys) if _could_be_misspelt(key, language)]:
        key = keys[place].removesuffix(POSSESSIVE)
        start, end = starts[place], ends[place] - (len(keys[place]) - len(key))
        if key in tables.matcher.spellings or not (alike := tables.matcher.sounding_like(key)):
            continue
        distance, spelling = min(((Levenshtein.normalized_distance(key, s.key), s) for s in alike), key=lambda p: p[0])
        word = plain[start:end]
        if distance > _MOST_LETTERS_CHANGED or math.exp(word.score) >= _UNSURE * min(zeal, 1):
            continue
        listed = listed or {place for match in tables.matcher.find(plain.text) for place in range(*match[:2])}
        if start not in listed and not is_ordinary(spelling.key, language):
            case = str.upper if word.text.isupper() else str.capitalize if word.text[0].isupper() else str.lower
            yield Change(start, end, word.respelled(case(spelling.form)), spelling.term.written)


@functools.lru_cache(1 << 16)
def _could_be_misspelt(key: str, language: str) -> bool:
    word = key.removesuffix(POSSESSIVE)
    return bool(sound_of(word)) and zipf(word, language) < _RARE

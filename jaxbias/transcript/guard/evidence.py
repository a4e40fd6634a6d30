"""What is known for and against a candidate, as the numbers that the judge weighs."""

import bisect
import collections
import dataclasses
import functools
import math
import os
from collections.abc import Callable, Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from jaxbias.tables import VocabTables
from jaxbias.transcript.guard.candidates import Candidate
from jaxbias.transcript.timed import PUNCTUATION, TimedText
from jaxbias.vocabulary.endings import is_inflection
from jaxbias.vocabulary.folding import fold, length_in_letters
from jaxbias.vocabulary.frequency import COMMON, is_everyday_word, may_be_everyday, zipf
from jaxbias.vocabulary.japanese import places_inside_words
from jaxbias.vocabulary.matcher import split_atoms
from jaxbias.vocabulary.sentences import opens_sentence
from jaxbias.vocabulary.spellings import Origin


@dataclasses.dataclass(frozen=True)
class Context:
    """A plain text, of a window or a whole recording, with all that bears on each of its candidates.

    Attributes:
        plain: with the capitals that the model or a punctuator gave it.
        relative_strength: that of the search, as a multiple of the default.
        edits: those that are already beyond doubt.
    """

    plain: TimedText
    tables: VocabTables
    language: str
    relative_strength: float = 1.0
    edits: Sequence[Candidate] = ()

    @functools.cached_property
    def matches(self) -> list[Candidate]:
        """In order, each term that the text has already, in any case or as a reading."""
        text, marks = self.plain.text, self.plain.marks
        inside = places_inside_words(text, self.language)
        return [
            Candidate(start, text[start : end + len(tail)], marks[start].start, spelling, text[start:end], tail, True)
            for start, end, spelling, tail in self.tables.matcher.find(text, plurals=True)
            if not spelling.term.suppressed and inside.isdisjoint((start, end))
        ]

    @functools.cached_property
    def is_bare(self) -> bool:
        """Whether the text's case tells nothing, since all its words have the same. "RAM." alone is an acronym."""
        text = self.plain.text
        words = (word for word in split_atoms(text).keys if len(word) > 2) if text.isupper() else ()
        return text.islower() or sum(is_everyday_word(word, self.language) for word in words) > 1

    @functools.cached_property
    def mentions(self) -> dict[str, collections.Counter[str]]:
        """For each term that surely occurs, how often the plain text has which words for it."""
        found: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
        for each in {each.start: each for each in (*filter(self._is_sure, self.matches), *self.edits)}.values():
            found[each.term.written][fold(each.before)] += 1
        return found

    def is_everyday(self, candidate: Candidate) -> bool:
        """Whether its plain words may be everyday language, as "rust" and "red hat" may."""
        return may_be_everyday(candidate.difference(self.language).words, self.language)

    def is_listed(self, candidate: Candidate) -> bool:
        """Whether it would overwrite another term that the text has beyond doubt, other than by a longer homophone."""
        last = bisect.bisect_left(self.matches, candidate.end, key=lambda match: match.start)
        touched = (each for each in self.matches[max(last - 3, 0) : last] if each.end > candidate.start)
        others = (each for each in touched if each.term != candidate.term and not candidate.holds(each))
        sure = (each for each in others if each.only_recases and self._is_sure(each))
        return any(len(each.before) >= len(candidate.before) or not candidate.likeness.is_homophone for each in sure)

    def _is_sure(self, match: Candidate) -> bool:
        return (match.heard == match.term.written and not match.heard.islower()) or not self.is_everyday(match)


class Comparison:
    """A candidate beside the plain words that differ from its own, which the features below call "the words"."""

    def __init__(self, candidate: Candidate, rivals: Sequence[Candidate], context: Context) -> None:
        self.candidate, self.rivals, self.context, self.language = candidate, rivals, context, context.language
        self.written, self.origin = candidate.spelling.written, candidate.spelling.origin
        self.likeness, self.scores, self.gain = candidate.likeness, candidate.scores, candidate.gain or 0
        self.words, self.wanted, self.shared = candidate.difference(self.language)
        self.said, self.meant = fold("".join(self.words)), fold("".join(self.wanted))
        self.frequencies = [zipf(word, self.language) for word in self.words]
        first = max(context.plain.text.find(self.words[0], candidate.start, candidate.end), candidate.start)
        self.span = slice(first, min(first + len(" ".join(self.words)), candidate.end))
        self.opens = opens_sentence(context.plain.text, first)
        self.has_capital = not context.is_bare and any(map(str.isupper, " ".join(self.words)[self.opens :]))
        self.has_signs = not self.written.replace(" ", "").isalpha()  # digits or symbols
        self.letters_apart = Levenshtein.distance(self.said, self.meant)
        self.term_frequency = zipf(" ".join(self.wanted), self.language)
        is_rare_word = not self.has_capital and 0 < max(self.frequencies) < COMMON
        self.are_look_alikes = is_rare_word and self.term_frequency > 0 and self.said != self.meant
        self.lacks_capital = not (context.is_bare or self.has_capital or self.written.islower())
        self.joins_words = len(self.words) > 1 and self.said in fold(self.written + candidate.ending).split()
        self.is_everyday = context.is_everyday(candidate)
        self.is_phrase = self.joins_words and self.is_everyday
        is_name = self.has_capital or (self.words[0].istitle() and not self.is_everyday)
        self.respells_a_name = is_name and self.likeness.is_homophone and self.written.istitle()
        self.frequency_lead = min(self.frequencies) - self.term_frequency
        self.list_size = math.log10(max(context.tables.size_of_list_with(candidate.term), 10))
        self.stem = len(os.path.commonprefix([self.said, self.meant]))  # noqa: RUF071 (they are no paths)

    def sound_lead(self) -> float:
        """0 if the term sounds no more like any other span here, and else negative."""
        spans = (each.likeness.sound for each in self.rivals if each.spelling.written == self.written)
        return 3 * min(self.likeness.sound - max(spans, default=0), 0)

    def swallows(self) -> bool:
        """Whether fewer of the words sound at least as much like the term."""
        own = self.candidate
        inner = (c for c in self.rivals if c.term == own.term and c.before != own.before and c.before in own.before)
        return any(each.likeness.sound >= self.likeness.sound for each in inner)

    def gain_lead(self, *, listed: bool) -> float:
        """Over the best rival that is on the list, or on none."""
        gains = (_squashed(each.gain) for each in self.rivals if each.is_listed == listed and each.gain is not None)
        return 0 if self.candidate.gain is None else min(_squashed(self.gain) - max(gains, default=-math.inf), 0)

    def name_gain(self) -> float | None:
        """The log-probability of the plain words with a capital, less that without."""
        if (scores := self.scores) is None or scores.recased is None:
            return None
        return (scores.recased - scores.plain) * (1 if self.candidate.before.islower() else -1)

    def other_mentions(self) -> int:
        """The same plain words elsewhere are no further evidence."""
        mentions = self.context.mentions.get(self.candidate.term.written)
        return mentions.total() - mentions[fold(self.candidate.before)] if mentions else 0


FOR, AGAINST, EITHER = 1, -1, 0
Features = dict[str, tuple[int, Callable[[Comparison], float]]]

# Each feature: the only way in which more of it may move the judge, and its value. These are known before any score:
SEEN: Features = {
    "matched": (EITHER, lambda it: it.candidate.matched),
    "only_case": (EITHER, lambda it: it.candidate.only_recases),
    "unmistakable": (FOR, lambda it: it.candidate.only_recases and not it.is_everyday),
    "matched_reading": (FOR, lambda it: it.candidate.is_reading),
    "named_reading": (FOR, lambda it: it.candidate.is_reading and it.has_capital),
    "joins_words": (EITHER, lambda it: it.joins_words),
    "phrase_as_brand": (AGAINST, lambda it: it.is_phrase * it.lacks_capital * (1 + it.term_frequency)),
    "matched_signs": (FOR, lambda it: it.candidate.matched and it.has_signs),
    "part_of_a_name": (EITHER, lambda it: it.origin is Origin.PART),
    "search_gain": (FOR, lambda it: 0 if it.candidate.searched is None else _squashed(it.candidate.searched) + 4),
    "sound": (FOR, lambda it: it.likeness.sound),
    "weakest_sound": (FOR, lambda it: it.likeness.weakest),
    "consonants_apart": (AGAINST, lambda it: math.log1p(it.likeness.consonants_apart)),
    "vowels_apart": (AGAINST, lambda it: math.log1p(it.likeness.vowels_apart)),
    "homophone": (FOR, lambda it: it.likeness.is_homophone),
    "homophone_name": (FOR, lambda it: it.has_capital and it.likeness.is_homophone),
    "lead_over_spans": (FOR, Comparison.sound_lead),
    "swallows": (AGAINST, Comparison.swallows),
    "letters_alike": (EITHER, lambda it: Levenshtein.normalized_similarity(it.said, it.meant)),
    "letters_shared": (FOR, lambda it: math.sqrt(min(length_in_letters(it.meant), 20)) * (it.likeness.sound - 0.5)),
    "irregular_term": (FOR, lambda it: it.likeness.sound * math.log1p(it.letters_apart) * (not it.is_everyday)),
    "term_length": (FOR, lambda it: math.log(min(length_in_letters(it.candidate.spelling.key), 20))),
    "words_longer": (AGAINST, lambda it: max(math.log((len(it.said) + 1) / (len(it.meant) + 1)), 0)),
    "word_count": (EITHER, lambda it: min(len(it.words), 4)),
    "shared_words": (EITHER, lambda it: min(it.shared, 2)),
    "rarest_word": (AGAINST, lambda it: min(it.frequencies)),
    "commonest_word": (AGAINST, lambda it: max(it.frequencies)),
    "unknown_word": (FOR, lambda it: not min(it.frequencies)),
    "dictionary_words": (AGAINST, lambda it: all(is_everyday_word(word, it.language, 0) for word in it.words)),
    "look_alike_words": (AGAINST, lambda it: it.are_look_alikes),
    "long_look_alikes": (AGAINST, lambda it: it.are_look_alikes and len(it.said) >= 8 and it.stem < len(it.said) - 3),
    "everyday_words": (AGAINST, lambda it: it.is_everyday),
    "term_frequency": (EITHER, lambda it: it.term_frequency),
    "confidence": (AGAINST, lambda it: -math.log(0.01 - it.context.plain[it.span].score)),
    "capital": (EITHER, lambda it: it.has_capital),  # that no start of a sentence explains
    "lacks_capital": (AGAINST, lambda it: it.lacks_capital and not it.opens),
    "opens": (EITHER, lambda it: it.opens),
    "bare_text": (EITHER, lambda it: it.context.is_bare),
    "odd_term": (EITHER, lambda it: not (it.written.islower() or it.written.istitle())),  # as "PyTorch" is
    "has_signs": (EITHER, lambda it: it.has_signs),
    "same_stem": (EITHER, lambda it: it.said != it.meant and it.stem >= max(4, len(it.said) - 3, len(it.meant) - 3)),
    "drops_ending": (AGAINST, lambda it: it.stem == len(it.meant) < len(it.said)),
    "adds_ending": (AGAINST, lambda it: is_inflection(it.wanted[-1], it.words[-1], it.language)),
    "inflected": (AGAINST, lambda it: is_inflection(it.words[-1], it.wanted[-1], it.language)),
    "takes_ending": (EITHER, lambda it: bool(it.candidate.ending) and "'" not in fold(it.candidate.ending)),
    "listed_already": (AGAINST, lambda it: it.context.is_listed(it.candidate)),
    "listed_part": (AGAINST, lambda it: bool(it.context.tables.matcher.part_of_a_name(it.said, it.language))),
    "punctuated": (AGAINST, lambda it: any(word[-1] in PUNCTUATION for word in it.candidate.before.split()[:-1])),
    "english": (EITHER, lambda it: it.language == "en"),
    "list_size": (AGAINST, lambda it: it.list_size),
}
# These need the model's scores, or the whole recording:
SCORED: Features = {
    "unlisted": (EITHER, lambda it: not it.candidate.is_listed),
    "has_gain": (EITHER, lambda it: it.candidate.gain is not None),
    "gain": (FOR, lambda it: _squashed(it.gain)),
    "gain_a_letter": (FOR, lambda it: _squashed(8 * it.gain / (length_in_letters(it.meant) or 1))),
    "gain_a_change": (FOR, lambda it: _squashed(2 * it.gain / (1 + it.letters_apart))),
    "gain_far": (FOR, lambda it: min(max(it.gain, -30), 10) / 10),
    "gain_lead": (FOR, lambda it: it.gain_lead(listed=True)),
    "gain_over_unlisted": (FOR, lambda it: it.gain_lead(listed=False)),
    "plain_score": (AGAINST, lambda it: _squashed(it.scores.plain if it.scores else it.context.plain[it.span].total)),
    "gain_and_plain": (FOR, lambda it: _squashed(it.gain + it.scores.plain) if it.scores and it.gain else 0),
    "gain_for_rarity": (FOR, lambda it: it.gain and _squashed(it.gain + 1.5 * it.frequency_lead)),
    "gain_of_a_phrase": (FOR, lambda it: it.is_phrase * it.written.islower() * _squashed(it.gain)),
    "has_name_gain": (EITHER, lambda it: it.name_gain() is not None),
    "name_gain": (FOR, lambda it: _squashed(max(it.name_gain() or 0, -10))),
    "respells_a_name": (FOR, lambda it: it.respells_a_name * max(2.5 - it.list_size, 0)),  # in a short list
    "mentions": (FOR, lambda it: math.log1p(min(it.other_mentions(), 3))),
    "other_terms": (FOR, lambda it: math.log1p(min(len(it.context.mentions) - bool(it.other_mentions()), 20))),
}
FEATURES = SEEN | SCORED


def evidence(
    candidates: Sequence[Candidate], rivals: Sequence[Sequence[int]], context: Context, features: Features
) -> np.ndarray:
    """float32[N, F] for N candidates, each with the places of its rivals, and F features."""
    each = (
        Comparison(own, [candidates[p] for p in places], context)
        for own, places in zip(candidates, rivals, strict=True)
    )
    table = np.array([[value(it) for _, value in features.values()] for it in each], np.float32)
    return table.reshape(len(candidates), len(features))


def _squashed(log_probability: float) -> float:
    """Near 0 every step counts, and far from it only the order of magnitude."""
    return math.asinh(min(max(log_probability, -60), 20) / 3)

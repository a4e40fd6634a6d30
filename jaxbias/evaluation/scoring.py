"""Error rates on listed and other words (B-WER and U-WER; Le et al., 2021), and how each term fared."""

import collections
import dataclasses
import itertools
import math
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import regex
from rapidfuzz.distance import Levenshtein

from jaxbias.errors import InputError
from jaxbias.evaluation.normalising import LETTER, TypedWord, as_typed, has_both_cases, lower, normalise
from jaxbias.vocabulary.term import Term

Words = tuple[str, ...]


@dataclasses.dataclass
class TermScore:
    """How one term fared.

    Attributes:
        spoken: how often the references have it.
        hits: how many of those the transcripts have in the same place.
        exact: how many of the hits are in the term's written form, with its capitals and signs.
        false_alarms: how often the transcripts have it where the references do not, or give its capitals to a word
            that the references have in lower case.
        instead: what the transcripts have where it was missed, with counts. "" is nothing at all.
    """

    spoken: int = 0
    hits: int = 0
    exact: int = 0
    false_alarms: int = 0
    instead: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)


@dataclasses.dataclass(frozen=True)
class Score:
    """Counts over a set of transcripts. The rates are percentages, and NaN where there is nothing to divide by.

    Attributes:
        words: how many the references have.
        errors: substitutions, deletions and insertions.
        listed_words: how many of `words` are part of a term.
        listed_errors: how many of `errors` fall on a listed word, or insert one.
        terms: by written form, each term that was spoken or written.
    """

    words: int
    errors: int
    listed_words: int
    listed_errors: int
    terms: dict[str, TermScore]

    @property
    def wer(self) -> float:
        return _percent(self.errors, self.words)

    @property
    def u_wer(self) -> float:
        return _percent(self.errors - self.listed_errors, self.words - self.listed_words)

    @property
    def b_wer(self) -> float:
        return _percent(self.listed_errors, self.listed_words)

    @property
    def precision(self) -> float:
        return _percent(self._total("hits"), self._total("hits") + self._total("false_alarms"))

    @property
    def recall(self) -> float:
        return _percent(self._total("hits"), self._total("spoken"))

    @property
    def f(self) -> float:
        return _percent(2 * self._total("hits"), sum(map(self._total, ("spoken", "hits", "false_alarms"))))

    @property
    def exact_recall(self) -> float:
        return _percent(self._total("exact"), self._total("spoken"))

    def _total(self, count: str) -> int:
        return sum(getattr(term, count) for term in self.terms.values())


def score(
    references: Iterable[str],
    hypotheses: Iterable[str],
    terms: Iterable[str | Term],
    *,
    row_terms: Iterable[Iterable[str | Term]] | None = None,
    numbers: bool = False,
) -> Score:
    """Scores each hypothesis against its reference.

    If at least half of the references have both capitals and small letters, their case is believed: "rust" in them is
    the ordinary word and not the term "Rust".

    Args:
        references: what was said, one text a row.
        hypotheses: what was written, one text a row.
        terms: the list for all rows. Suppressed terms count as other words.
        row_terms: each row's own terms, on top of `terms`.
        numbers: compare English numbers and amounts by value, whether in words or digits.
    """
    references, hypotheses = list(references), list(hypotheses)
    own_terms = [()] * len(references) if row_terms is None else list(row_terms)
    for name, rows in (("hypotheses", hypotheses), ("lists of row terms", own_terms)):
        if len(rows) != len(references):
            raise InputError(f"there are {len(references)} references and {len(rows)} {name}; give one for each")
    common = _index(terms, numbers)
    tally = _Tally(numbers, cased=2 * sum(map(has_both_cases, references)) >= sum(map(bool, references)))
    for reference, hypothesis, own in zip(references, hypotheses, own_terms, strict=True):
        tally.add(reference, hypothesis, [_index(own, numbers), common])
    return Score(tally.words, tally.errors, tally.listed_words, tally.listed_errors, dict(tally.terms))


def spoiled_words(reference: str, plain: str, biased: str, *, numbers: bool = False) -> int:
    """How many words of `reference` are right in the `plain` text, and wrong in the `biased` one."""
    if plain == biased:
        return 0
    said, *texts = (normalise(text, numbers=numbers) for text in (reference, plain, biased))
    before, after = (
        collections.Counter(
            said[i] for i, j in _align(said, words) if i is not None and j is not None and said[i] == words[j]
        )
        for words in texts
    )
    return (before - after).total()


_Index = dict[str, list[tuple[Words, Term]]]  # terms and their words, by first word


class _Mention(NamedTuple):
    """A term at the words [start, end) of a text."""

    start: int
    end: int
    written: str


class _Tally:
    """The counts of a Score, as they grow row by row."""

    def __init__(self, numbers: bool, cased: bool) -> None:
        self.numbers, self.cased = numbers, cased
        self.words = self.errors = self.listed_words = self.listed_errors = 0
        self.terms: dict[str, TermScore] = collections.defaultdict(TermScore)

    def add(self, reference: str, hypothesis: str, indexes: Sequence[_Index]) -> None:
        said, written = (normalise(text, numbers=self.numbers) for text in (reference, hypothesis))
        typed = lower(f"{reference} {hypothesis}")
        spoken, claimed = (_mentions(words, indexes, typed) for words in (said, written))
        pairs = _align(said, written)
        if self.cased and spoken and (ordinary := _in_lower_case(spoken, as_typed(said, reference))):
            # Where the ordinary word was said and written, only the term's capitals make it a false alarm.
            opposite = dict(pairs)
            harmless = {(opposite[mention.start], mention.written) for mention in ordinary}
            recased = _with_own_capitals(claimed, as_typed(written, hypothesis)) if has_both_cases(hypothesis) else ()
            spoken = [mention for mention in spoken if mention not in ordinary]
            claimed = [each for each in claimed if each in recased or (each.start, each.written) not in harmless]

        listed_said, listed_written = (_covered(mentions) for mentions in (spoken, claimed))
        wrong = [(i, j) for i, j in pairs if i is None or j is None or said[i] != written[j]]
        self.words += len(said)
        self.errors += len(wrong)
        self.listed_words += len(listed_said)
        self.listed_errors += sum(j in listed_written if i is None else i in listed_said for i, j in wrong)

        column = {i: n for n, (i, _) in enumerate(pairs)}
        unclaimed, hits = set(claimed), collections.Counter[str]()
        for start, end, term in spoken:
            self.terms[term].spoken += 1
            first, last = column[start], column[end - 1] + 1
            places = [j for _, j in pairs[first:last] if j is not None]
            if tuple(written[j] for j in places) == said[start:end]:
                hits[term] += 1
                unclaimed.discard(_Mention(places[0], places[-1] + 1, term))
                continue
            while first and pairs[first - 1][0] is None:  # a term heard as several words has insertions beside it
                first -= 1
            while last < len(pairs) and pairs[last][0] is None:
                last += 1
            self.terms[term].instead[" ".join(written[j] for _, j in pairs[first:last] if j is not None)] += 1
        for term, count in hits.items():
            self.terms[term].hits += count
            self.terms[term].exact += min(count, _count_exact(term, hypothesis))
        for mention in sorted(unclaimed):
            self.terms[mention.written].false_alarms += 1


def _index(terms: Iterable[str | Term], numbers: bool) -> _Index:
    index: _Index = {}
    for entry in terms:
        term = entry if isinstance(entry, Term) else Term(entry)
        if words := normalise(term.written, numbers=numbers):
            index.setdefault(words[0], []).append((words, term))
    return index


def _mentions(words: Words, indexes: Sequence[_Index], typed: str) -> list[_Mention]:
    """The terms among `words`, leftmost and longest first. Of equal terms, the earlier index's counts.

    A term that ends in an apostrophe (ol') is not the bare word, so it counts only if the row has it as `typed`.
    """
    mentions, start = [], 0
    while start < len(words):
        found = [
            (len(form), term)
            for index in indexes
            for form, term in index.get(words[start], ())
            if words[start : start + len(form)] == form
            and (not lower(term.written).endswith("'") or lower(term.written) in typed)
        ]
        length, term = max(found, key=lambda match: match[0], default=(1, None))
        if term and not term.suppressed:
            mentions.append(_Mention(start, start + length, term.written))
        start += length
    return mentions


def _in_lower_case(mentions: Iterable[_Mention], words: Sequence[TypedWord]) -> set[_Mention]:
    """Those that are typed in lower case although their term has capitals."""
    return {
        mention
        for mention in mentions
        if mention.written != mention.written.lower()
        and "".join(word.text for word in words[mention.start : mention.end]).islower()
    }


def _with_own_capitals(mentions: Iterable[_Mention], words: Sequence[TypedWord]) -> set[_Mention]:
    return {each for each in mentions if any(word.has_own_capital for word in words[each.start : each.end])}


def _covered(mentions: Iterable[_Mention]) -> set[int]:
    return {place for mention in mentions for place in range(mention.start, mention.end)}


def _align(said: Words, written: Words) -> list[tuple[int | None, int | None]]:
    """The places of the words that correspond, in order. A deleted or inserted word stands opposite None."""
    return [
        pair
        for run in Levenshtein.opcodes(said, written)
        for pair in itertools.zip_longest(range(run.src_start, run.src_end), range(run.dest_start, run.dest_end))
    ]


def _count_exact(written: str, text: str) -> int:
    """How often `text` has the form `written`. A form with no capitals leaves case to the model, so any will do."""
    written, text = (unicodedata.normalize("NFC", each).replace("’", "'") for each in (written, text))
    if written == written.lower():
        text = text.lower()
    whole = (match.span() for match in regex.finditer(regex.escape(written), text))
    return sum(not _INSIDE_WORD.match(text, start) and not _INSIDE_WORD.match(text, end) for start, end in whole)


_INSIDE_WORD = regex.compile(rf"(?<={LETTER}){LETTER}", regex.V1)


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else math.nan

"""Terms that the model heard, and spelled so differently that no search would find them: "Zorelto" for Xarelto."""

import dataclasses
import math
from collections.abc import Iterator, Sequence

import numpy as np

from jaxbias.transcript.guard.alignment import Side
from jaxbias.transcript.guard.candidates import Candidate
from jaxbias.transcript.guard.evidence import Context
from jaxbias.transcript.guard.written import in_the_case_of
from jaxbias.transcript.timed import TimedText
from jaxbias.vocabulary.folding import POSSESSIVE, fold
from jaxbias.vocabulary.frequency import COMMON, GRAMMATICAL, KNOWN, WELL_KNOWN, zipf
from jaxbias.vocabulary.matcher import Matcher, split_words
from jaxbias.vocabulary.sentences import opens_sentence
from jaxbias.vocabulary.sounds import likenesses, neighbours, pronounce
from jaxbias.vocabulary.spellings import Origin, Spelling
from jaxbias.vocabulary.term import Term

_UNSURE = math.log(0.9)  # a common word that the model is surer of, and that has no capital of its own, is left alone
_MOST_WORDS, _MOST_LETTERS_A_WORD = 4, 2  # beyond those words, only short ones are added, as in "A T and T"
_MOST_SHORT_WORDS = 7
_SIZES, _LEAST_SIMILARITIES = (100, 2_000, 20_000), (0.55, 0.66, 0.74)  # a long list has a term near anything
_TERMS_A_SPAN, _UNLISTED_A_SPAN = 2, 2
_FURTHER = 0.1  # of similarity: the leeway for a rare word's terms, and for the unlisted words beside a term


def sound_alikes(context: Context) -> Iterator[Candidate]:
    """A candidate for each term that sounds like a span with a doubtful word. No span cuts into a match."""
    plain, language, whole = context.plain, context.language, context.tables.matcher
    side = Side(plain, split_words(plain.text, language))
    words = [plain.text[start:end] for start, end in zip(side.starts, side.ends, strict=True)]
    suspects = [_is_suspect(word, start, plain, language) for word, start in zip(words, side.starts, strict=True)]
    if not any(suspects):
        return
    owners = {place: match for match in context.matches for place in side.places(match.start, match.end)}
    spans = [span for span in _spans(words, suspects) if _spares(span, owners)]
    each = pronounce(words, language)
    sounds = ["".join(each[span.start : span.stop]) for span in spans]
    for matcher, size in context.tables.parts:
        least = round(float(np.interp(math.log(max(size, 1)), np.log(_SIZES), _LEAST_SIMILARITIES)), 2)
        for span, spellings in zip(spans, matcher.sounding_like(sounds, language, least, _TERMS_A_SPAN), strict=True):
            if len(span) == 1 and zipf(word := words[span[0]].removesuffix(POSSESSIVE), language) < WELL_KNOWN:
                spellings += _further_off(word, matcher, language, least)
            for spelling in spellings:
                if spelling is (whole.spellings.get(spelling.key) or whole.part_of_a_name(spelling.key, language)):
                    heard = in_the_case_of(plain.text[side.span(span)], spelling.form)
                    yield Candidate.at(plain, side.span(span), spelling, heard)


def unlisted_words(term: Candidate, context: Context) -> list[Candidate]:
    """The dictionary's words that the model may have misspelt where it seems to have misspelt `term`.

    The term's homophones are left out, since the audio cannot tell against the term by them.
    """
    language, (words, wanted, _) = context.language, term.difference(context.language)
    start = context.plain.text.find(said := " ".join(words), term.start, term.end)
    if start < 0 or zipf(said, language) >= KNOWN:
        return []
    near = [word for word, sound in neighbours("".join(words), language) if sound >= term.likeness.weakest - _FURTHER]
    to_term = zip(near, likenesses(near, [" ".join(wanted)] * len(near), language), strict=True)
    near = [word for word, like in to_term if not (like.is_homophone or fold(word) in context.tables.matcher.spellings)]
    spellings = (Spelling(fold(word), word, Term(word), Origin.UNLISTED) for word in near[:_UNLISTED_A_SPAN])
    span = slice(start, start + len(said))
    return [Candidate.at(context.plain, span, each, in_the_case_of(said, each.form)) for each in spellings]


def compared(candidates: Sequence[Candidate], language: str) -> list[Candidate]:
    """Each with the likeness of its plain words, without their ending, and its term."""
    stems = [each.before[: len(each.before) - len(each.ending)] for each in candidates]
    forms = [c.term.written if c.spelling.origin is Origin.AUTOMATIC else c.spelling.form for c in candidates]
    pairs = zip(candidates, likenesses(stems, forms, language), strict=True)
    return [dataclasses.replace(candidate, likeness=likeness) for candidate, likeness in pairs]


def _further_off(word: str, matcher: Matcher, language: str, least: float) -> list[Spelling]:
    """A rare word may be a name whose sound is hard to guess, so it is compared more loosely, and by its letters."""
    [alike] = matcher.sounding_like(pronounce([word], language), language, least - _FURTHER, _TERMS_A_SPAN)
    alike = [each for each in alike if " " not in each.key]
    return alike + matcher.parts_spelt_like(word, language, least + _FURTHER, _TERMS_A_SPAN)


def _is_suspect(word: str, start: int, plain: TimedText, language: str) -> bool:
    if len(word) == 1 and word.lower() != word.upper():
        return word.isupper() and zipf(word, language) < GRAMMATICAL
    if not word.isalpha() or zipf(word, language) < COMMON or plain[start : start + len(word)].score < _UNSURE:
        return True
    return word[0].isupper() and not plain.text.isupper() and not opens_sentence(plain.text, start)


def _spans(words: Sequence[str], suspects: Sequence[bool]) -> Iterator[range]:
    for first in range(len(words)):
        long, suspected = 0, False
        for last in range(first, min(first + _MOST_SHORT_WORDS, len(words))):
            long += len(words[last]) > _MOST_LETTERS_A_WORD
            suspected |= suspects[last]
            if last - first >= _MOST_WORDS and long > _MOST_WORDS - 2:
                break
            if suspected:
                yield range(first, last + 1)


def _spares(span: range, owners: dict[int, Candidate]) -> bool:
    """Whether each listed term that `span` touches lies within it, and is not all of it."""
    first, last = owners.get(span[0]), owners.get(span[-1])
    if first is not None and (first is last or first is owners.get(span.start - 1)):
        return False
    return last is None or last is not owners.get(span.stop)

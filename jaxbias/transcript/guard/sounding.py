"""Terms that the model heard, and spelled so differently that no search would find them: "Zorelto" for Xarelto."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from jaxbias.tables import VocabTables
from jaxbias.transcript.guard.alignment import Side
from jaxbias.transcript.guard.candidates import Candidate
from jaxbias.transcript.guard.written import in_the_case_of
from jaxbias.transcript.timed import TimedText
from jaxbias.vocabulary.frequency import zipf
from jaxbias.vocabulary.matcher import split_words
from jaxbias.vocabulary.sentences import opens_sentence
from jaxbias.vocabulary.sounds import pronounce, similarity, sounds_of_all
from jaxbias.vocabulary.spellings import Origin

_RARE, _UNSURE = 4.0, math.log(0.9)  # a word that is neither, and has no capital of its own, is left alone
_MOST_WORDS, _MOST_LETTERS_A_WORD = 4, 2  # beyond those words, only short ones are added, as in "A T and T"
_MOST_SHORT_WORDS = 7
_SIZES, _LEAST_SIMILARITIES = (100, 2_000, 20_000), (0.55, 0.66, 0.74)  # a long list has a term near anything
_TERMS_A_SPAN = 2


def sound_alikes(
    plain: TimedText, matches: Sequence[Candidate], tables: VocabTables, language: str
) -> Iterator[Candidate]:
    """A candidate for each term that sounds like a span with a doubtful word. No span cuts into one of `matches`."""
    side, text = Side(plain, split_words(plain.text, language)), plain.text
    words = [text[start:end] for start, end in zip(side.starts, side.ends, strict=True)]
    suspects = [_is_suspect(word, start, plain, language) for word, start in zip(words, side.starts, strict=True)]
    if not any(suspects):
        return
    owners = {place: match for match in matches for place in side.places(match.start, match.end)}
    spans = [span for span in _spans(words, suspects) if _spares(span, owners)]
    each = pronounce(words, language)
    sounds = ["".join(each[span.start : span.stop]) for span in spans]
    for matcher, size in tables.parts:
        least = round(float(np.interp(math.log(max(size, 1)), np.log(_SIZES), _LEAST_SIMILARITIES)), 2)
        for span, spellings in zip(spans, matcher.sounding_like(sounds, language, least, _TERMS_A_SPAN), strict=True):
            for spelling in spellings:
                if tables.matcher.spellings.get(spelling.key) is spelling:
                    start, end = side.starts[span[0]], side.ends[span[-1]]
                    yield Candidate.at(plain, start, end, spelling, in_the_case_of(text[start:end], spelling.form))


def compare(candidates: Sequence[Candidate], language: str) -> None:
    """Fills in how alike each candidate's plain words, without their ending, and its term sound."""
    stems = [each.before[: len(each.before) - len(each.ending)].split() for each in candidates]
    forms = [
        each.term.written if each.spelling.origin is Origin.AUTOMATIC else each.spelling.form for each in candidates
    ]
    words = list({word for split in (*stems, *map(str.split, forms)) for word in split})
    said = dict(zip(words, pronounce(words, language), strict=True))
    for candidate, stem, form, ways in zip(candidates, stems, forms, sounds_of_all(forms, language), strict=True):
        sound = "".join(map(said.__getitem__, stem))
        if not (sound and ways):  # in a script that has no sounds, letters stand in for them
            candidate.sound = candidate.weakest = Levenshtein.normalized_similarity("".join(stem).lower(), form.lower())
            continue
        candidate.sound = candidate.weakest = max(similarity(sound, way) for way in ways)
        if " " in form and candidate.sound < 1:
            candidate.weakest = _weakest([said[word] for word in form.split()], sound)


def _weakest(words: list[str], sound: str) -> float:
    """The least similarity of one of a phrase's `words` with the part of `sound` that lines up with it."""
    whole, scores, done, taken = "".join(words), [], 0, 0
    blocks = Levenshtein.opcodes(whole, sound)
    for word in filter(None, words):
        done += len(word)
        block = next(block for block in blocks if block.src_end >= done)
        reached = len(sound) if done == len(whole) else min(block.dest_start + done - block.src_start, block.dest_end)
        scores.append(similarity(word, sound[taken:reached]) if reached > taken else 0.0)
        taken = reached
    return min(scores, default=0.0)


def _is_suspect(word: str, start: int, plain: TimedText, language: str) -> bool:
    if len(word) == 1 and word.lower() != word.upper():
        return word.isupper() and zipf(word, language) < 6.5
    if not word.isalpha() or zipf(word, language) < _RARE or plain[start : start + len(word)].score < _UNSURE:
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

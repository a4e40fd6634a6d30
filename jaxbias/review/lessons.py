"""What a corrected transcript says about terms."""

import itertools
from collections.abc import Container, Iterator, Sequence
from typing import Literal, NamedTuple

from jaxbias.review.applying import Correction
from jaxbias.transcript import Edit, Transcript
from jaxbias.transcript.passages import Passage, ends_sentence, pieces, split_marks
from jaxbias.vocabulary.documents.lexicon import Lexicon
from jaxbias.vocabulary.folding import POSSESSIVE, fold
from jaxbias.vocabulary.frequency import COMMON, KNOWN, VERY_COMMON, WELL_KNOWN, zipf
from jaxbias.vocabulary.lists.entries import tidy
from jaxbias.vocabulary.term import Term

_TERM_WORDS = 4
_EVERYDAY = 4.3  # the Zipf frequency from which two words are mistaken for each other in any talk


class Lesson(NamedTuple):
    """What a decision says about `term`, where the model wrote `heard`.

    Attributes:
        verdict: the term is "right" or "wrong" for those words. It is only "named" if they cannot be its reading.
            An edit that was accepted is "kept": the list made it unaided.
    """

    term: str
    heard: str
    verdict: Literal["right", "named", "wrong", "kept"]
    language: str


class Teacher:
    """Draws the lessons from the corrections of `transcript`, for a list that has `terms`."""

    def __init__(self, transcript: Transcript, terms: Sequence[Term]) -> None:
        self._language, now = transcript.language or "en", pieces(transcript)
        self._openings = {piece.start for before, piece in itertools.pairwise(now) if ends_sentence([before], piece)}
        self._openings |= {piece.start for piece in now[:1]}
        self._listed = {fold(term.written): term.written for term in terms}

    def lessons(self, correction: Correction) -> Iterator[Lesson]:
        """A correction of ordinary words, such as "their" to "there", teaches nothing."""
        said = fold("".join(piece.text for piece in correction.new))
        for piece in correction.old:
            for change in (*piece.edits, *piece.suggestions):
                if change.term and correction.decision.kind == "accept":
                    is_edit = change in piece.edits
                    yield Lesson(change.term, _bare(change.before), "kept" if is_edit else "right", self._language)
                elif change.term and _is_refused(correction, change, said):
                    yield Lesson(change.term, _bare(change.before), "wrong", self._language)
        yield from filter(None, map(self._typed, _retyped_runs(correction, self._listed)))

    def _typed(self, run: Sequence[Passage]) -> Lesson | None:
        lexicon, opens = Lexicon(self._language), run[0].start in self._openings
        written = _written("".join(piece.text for piece in run))
        heard = _bare("".join(piece.plain for piece in run))
        (first, _, rest), (heard_first, _, heard_rest) = written.partition(" "), heard.partition(" ")
        if rest and opens and fold(written) not in self._listed and _only_opens(first, heard_first, lexicon):
            written, heard, opens = rest, heard_rest if first == heard_first else "", False
        if fold(written) in self._listed:
            written = self._listed[fold(written)]
        elif not _is_term(written, lexicon, opens=opens):
            return None
        elif (core := _without_ordinary_ends(written, self._language)) != written:
            written, heard = core, ""  # there is no telling which of the model's words were the term
        return Lesson(written, heard, "right" if _is_reading(heard, written, lexicon) else "named", self._language)


def _only_opens(word: str, heard: str, lexicon: Lexicon) -> bool:
    """Whether a sentence's first word is no part of the name after it, as in "Ask Siobhan" but not "Mark Ruiz"."""
    is_everyday = word.istitle() and lexicon.is_common(word) and lexicon.zipf(word) >= COMMON
    return is_everyday and (word == heard or lexicon.is_function_word(word)) and not lexicon.is_name(word)


def _is_refused(correction: Correction, change: Edit, said: str) -> bool:
    """An edit that was typed over is refused unless its term still stands, as when only a comma was added."""
    return correction.decision.kind == "reject" or fold(_bare(change.after)) not in said


def _retyped_runs(correction: Correction, listed: Container[str]) -> Sequence[Sequence[Passage]]:
    """A listed term or a few capitalised words are one name, even if only one changed. Other changes stand alone."""
    changed = [piece for piece in correction.new if piece not in correction.old and piece.edits and piece.words]
    same = {_bare(piece.text) for piece in correction.old}  # only its marks were changed
    changed = [piece for piece in changed if _bare(piece.text) not in {*same, _bare(piece.plain)}]
    if correction.decision.kind != "retype" or not changed:
        return []
    words = _written(correction.decision.text).split()
    is_name = len(words) <= _TERM_WORDS and all(word[0].isupper() and word[-1] not in ",;:?!" for word in words)
    if is_name or fold(" ".join(words)) in listed:
        return [correction.new]
    return [[piece] for piece in changed]


def _is_term(written: str, lexicon: Lexicon, *, opens: bool) -> bool:
    """A few words with a rare one among them, or a capital that neither grammar nor a sentence's start explains."""

    def stands_out(place: int, word: str) -> bool:
        is_explained = lexicon.is_capital_noun(word) or (opens and not place and lexicon.is_common(word))
        has_capital = word != word.lower() and not (word.istitle() and is_explained)
        is_rare = word.isalpha() and lexicon.zipf(word) < (KNOWN if lexicon.is_common(word) else WELL_KNOWN)
        return is_rare or (has_capital and zipf(written, lexicon.language) < VERY_COMMON)

    words = written.split()
    return len(words) <= _TERM_WORDS and any(itertools.starmap(stands_out, enumerate(words)))


def _is_reading(heard: str, written: str, lexicon: Lexicon) -> bool:
    """A reading is rewritten everywhere, so it is not very common, nor a slip like Sunday for Monday.

    Nor is it one word of the dictionary for another, like "hypertension" for "hypotension".
    """
    frequency = zipf(heard, lexicon.language)
    is_slip = min(frequency, zipf(written, lexicon.language)) >= _EVERYDAY and fold(heard) != fold(written)
    is_slip |= written.islower() and lexicon.is_common(written) and lexicon.is_common(heard)
    return len(heard.split()) <= 2 * _TERM_WORDS and frequency < VERY_COMMON and not is_slip


def _without_ordinary_ends(written: str, language: str) -> str:
    words = written.split()
    kept = [place for place, word in enumerate(words) if not (word.islower() and zipf(word, language) >= VERY_COMMON)]
    return " ".join(words[kept[0] : kept[-1] + 1]) if kept else written


def _written(typed: str) -> str:
    """`typed` without the sentence's marks and a possessive. The signs of C++, U.S. and .NET stay."""
    text = tidy(typed).lstrip("\"'“„«¿¡").rstrip(",!?;:…—\"'”» 。、，！？")
    text = text if "." in text[1:-1] and text[-3:-2] == "." else text.rstrip(".\"'”»")
    text = text[1:-1] if text.startswith("(") and text.endswith(")") else text
    return text.removesuffix(POSSESSIVE)


def _bare(text: str) -> str:
    return split_marks(tidy(text))[1].removesuffix(POSSESSIVE)

"""What a corrected transcript says about terms."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from jaxbias.review.applying import Correction, corrections
from jaxbias.transcript import Edit, Transcript
from jaxbias.transcript.passages import Passage, ends_sentence, pieces
from jaxbias.vocabulary.documents.lexicon import Lexicon
from jaxbias.vocabulary.folding import POSSESSIVE, fold
from jaxbias.vocabulary.frequency import zipf
from jaxbias.vocabulary.lists.entries import tidy
from jaxbias.vocabulary.spellings import Origin, Spelling
from jaxbias.writers.cleaning import split_marks

_TERM_WORDS = 4
_RARE, _EVERYDAY, _COMMON = 3.5, 4.3, 5.5  # Zipf frequencies: "kazoo" is rare, and "their" and "in the" are common


class Lesson(NamedTuple):
    """`term` was right or wrong where the model wrote `heard`. If that is empty, it is just a term."""

    term: str
    heard: str
    verdict: Literal["right", "wrong", "kept"]  # an edit that was accepted is "kept": the list made it unaided


def lessons(transcript: Transcript, listed: Mapping[str, Spelling]) -> Iterator[Lesson]:
    """A correction of ordinary words, such as "their" to "there", teaches nothing."""
    language, now = transcript.language or "en", pieces(transcript)
    openings = {piece.start for before, piece in itertools.pairwise(now) if ends_sentence([before], piece)}
    openings |= {piece.start for piece in now[:1]}
    for correction in corrections(transcript):
        said = fold("".join(piece.text for piece in correction.new))
        for piece in correction.old:
            for change in (*piece.edits, *piece.suggestions):
                if change.term and correction.decision.kind == "accept":
                    yield Lesson(change.term, _bare(change.before), "kept" if change in piece.edits else "right")
                elif change.term and _is_refused(correction, change, said):
                    yield Lesson(change.term, _bare(change.before), "wrong")
        for run in _retyped_runs(correction):
            typed, heard = "".join(piece.text for piece in run), _bare("".join(piece.plain for piece in run))
            known = listed.get(fold(written := _written(typed)))
            if known and known.origin is Origin.WRITTEN:
                written = known.term.written
            elif not _is_term(written, Lexicon(language), opens=run[0].start in openings):
                continue
            elif (core := _without_ordinary_ends(written, language)) != written:
                written, heard = core, ""  # there is no telling which of the model's words were the term
            yield Lesson(written, heard if _is_reading(heard, written, language) else "", "right")


def _is_refused(correction: Correction, change: Edit, said: str) -> bool:
    """An edit that was typed over is refused unless its term still stands, as when only a comma was added."""
    return correction.decision.kind == "reject" or fold(_bare(change.after)) not in said


def _retyped_runs(correction: Correction) -> Sequence[Sequence[Passage]]:
    """A few capitalised words are one name, even if only one of them changed. Otherwise each change stands alone."""
    changed = [piece for piece in correction.new if piece not in correction.old and piece.edits and piece.words]
    same = {_bare(piece.text) for piece in correction.old}  # only its marks were changed
    changed = [piece for piece in changed if _bare(piece.text) not in {*same, _bare(piece.plain)}]
    if correction.decision.kind != "retype" or not changed:
        return []
    words = _written(correction.decision.text).split()
    if len(words) <= _TERM_WORDS and all(word[0].isupper() and word[-1] not in ",;:?!" for word in words):
        return [correction.new]
    return [[piece] for piece in changed]


def _is_term(written: str, lexicon: Lexicon, *, opens: bool) -> bool:
    """A few words with a rare one among them, or a capital that neither grammar nor a sentence's start explains."""

    def stands_out(place: int, word: str) -> bool:
        is_explained = lexicon.is_capital_noun(word) or (opens and not place and lexicon.is_common(word))
        has_capital = word != word.lower() and not (word.istitle() and is_explained)
        return (has_capital and zipf(written, lexicon.language) < _COMMON) or (
            word.isalpha() and lexicon.zipf(word) < _RARE
        )

    words = written.split()
    return len(words) <= _TERM_WORDS and any(itertools.starmap(stands_out, enumerate(words)))


def _is_reading(heard: str, written: str, language: str) -> bool:
    """A reading is rewritten everywhere, so it is neither very common nor, like Sunday for Monday, an everyday slip."""
    frequency = zipf(heard, language)
    is_slip = min(frequency, zipf(written, language)) >= _EVERYDAY
    return len(heard.split()) <= 2 * _TERM_WORDS and frequency < _COMMON and not is_slip


def _without_ordinary_ends(written: str, language: str) -> str:
    words = written.split()
    kept = [place for place, word in enumerate(words) if not (word.islower() and zipf(word, language) >= _COMMON)]
    return " ".join(words[kept[0] : kept[-1] + 1]) if kept else written


def _written(typed: str) -> str:
    """`typed` without the sentence's marks and a possessive. The signs of C++, U.S. and .NET stay."""
    text = tidy(typed).lstrip("\"'“„«¿¡").rstrip(",!?;:…—\"'”» 。、，！？")
    text = text if "." in text[1:-1] and text[-3:-2] == "." else text.rstrip(".\"'”»")
    text = text[1:-1] if text.startswith("(") and text.endswith(")") else text
    return text.removesuffix(POSSESSIVE)


def _bare(text: str) -> str:
    return split_marks(tidy(text))[1].removesuffix(POSSESSIVE)

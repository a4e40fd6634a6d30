"""Reads the files that hold references: a job's output for `eval`, and a manifest for `tune`."""

import logging
import os
from collections.abc import Mapping, Sequence
from typing import Any

from jaxbias.errors import InputError, ManifestError
from jaxbias.evaluation.report import Report
from jaxbias.evaluation.scoring import Score, score, spoiled_words
from jaxbias.jobs.inputs.manifest import Row, read_manifest, read_objects, terms_of
from jaxbias.transcript import Transcript
from jaxbias.transcript.records import ReviewLog
from jaxbias.vocabulary.term import Term

logger = logging.getLogger(__name__)


def evaluate(
    path: str | os.PathLike[str],
    terms: Sequence[Term] = (),
    *,
    numbers: bool = False,
    corrected: bool = False,
    encoding: str = "utf-8",
    strict: bool = False,
) -> Report:
    """Scores the rows of an output file against their `text`. Rows' own terms are added to `terms`.

    What a person typed in a review is no merit of the list, so it counts only if `corrected`.
    """
    references, biased, own_terms = [], [], []
    plain: list[Any] = []
    failed = unlabelled = reviewed = 0
    for place, fields in read_objects(path, encoding=encoding):
        try:
            reference, written = _text_of(fields, "text"), _text_of(fields, "pred_text")
            if written is None and "error" not in fields:
                raise ManifestError("it has no 'pred_text'; give the output of `jaxbias transcribe`, not its input")
            failed += written is None
            unlabelled += written is not None and reference is None
            if written is not None and reference is not None:
                references.append(reference)
                reviewed += (own := _before_review(fields)) is not None
                biased.append(written if corrected or own is None else own)
                plain.append(_text_of(fields, "plain_text"))
                own_terms.append(terms_of(fields, place, strict=strict))
        except InputError as error:
            raise ManifestError(f"{place}: {error}") from None
    if not references:
        raise ManifestError(f"{path} has no transcript with a reference; transcribe a manifest whose rows have 'text'")
    for count, cause in (failed, "failed"), (unlabelled, "have no 'text'"):
        if count:
            logger.warning("%d of %d rows %s, and are not scored", count, len(references) + failed + unlabelled, cause)

    def scored(texts: list[Any]) -> Score:
        return score(references, texts, terms, row_terms=own_terms, numbers=numbers)

    counts = len(references), failed + unlabelled, reviewed, corrected
    if None in plain:
        return Report(scored(biased), None, *counts)
    spoiled = (spoiled_words(*texts, numbers=numbers) for texts in zip(references, plain, biased, strict=True))
    return Report(scored(biased), scored(plain), *counts, sum(spoiled))


def read_labelled(path: str | os.PathLike[str], *, encoding: str = "utf-8") -> tuple[list[Row], list[str]]:
    """The rows of a manifest that have a reference, and those references."""
    rows, references, unlabelled = [], [], 0
    for row, (place, fields) in zip(
        read_manifest(path, encoding=encoding), read_objects(path, encoding=encoding), strict=True
    ):
        try:
            reference = _text_of(fields, "text")
        except InputError as error:
            raise ManifestError(f"{place}: {error}") from None
        if reference is None:
            unlabelled += 1
        else:
            rows.append(row)
            references.append(reference)
    if not rows:
        raise ManifestError(f"{path} has no row with a reference; give each a 'text' with what is said")
    if unlabelled:
        logger.warning("%d of %d rows have no 'text', and are left out", unlabelled, unlabelled + len(rows))
    return rows, references


def _before_review(fields: Mapping[str, Any]) -> str | None:
    """The text that the list made, if a person has corrected it since."""
    try:
        return Transcript.from_row(fields).unreviewed().text if ReviewLog.from_row(fields.get("review")) else None
    except (KeyError, TypeError):
        raise ManifestError("its review cannot be undone, as fields were changed; remove its 'review' too") from None


def _text_of(fields: Mapping[str, Any], name: str) -> str | None:
    """A spreadsheet turns the text "42" into a number, so a number is text again."""
    value = fields.get(name)
    if value is not None and type(value) not in (str, int, float):
        raise ManifestError(f"the {name} is {value!r:.60}; give a string")
    return None if value is None else str(value)

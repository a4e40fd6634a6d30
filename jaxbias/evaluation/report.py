"""How a job's output scores before and after biasing, as text, as JSON and as a sheet of terms."""

import codecs
import csv
import dataclasses
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from jaxbias.evaluation.scoring import Score, TermScore
from jaxbias.io.terminal import printable, width
from jaxbias.writers.escaping import csv_cell

RATES = {
    "wer": "WER",
    "u_wer": "U-WER",
    "b_wer": "B-WER",
    "precision": "Precision",
    "recall": "Recall",
    "f": "F",
    "exact_recall": "Exact recall",
}

_TERM_COLUMNS = ("term", "spoken", "plain_hits", "hits", "exact", "false_alarms", "instead")


def may_be_counts(data: bytes) -> bool:
    """Whether a file is empty, or is headed just as `to_csv` heads it."""
    return data.removeprefix(codecs.BOM_UTF8).splitlines()[:1] in ([], [",".join(_TERM_COLUMNS).encode()])


@dataclasses.dataclass(frozen=True)
class Report:
    """The scores of one output file.

    Attributes:
        biased: of its `pred_text`.
        plain: of its `plain_text`; None unless every row has one, as another tool's do not.
        rows: how many were scored.
        skipped: how many had failed or had no reference.
        reviewed: how many of `rows` a person has corrected.
        corrected: whether those were scored with their corrections.
        spoiled: how many words are right in `plain` and wrong in `biased`.
    """

    biased: Score
    plain: Score | None
    rows: int
    skipped: int
    reviewed: int = 0
    corrected: bool = False
    spoiled: int | None = None

    def terms(self) -> list[dict[str, Any]]:
        """Each term that was spoken or written, those with the most misses and false alarms first."""

        def describe(term: str, fared: TermScore) -> dict[str, Any]:
            plain_hits = self.plain.terms.get(term, TermScore()).hits if self.plain else None
            counts = fared.spoken, plain_hits, fared.hits, fared.exact, fared.false_alarms
            return dict(zip(_TERM_COLUMNS, (term, *counts, dict(fared.instead.most_common())), strict=True))

        terms = [describe(*item) for item in self.biased.terms.items()]
        return sorted(terms, key=lambda term: (term["hits"] - term["spoken"] - term["false_alarms"], term["term"]))

    def to_json(self) -> dict[str, Any]:
        counts = {"words": self.biased.words, "listed_words": self.biased.listed_words, "spoiled": self.spoiled}
        rest = {"rows": self.rows, "skipped": self.skipped, "plain": self.plain and rates(self.plain)}
        review = {"reviewed": self.reviewed, "corrected": self.corrected} if self.reviewed else {}
        return rates(self.biased) | counts | rest | review | {"terms": self.terms()}

    def to_csv(self) -> str:
        """What was written instead is separated by |, like the readings of a list."""
        sheet = io.StringIO()
        writer = csv.DictWriter(sheet, _TERM_COLUMNS)
        writer.writeheader()
        for term in self.terms():
            instead = "|".join(filter(None, term["instead"]))
            writer.writerow(term | {"term": csv_cell(term["term"]), "instead": csv_cell(instead)})
        return sheet.getvalue()

    def to_text(self, top: int) -> str:
        """The rates, and the `top` terms that went wrong most often."""
        scores = {"plain": self.plain, "corrected" if self.reviewed and self.corrected else "biased": self.biased}
        lines = [[name, *(percent(getattr(each, rate)) for rate in RATES)] for name, each in scores.items() if each]
        size = f"rows: {self.rows:,}, words: {self.biased.words:,}, listed words: {self.biased.listed_words:,}"
        size += "" if self.spoiled is None else f", spoiled words: {self.spoiled:,}"
        if self.reviewed and not self.corrected:
            size += f"\nreviewed rows: {self.reviewed:,}, scored as the list left them; --corrected counts the reviews"
        parts = [size, table(["", *RATES.values()], lines)]
        wrong = [term for term in self.terms() if term["hits"] < term["spoken"] or term["false_alarms"]]
        if shown := wrong[:top]:
            lines = [
                [term["term"], term["spoken"], term["hits"], term["false_alarms"], _listed(term["instead"])]
                for term in shown
            ]
            parts.append(table(["Term", "Spoken", "Hits", "False alarms", "Written instead"], lines, left=(0, 4)))
        if len(wrong) > len(shown):
            parts.append(f"{len(wrong) - len(shown):,} more with mistakes: see --top, --csv or --json")
        return "\n\n".join(parts)


def rates(scored: Score) -> dict[str, float | None]:
    """Percentages, with None where there is nothing to divide by: JSON has no NaN."""
    return {name: None if math.isnan(rate := getattr(scored, name)) else round(rate, 4) for name in RATES}


def percent(rate: float) -> str:
    return "-" if math.isnan(rate) else f"{rate:.2f}"


def table(header: Sequence[str], lines: Iterable[Sequence[object]], *, left: Sequence[int] = (0,)) -> str:
    """Columns for a terminal. Those in `left` are flush left, and the others flush right."""
    cells = [[printable(str(cell)) for cell in line] for line in [header, *lines]]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]

    def pad(column: int, cell: str) -> str:
        fill = " " * (widths[column] - width(cell))
        return cell + fill if column in left else fill + cell

    return "\n".join("  ".join(pad(*cell) for cell in enumerate(line)).rstrip() for line in cells)


def _listed(instead: Mapping[str, int]) -> str:
    shown = [f"{text or '(nothing)'}{f' ({count})' * (count > 1)}" for text, count in instead.items()]
    return ", ".join(shown[:4]) + ", ..." * (len(shown) > 4)

"""Finds the strength and beam that give a list its lowest error rate on labelled recordings."""

import dataclasses
import math
import string
from collections.abc import Sequence
from typing import Any, NamedTuple

from tqdm import tqdm

from jaxbias.engine.options import LIST_BEAM, Options
from jaxbias.errors import InputError
from jaxbias.evaluation.report import RATES, percent, rates, table
from jaxbias.evaluation.scoring import Score, score
from jaxbias.evaluation.sweep import Setting, sweep
from jaxbias.jobs.manifest import Row
from jaxbias.jobs.stages import Lists
from jaxbias.models import Model
from jaxbias.tables import VocabTables

FACTORS = (0.5, 0.75, 1.0, 1.25, 1.5, 2.0)  # of the default strength

_COLUMNS = ("wer", "u_wer", "b_wer", "precision", "recall", "f")
_LABELS = string.ascii_lowercase + string.ascii_uppercase
_PLOT_WIDTH, _PLOT_HEIGHT = 60, 14


class Trial(NamedTuple):
    """`is_default` says whether `jaxbias transcribe` does the same with no flags."""

    beam_size: int
    strength: float
    is_default: bool
    score: Score

    @property
    def flags(self) -> str:
        return f"--beam {self.beam_size} --strength {self.strength:g}"


@dataclasses.dataclass(frozen=True)
class Tuning:
    """The scores with no list and with each setting, over the `rows` that could be read."""

    plain: Score
    trials: list[Trial]
    rows: int

    @property
    def best(self) -> Trial:
        """The fewest errors, and then the fewest on listed words. Of equals, the default, the fastest, the gentlest."""
        return min(self.trials, key=lambda t: (t.score.errors, t.score.listed_errors, not t.is_default, t[:2]))

    def to_json(self) -> dict[str, Any]:
        def describe(trial: Trial) -> dict[str, Any]:
            setting = {"beam": trial.beam_size, "strength": trial.strength, "default": trial.is_default}
            return setting | rates(trial.score)

        trials, best = list(map(describe, self.trials)), describe(self.best) | {"flags": self.best.flags}
        return {"rows": self.rows, "plain": rates(self.plain), "trials": trials, "recommended": best}

    def to_text(self) -> str:
        def figures(scored: Score) -> list[str]:
            return [percent(getattr(scored, name)) for name in _COLUMNS]

        best, labels = self.best, _LABELS.ljust(len(self.trials), "+")
        lines, points = [["0", "no list", "", *figures(self.plain), ""]], {"0": self.plain}
        for label, trial in zip(labels, self.trials, strict=False):
            notes = ", ".join(["default"] * trial.is_default + ["best"] * (trial is best))
            lines.append([label, str(trial.beam_size), f"{trial.strength:g}", *figures(trial.score), notes])
            points[label + "*" * (trial is best)] = trial.score
        header = ["", "Beam", "Strength", *(RATES[name] for name in _COLUMNS), ""]
        parts = [table(header, lines, left=(0, len(header) - 1)), _plot(points), self._advice()]
        return "\n\n".join(filter(None, parts))

    def _advice(self) -> str:
        best, lines = self.best, []
        if not self.plain.listed_words:
            lines.append("The references hold no listed term, so this shows only what the list harms.")
        if best.score.errors > self.plain.errors:
            lines.append("Every setting makes more errors than no list; `jaxbias eval` names the terms that misfire.")
        default = next((trial for trial in self.trials if trial.is_default), None)
        if default and default is not best:
            errors = f"{best.score.errors:,} errors against the defaults' {default.score.errors:,}"
            lines.append(f"The best setting makes {errors}, in {self.plain.words:,} words.")
        return "\n".join([*lines, f"Recommended: {best.flags}{' (the defaults)' * best.is_default}"])


def tune(
    rows: Sequence[Row],
    references: Sequence[str],
    model: Model,
    options: Options,
    *,
    beam_sizes: Sequence[int],
    strengths: Sequence[float] | None = None,
    numbers: bool = False,
) -> Tuning:
    """Scores every beam size with every strength; None is FACTORS of the default for each beam size."""
    tables = _typical_tables(rows, Lists(model.tokenizer, options))
    defaults = {size: tables.default_strength(size) for size in beam_sizes}
    most = tables.strengths.most
    settings = [Setting(size, each) for size in beam_sizes for each in strengths or _around(defaults[size], most)]
    swept = sweep(rows, model, options, settings)
    results = list(tqdm(swept, total=len(rows), unit="row", disable=None, leave=False))
    if not results:
        raise InputError("none of the recordings could be read; mend the manifest")

    terms, own_terms = options.tables.terms if options.tables else (), [rows[each.place].terms for each in results]

    def scored(texts: list[str]) -> Score:
        return score([references[each.place] for each in results], texts, terms, row_terms=own_terms, numbers=numbers)

    trials = [
        Trial(
            size,
            round(defaults[size], 2) if strength is None else strength,
            size == LIST_BEAM and strength is None,
            scored([each.biased[column] for each in results]),
        )
        for column, (size, strength) in enumerate(settings)
    ]
    return Tuning(scored([each.plain for each in results]), trials, len(results))


def _typical_tables(rows: Sequence[Row], lists: Lists) -> VocabTables:
    """The list that `--strength` speaks of: the common one, or else a row's own of middling size."""
    if (common := lists.options.tables) and common.terms:
        return common
    listed = sorted((row for row in rows if row.terms), key=lambda row: len(row.terms))
    if not listed or not (own := lists.tables(lists.compile(listed[len(listed) // 2]))):
        raise InputError("there are no usable terms to tune; give --vocab, or rows with 'terms'")
    return own


def _around(default: float, most: float) -> list[float | None]:
    """Strengths around the default, for which None stands."""
    return [None if factor == 1 else round(default * factor, 2) for factor in FACTORS if default * factor <= most]


def _plot(points: dict[str, Score]) -> str:
    """Errors on listed words against errors on the others. Labels that would overlap move to the right."""
    xs, ys = [each.u_wer for each in points.values()], [each.b_wer for each in points.values()]
    if any(map(math.isnan, xs + ys)):
        return ""

    def scaled(values: list[float], steps: int) -> list[int]:
        return [round((value - min(values)) / (max(values) - min(values) or 1) * (steps - 1)) for value in values]

    lines = [""] * (_PLOT_HEIGHT if max(ys) > min(ys) else 1)
    for x, y, label in sorted(zip(scaled(xs, _PLOT_WIDTH), scaled(ys, _PLOT_HEIGHT), points, strict=True)):
        lines[y] = lines[y].ljust(x) + label
    ticks = {0: percent(min(ys)), len(lines) - 1: percent(max(ys))}
    drawn = [f"{ticks.get(y, ''):>6} | {line}".rstrip() for y, line in enumerate(lines)]
    axis = f"{percent(min(xs)):<{_PLOT_WIDTH // 2}}{percent(max(xs)):>{_PLOT_WIDTH // 2}}"
    return "\n".join([" B-WER", *reversed(drawn), f"{'':7}+{'-' * (_PLOT_WIDTH + 1)} U-WER", f"{'':9}{axis}"])

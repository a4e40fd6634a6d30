"""Finds the strength and beam that give a list its lowest error rate on labelled recordings."""

import dataclasses
import json
import logging
import math
import string
import tempfile
from collections.abc import Sequence
from typing import Any, NamedTuple

from tqdm import tqdm

from jaxbias.engine.devices import choose_resources
from jaxbias.engine.options import LIST_BEAM
from jaxbias.errors import InputError
from jaxbias.evaluation.report import RATES, percent, rates, table
from jaxbias.evaluation.scoring import Score, score
from jaxbias.jobs.inputs.manifest import Row
from jaxbias.jobs.pipeline.options import JobOptions
from jaxbias.jobs.pipeline.stages import Pipeline
from jaxbias.jobs.state.encoder_states import StateStore
from jaxbias.models import Model
from jaxbias.tables import VocabTables

FACTORS = (0.5, 0.75, 1.0, 1.25, 1.5, 2.0)  # of the default strength

_COLUMNS = ("wer", "u_wer", "b_wer", "precision", "recall", "f")
_LABELS = string.ascii_lowercase + string.ascii_uppercase
_PLOT_WIDTH, _PLOT_HEIGHT = 60, 14

logger = logging.getLogger(__name__)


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
    options: JobOptions,
    *,
    beam_sizes: Sequence[int],
    strengths: Sequence[float] | None = None,
    numbers: bool = False,
) -> Tuning:
    """Scores every beam size with every strength; None is FACTORS of the default for each beam size."""
    tables = _typical_tables(rows, model, options)
    defaults, most = {size: tables.default_strength(size) for size in beam_sizes}, tables.strengths.most
    settings = [(size, each) for size in beam_sizes for each in strengths or _around(defaults[size], most)]
    places, results = list(range(len(rows))), []
    with tempfile.TemporaryDirectory() as folder:  # only the first setting pays for the encoder
        for size, strength in tqdm(settings, unit="setting", disable=None, leave=False):
            decoding = dataclasses.replace(options.decoding, beam_size=size, strength=strength)
            results.append(_run(rows, places, model, dataclasses.replace(options, decoding=decoding), folder))
            if not (places := sorted(results[-1])):
                raise InputError("none of the recordings could be read; mend the manifest")

    terms, own_terms = options.tables.terms if options.tables else (), [rows[place].terms for place in places]

    def scored(result: dict[int, dict[str, Any]], field: str) -> Score:
        texts = [result[place][field] for place in places]
        return score([references[place] for place in places], texts, terms, row_terms=own_terms, numbers=numbers)

    trials = [
        Trial(
            size,
            round(defaults[size], 2) if strength is None else strength,
            size == LIST_BEAM and strength is None,
            scored(result, "pred_text"),
        )
        for (size, strength), result in zip(settings, results, strict=True)
    ]
    return Tuning(scored(results[0], "plain_text"), trials, len(places))


def _run(
    rows: Sequence[Row], places: Sequence[int], model: Model, options: JobOptions, folder: str
) -> dict[int, dict[str, Any]]:
    """The texts of the rows at `places`, by their places. A row that fails is only a warning."""
    texts, chosen = {}, [rows[place] for place in places]
    with Pipeline(chosen, model, options, choose_resources(), states=StateStore(folder)) as pipeline:
        for ended in pipeline.results():
            for index, result in ended:
                if result.error is None:
                    texts[places[index]] = {k: v for k, v in json.loads(result.fields).items() if k.endswith("_text")}
                else:
                    logger.warning("%s", result.error)
    return texts


def _typical_tables(rows: Sequence[Row], model: Model, options: JobOptions) -> VocabTables:
    """The list that `--strength` speaks of: the common one, or else a row's own of middling size."""
    if (common := options.tables) and common.terms:
        return common
    listed = sorted((row for row in rows if row.terms), key=lambda row: len(row.terms))
    if not listed or not (own := options.request(listed[len(listed) // 2].source, model.tokenizer).tables):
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

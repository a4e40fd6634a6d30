"""Trains the guard's judge, and prints its cross-validated figures.

    python -m tools.synthesise SPEECH
    python -m tools.train_judge CACHE SPEECH [--data ../shared]

The screen is fitted on every candidate, and the other networks on those that it lets through, with their scores. Each
of five folds leaves out a fifth of the speakers, of the synthetic domains and of the pairs of neighbours, and one
language. A part of the real names and of the neighbours is kept aside, and never fitted.
"""

import argparse
import collections
import dataclasses
import itertools
import json
import logging
import random
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy

import jaxbias
from benchmarks.encoded import Row
from benchmarks.trials import LANGUAGES, Trial, measured, of_neighbours, report
from jaxbias import Transcript
from jaxbias.engine.devices import open_model
from jaxbias.engine.drafting import DecoderInfo
from jaxbias.io.bundled import bundled
from jaxbias.models import DEFAULT_MODEL, Model
from jaxbias.tables import VocabTables
from jaxbias.transcript import Draft, TimedText
from jaxbias.transcript.guard.applying import choices
from jaxbias.transcript.guard.candidates import Candidate
from jaxbias.transcript.guard.evidence import FEATURES, SEEN, Context
from jaxbias.transcript.guard.judge import METADATA, Judge, Network
from jaxbias.transcript.guard.proposing import possible_terms
from jaxbias.transcript.guard.written import written_as
from jaxbias.vocabulary.language import detect_language
from support.paths import SHARED
from tools.judge_examples import (
    COLUMN,
    Examples,
    Label,
    as_readings,
    examples,
    labels_of,
    with_less_evidence,
    with_mentions,
)
from tools.judge_fitting import fit
from tools.judge_lists import for_training

FOLDS = 5
ASIDE = FOLDS  # the fold of clips that are never fitted
IN_RECORDINGS = 0.3  # the weight of a candidate that is seen again as a part of a longer recording
AS_READINGS = 0.1  # the weight of one that is seen again as a typed reading
MENTIONED = {True: 0.6, False: 0.2}  # how often such a recording has a short list's term elsewhere, if it is right here
SCREENED = 2  # one clip in so many teaches the screen, which has candidates in plenty


def folds_of(trial: Trial) -> list[int]:
    """The call names no speakers, and the German names have only one."""
    name, rows = trial.folder.name, trial.rows
    if name in LANGUAGES or not trial.weight:
        return [LANGUAGES.index(name) if trial.weight else ASIDE] * len(rows)
    if name == "names-de":
        return [ASIDE if zlib.crc32(row["path"].name.encode()) % 4 == 0 else LANGUAGES.index("de") for row in rows]
    if name == "neighbours":
        return [zlib.crc32(min(row["said"], row["neighbour"], key=str.lower).lower().encode()) % FOLDS for row in rows]
    if name == "names":  # a few speakers have most of the clips, so those with the most are dealt out first
        clips, sizes, folds = collections.Counter(_speakers(trial.folder)), [0] * (FOLDS + 1), {}
        for speaker, count in clips.most_common():
            folds[speaker] = sizes.index(min(sizes))
            sizes[folds[speaker]] += count
        return [folds[row["speaker"]] for row in rows]
    groups = [row.get("domain") or row["path"].stem.partition("-")[0] for row in rows]
    places = {group: place for place, group in enumerate(sorted(set(groups)))}
    return [places[group] % FOLDS for group in groups]


def _speakers(folder: Path) -> list[str]:
    return [json.loads(line)["speaker"] for line in (folder / "manifest.jsonl").read_text("utf-8").splitlines()]


def context_of(plain: TimedText, tables: VocabTables) -> Context:
    return Context(plain, tables, detect_language(plain.text) or tables.language)


def to_screen(trial: Trial, model: Model, cache: Path) -> Iterator[Examples]:
    decoder = DecoderInfo(model.tokenizer, model.decoder.frame_seconds, model.decoder.context)
    searched = ((each, row) for each in trial.searched(model, cache) for row in each.rows)
    for row, fold, (found, place) in list(zip(trial.rows, folds_of(trial), searched, strict=True))[::SCREENED]:
        plain, biased = found.plain.timed(place, decoder), found.biased.timed(place, decoder)
        if plain.text and (tables := found.rows[place].tables):
            candidates = possible_terms(context := context_of(plain, tables), biased)
            yield examples(candidates, labels_of(candidates, context, row["text"]), context, SEEN, trial.weight, fold)


def to_judge(trial: Trial, drafts: Sequence[Draft]) -> Iterator[Examples]:
    """Each clip alone, and again as a part of a longer recording, where other mentions count."""
    recordings, chance = collections.defaultdict(list), random.Random(0)
    for row, fold, draft in zip(trial.rows, folds_of(trial), drafts, strict=True):
        if not (draft.tables and draft.plain.text):
            continue
        candidates = choices(draft.candidates, context := context_of(draft.plain, draft.tables))
        labels = labels_of(candidates, context, row["text"])
        if candidates:
            yield examples(candidates, labels, context, FEATURES, trial.weight, fold)
        if candidates and "terms" in row:
            yield as_readings(candidates, labels, context, AS_READINGS * trial.weight, fold)
        if "terms" not in row:
            recordings[recording_of(row), fold].append((draft, candidates, labels))
        elif candidates:
            context = with_mentions(context, _mentioned(candidates, labels, chance))
            yield examples(candidates, labels, context, FEATURES, IN_RECORDINGS * trial.weight, fold)
    for (_, fold), clips in recordings.items():
        plain, candidates = TimedText(), []
        for draft, own, _ in clips:
            candidates += [dataclasses.replace(each, start=each.start + len(plain)) for each in own]
            plain += draft.plain + dataclasses.replace(draft.plain[-1:], text="\n")
        labels, context = [label for *_, own in clips for label in own], context_of(plain, clips[0][0].tables)
        yield examples(candidates, labels, context, FEATURES, IN_RECORDINGS * trial.weight, fold)


def weighed(given: Examples, trial: Trial) -> Examples:
    """Lists of traps are there to teach what not to spoil.

    They set a neighbour beside far more misheard words than a real list does, and beside names that sound just the
    same, which no audio tells apart. So those examples count for less. Examples that are few, and whose harm is great,
    count for more: everyday words that a term runs together, and a drug or other word of a trade that is on no list.
    """

    def has(feature: str) -> np.ndarray:
        return given.evidence[:, COLUMN[feature]] > 0

    is_trap = trial.has_traps & ~given.right
    factors = (
        (is_trap & given.misheard & ~has("only_case"), 0.5),
        (is_trap & has("homophone_name"), 0.3),
        (is_trap & (given.evidence[:, COLUMN["gain_of_a_phrase"]] < 0), 5),
        (is_trap & ~given.misheard & has("look_alike_words"), 2),
        (given.right & has("unlisted") & (trial.folder.name == "neighbours"), 4),
    )
    return given._replace(weights=given.weights * np.prod([np.where(where, by, 1) for where, by in factors], axis=0))


def _mentioned(candidates: Sequence[Candidate], labels: Sequence[Label], chance: random.Random) -> list[Candidate]:
    """Some of the clip's terms, and any number of others, which tell nothing of these."""
    right = {each.term for each, label in zip(candidates, labels, strict=True) if label.right}
    terms = {each.term: each for each in candidates if each.is_listed}
    others = (jaxbias.Term(f"other {number}") for number in range(chance.choice([0, 2, 6, 20])))
    spelling = candidates[0].spelling
    return [
        *(each for term, each in terms.items() if chance.random() < MENTIONED[term in right]),
        *(dataclasses.replace(candidates[0], spelling=spelling._replace(term=term)) for term in others),
    ]


def recording_of(row: Row) -> str:
    """A chapter of LibriSpeech, or else one of a few groups of clips."""
    chapter = row["path"].stem.rpartition("-")[0] if row["path"].stem[0].isdigit() else ""
    return row.get("domain") or chapter or str(zlib.crc32(row["path"].stem.encode()) % 4)


def train(screen: Network, parts: Sequence[Examples]) -> list[Judge]:
    """A judge for each fold, which has not seen it. The last one, that of ASIDE, is the one that ships."""
    given = Examples.join([*parts, with_less_evidence(Examples.join(parts[::4]), 4)])
    given = given.only(given.folds != ASIDE)
    wrong = given.only(~given.right)
    misheard = wrong._replace(right=wrong.misheard, rivals=wrong.rivals[:0])
    folds = range(FOLDS + 1)
    return [Judge(screen, *nets) for nets in zip(fit(given, folds), fit(misheard, folds, steps=100), strict=True)]


def cross_validate(trial: Trial, drafts: Sequence[Draft], judges: Sequence[Judge]) -> list[Transcript]:
    return [draft.finish(judge=judges[fold]) for draft, fold in zip(drafts, folds_of(trial), strict=True)]


def outcomes(trial: Trial, drafts: Sequence[Draft], results: Sequence[Transcript]) -> Iterator[tuple[float, bool]]:
    """The confidence of each edit and suggestion, and whether it is right."""
    for row, draft, result in zip(trial.rows, drafts, results, strict=True):
        if changes := result.edits + result.suggestions:
            candidates = choices(draft.candidates, context := context_of(draft.plain, draft.tables))
            labelled = zip(candidates, labels_of(candidates, context, row["text"]), strict=True)
            known = {(each.before, written_as(each, context)): label.right for each, label in labelled}
            yield from ((e.confidence, right) for e in changes if (right := known.get((e.before, e.after))) is not None)


def calibration(pairs: Sequence[tuple[float, bool]]) -> str:
    confidences, right = np.array(pairs).T
    edges = itertools.pairwise([0.15, 0.35, 0.5, 0.7, 0.85, 0.95, 1.01])
    bands = [band for low, high in edges if (band := (low <= confidences) & (confidences < high)).any()]
    return ", ".join(f"{confidences[band].mean():.2f}: {right[band].mean():.2f} of {band.sum()}" for band in bands)


def print_figures(trials: dict[str, Trial], drafts: dict[str, list[Draft]], judges: Sequence[Judge]) -> None:
    pairs = {}
    for name, trial in trials.items():
        results = cross_validate(trial, drafts[name], judges)
        pairs[name] = list(outcomes(trial, drafts[name], results))
        print(f"{name:28} {report(trial, results)}", flush=True)
        if trial.weight and (aside := [place for place, fold in enumerate(folds_of(trial)) if fold == ASIDE]):
            part = dataclasses.replace(trial, rows=[trial.rows[place] for place in aside])
            print(f"{'  kept aside':28} {report(part, [results[place] for place in aside])}")
    print("The mean confidence of a band of changes, and the share that is right")
    for name, wanted in ("all", pairs), *((name, [name]) for name in ("names-half", "half")):
        print(f"{name:11} {calibration([pair for each in wanted for pair in pairs[each]])}")


def save(judge: Judge, path: Path) -> None:
    nets = judge._asdict().items()
    arrays = {f"{name}.{field}": np.array(x, np.float32) for name, net in nets for field, x in net._asdict().items()}
    safetensors.numpy.save_file(arrays, path, METADATA)


def all_trials(data: Path, speech: Path) -> dict[str, Trial]:
    return dict([*measured(data), *for_training(data, speech), *of_neighbours(speech / "neighbours-held-out")])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cache", type=Path, help="as for benchmarks.accuracy")
    parser.add_argument("speech", type=Path, help="the folder that tools.synthesise wrote")
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--output", type=Path, default=bundled("judge") / "judge.safetensors")
    args = parser.parse_args()
    logging.getLogger("jaxbias").setLevel(logging.ERROR)
    model, trials = open_model(DEFAULT_MODEL), all_trials(args.data, args.speech)
    taught = {name: trial for name, trial in trials.items() if trial.weight}

    seen = Examples.join([each for trial in taught.values() for each in to_screen(trial, model, args.cache)])
    [screen] = fit(seen.only(seen.folds != ASIDE), [ASIDE])
    drafts = {name: trial.drafts(model, args.cache, Judge(screen, screen, screen)) for name, trial in trials.items()}
    judges = train(
        screen, [weighed(each, trial) for name, trial in taught.items() for each in to_judge(trial, drafts[name])]
    )
    save(judges[ASIDE], args.output)
    print_figures(trials, drafts, judges)


if __name__ == "__main__":
    main()

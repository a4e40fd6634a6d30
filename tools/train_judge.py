"""Trains the guard's judge, and prints its cross-validated figures.

    python -m tools.synthesise SYNTHETIC
    python -m tools.train_judge CACHE SYNTHETIC [--data ../shared]

The screen is fitted on every candidate, and the verdict on those that the screen lets through, with their scores. Each
of five folds leaves out a fifth of the speakers, a fifth of the synthetic domains, and one language.
"""

import argparse
import dataclasses
import itertools
import logging
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
import optax
import safetensors.numpy
from rapidfuzz.distance import Levenshtein

import jaxbias
from benchmarks.encoded import Row
from benchmarks.trials import LANGUAGES, Trial, for_training, measured, report
from jaxbias.evaluation.normalising import normalise
from jaxbias.io.bundled import bundled
from jaxbias.models import Model
from jaxbias.transcript import Draft
from jaxbias.transcript.guard import applying, judge
from jaxbias.transcript.guard.candidates import Candidate, overlapping
from jaxbias.transcript.guard.evidence import FEATURES, Hearing
from jaxbias.transcript.guard.judge import Judge, Network
from jaxbias.transcript.guard.proposing import matched
from jaxbias.vocabulary.language import detect_language
from jaxbias.vocabulary.sentences import opens_sentence
from tests.paths import SHARED

FOLDS, HIDDEN, STEPS, DECAY = 5, 24, 600, 7e-4
IN_RECORDINGS = 0.3  # the weight of a candidate seen again among the other clips of its chapter or call
LEAST_WEIGHTS = {"mentions": 0.15}  # set by hand: recordings made of a few clips have too few repeated terms to tell
COLUMN = {name: column for column, name in enumerate(FEATURES)}


class Examples(NamedTuple):
    evidence: np.ndarray  # float32[N, F]
    right: np.ndarray  # bool[N]
    weights: np.ndarray  # float32[N]
    folds: np.ndarray  # int[N]

    @classmethod
    def join(cls, parts: Sequence["Examples"]) -> "Examples":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def folds_of(trial: Trial) -> list[int]:
    """The call names no speakers, so it is divided by clips."""
    if trial.folder.name in LANGUAGES:
        return [LANGUAGES.index(trial.folder.name)] * len(trial.rows)
    groups = [row.get("domain") or row["path"].stem.partition("-")[0] for row in trial.rows]
    places = {group: place for place, group in enumerate(sorted(set(groups)))}
    return [places[group] % FOLDS for group in groups]


def hearing_of(draft: Draft) -> Hearing:
    language = detect_language(draft.plain.text) or draft.tables.language
    return Hearing(draft.plain, matched(draft.plain, draft.tables), draft.tables, language, 1.0)


def labels(candidates: Sequence[Candidate], hearing: Hearing, reference: str) -> list[bool | None]:
    """Whether each candidate writes what was said, in the best span that its term has. None where nothing tells."""
    text, said = hearing.plain.text, normalise(reference)
    before, verdicts, errors = Levenshtein.distance(normalise(text), said), [], []
    for candidate in candidates:
        change = applying.change_of(candidate, 1.0, hearing, False)
        parts = [normalise(part) for part in (text[: change.start], change.new.text, text[change.end :])]
        edits = Levenshtein.editops(sum(parts, ()), said)
        errors.append(len(edits))
        first, last, replaced = len(parts[0]), len(parts[0]) + len(parts[1]), normalise(candidate.before)
        if change.new.text == candidate.before or (parts[1] == replaced and candidate.term.written.islower()):
            verdicts.append(None)
        elif parts[1] == replaced and not reference.islower():  # a sentence's first capital shows no name
            is_only_first = change.new.text[1:] == candidate.before[1:] and opens_sentence(text, candidate.start)
            verdicts.append(change.new.text in reference and not is_only_first)
        elif parts[1] == replaced:  # a reference without capitals cannot tell, but everyday words are seldom names
            verdicts.append(False if candidate.before.islower() and hearing.is_open(candidate) else None)
        else:
            wrong = (
                first < edit.src_pos < last or (edit.src_pos in (first, last) and said[edit.dest_pos] in replaced)
                if edit.tag == "insert"
                else first <= edit.src_pos < last
                for edit in edits
            )
            verdicts.append(len(edits) < before and not any(wrong))
    for ours, theirs in overlapping(candidates):
        if candidates[ours].term == candidates[theirs].term and errors[theirs] < errors[ours] and verdicts[ours]:
            verdicts[ours] = False
    return verdicts


def examples(
    candidates: Sequence[Candidate],
    hearing: Hearing,
    right: Sequence[bool | None],
    weight: float,
    fold: int,
    scored: bool,
) -> Examples:
    places = [place for place, each in enumerate(candidates) if hearing.is_open(each)]
    evidence, right = hearing.evidence([candidates[p] for p in places], scored=scored), [right[p] for p in places]
    known = np.array([verdict is not None for verdict in right], bool)
    count = known.sum()
    return Examples(evidence[known], np.array(right, bool)[known], np.full(count, weight), np.full(count, fold))


def to_screen(trial: Trial, model: Model, cache: Path) -> Iterator[Examples]:
    seen = {}

    def note(candidates: Sequence[Candidate], hearing: Hearing) -> list[Candidate]:
        seen[id(hearing.plain)] = candidates, hearing
        return []

    with mock.patch.object(judge, "screen", note):
        drafts = trial.drafts(model, cache)
    for row, fold, draft in zip(trial.rows, folds_of(trial), drafts, strict=True):
        if id(draft.plain) in seen:
            candidates, hearing = seen[id(draft.plain)]
            yield examples(candidates, hearing, labels(candidates, hearing, row["text"]), trial.weight, fold, False)


def to_judge(trial: Trial, drafts: Sequence[Draft]) -> Iterator[Examples]:
    """Each clip alone, and again as a part of a longer recording, where other mentions count."""
    recordings: dict[tuple[str, int], list[tuple[Draft, list[Candidate], list[bool | None]]]] = {}
    for row, fold, draft in zip(trial.rows, folds_of(trial), drafts, strict=True):
        if draft.tables and draft.plain.text:
            hearing = hearing_of(draft)
            candidates = applying.weighed(draft.candidates, hearing)
            right = labels(candidates, hearing, row["text"])
            yield examples(candidates, hearing, right, trial.weight, fold, True)
            if "terms" not in row:
                recordings.setdefault((recording_of(row), fold), []).append((draft, candidates, right))
    for (_, fold), clips in recordings.items():
        plain, candidates = clips[0][0].plain[:0], []
        for draft, own, _ in clips:
            candidates += [dataclasses.replace(each, start=each.start + len(plain)) for each in own]
            plain += draft.plain + dataclasses.replace(draft.plain[-1:], text="\n")
        hearing = hearing_of(dataclasses.replace(clips[0][0], plain=plain))
        right = [verdict for *_, verdicts in clips for verdict in verdicts]
        yield examples(candidates, hearing, right, IN_RECORDINGS * trial.weight, fold, True)


def recording_of(row: Row) -> str:
    """A chapter of LibriSpeech, or else one of a few groups of clips."""
    return row["path"].stem.rpartition("-")[0] or row.get("domain") or str(zlib.crc32(row["path"].stem.encode()) % 4)


def with_less_evidence(given: Examples) -> Examples:
    """The same as other models would show them: with no capitals, with a punctuator's guesses, or with no scores."""

    def without(*names: str) -> np.ndarray:
        evidence = given.evidence.copy()
        evidence[:, [COLUMN[name] for name in names]] = 0
        return evidence

    name_gains, gains = ("has_name_gain", "name_gain"), ("has_gain", "gain", "gain_a_letter", "gain_lead")
    punctuated, bare = without(*name_gains), without(*name_gains, "capital", "lacks_capital", "opens")
    bare[:, COLUMN["bare_text"]] = 1
    only_case = (bare[:, COLUMN["matched"]] > 0) & (bare[:, COLUMN["letters_alike"]] == 1)
    for evidence in punctuated, bare:
        evidence[np.ix_(only_case, [COLUMN[name] for name in gains])] = 0
    unscored = given.weights * (given.evidence[:, COLUMN["searched"]] == 0)
    parts = (
        (punctuated, 0.1 * given.weights),
        (bare, 0.1 * given.weights),
        (without(*name_gains, *gains), 0.05 * unscored),
    )
    return Examples.join([given._replace(evidence=evidence, weights=weights) for evidence, weights in parts])


def fit(given: Examples, left_out: Sequence[int]) -> list[Network]:
    """A network for each fold to leave out; -1 leaves out none."""
    width = given.evidence.shape[1]
    signs = np.array(list(FEATURES.values())[:width], np.float32)
    least = np.array([LEAST_WEIGHTS.get(name, 0) for name in FEATURES][:width], np.float32)
    mean, spread = given.evidence.mean(axis=0), given.evidence.std(axis=0).clip(0.3)
    evidence, right = (given.evidence - mean) / spread, given.right.astype(np.float32)

    def constrained(net: Network) -> Network:
        first = jnp.where(signs[:, None] * net.first < 0, 0, net.first)
        direct = jnp.where(signs * net.direct < least, signs * least, net.direct)
        return net._replace(first=first, second=net.second.clip(0), direct=direct)

    def loss(net: Network, weights: jax.Array) -> jax.Array:
        fault = jnp.average(optax.sigmoid_binary_cross_entropy(net.log_odds(evidence), right), weights=weights)
        return fault + DECAY * ((net.first**2).sum() + (net.second**2).sum() + 0.1 * (net.direct**2).sum()) * scale

    @jax.jit
    def train(weights: jax.Array) -> Network:
        def step(carry: tuple[Network, optax.OptState], _: None) -> tuple[tuple[Network, optax.OptState], None]:
            net, state = carry
            updates, state = optimiser.update(jax.grad(loss)(net, weights), state)
            return (constrained(optax.apply_updates(net, updates)), state), None

        first, biases = (
            0.3 * jax.random.normal(jax.random.key(n), size) for n, size in enumerate([(width, HIDDEN), (HIDDEN,)])
        )
        net = constrained(Network(first, 3 * biases, jnp.full(HIDDEN, 0.2), jnp.zeros(width), jnp.float32(0)))
        return jax.lax.scan(step, (net, optimiser.init(net)), length=STEPS)[0][0]

    optimiser, scale = (
        optax.adam(optax.cosine_decay_schedule(0.04, STEPS)),
        min(4 * np.average(right, weights=given.weights), 1),
    )
    networks = []
    for fold in left_out:
        net = jax.device_get(train((given.weights * (given.folds != fold)).astype(np.float32)))
        first, direct = net.first / spread[:, None], net.direct / spread  # so that it reads the evidence as it comes
        networks.append(
            Network(first, net.first_bias - mean @ first, net.second, direct, np.array(net.bias - mean @ direct))
        )
    return networks


def calibration(pairs: Sequence[tuple[float, bool]]) -> str:
    confidences, right = np.array(pairs).T
    bands = [
        (low, high, (low <= confidences) & (confidences < high))
        for low, high in itertools.pairwise([0.15, 0.35, 0.5, 0.7, 0.85, 0.95, 1.01])
    ]
    return "\n".join(
        f"confidence {low:.2f} to {min(high, 1):.2f}: {band.sum():5}, "
        f"mean {confidences[band].mean():.2f}, right {right[band].mean():.2f}"
        for low, high, band in bands
    )


def cross_validate(
    trials: dict[str, Trial], drafts: dict[str, list[Draft]], screen: Network, verdicts: Sequence[Network]
) -> None:
    """A trial that no fold holds is judged by the last of `verdicts`, which is the one that ships."""
    pairs = []
    for name, trial in trials.items():
        results = []
        for row, fold, draft in zip(trial.rows, folds_of(trial), drafts[name], strict=True):
            chosen = Judge(screen, verdicts[-1 if trial.folder.name == "jargon" else fold])
            with mock.patch.object(judge, "load_judge", lambda chosen=chosen: chosen):
                results.append(result := draft.finish())
            if changes := result.edits + result.suggestions:
                hearing = hearing_of(draft)
                candidates = applying.weighed(draft.candidates, hearing)
                right = zip(candidates, labels(candidates, hearing, row["text"]), strict=True)
                known = {(each.before, applying.change_of(each, 1, hearing, False).new.text): v for each, v in right}
                pairs += [(e.confidence, v) for e in changes if (v := known.get((e.before, e.after))) is not None]
        print(f"{name:20} {report(trial, results)}", flush=True)
    print(calibration(pairs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cache", type=Path, help="as for benchmarks.accuracy")
    parser.add_argument("synthetic", type=Path, help="the folder that tools.synthesise wrote")
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--output", type=Path, default=bundled("judge") / "judge.safetensors")
    args = parser.parse_args()
    logging.getLogger("jaxbias").setLevel(logging.ERROR)
    model, trials = jaxbias.load_model(), dict([*measured(args.data), *for_training(args.data, args.synthetic)])
    taught = {name: trial for name, trial in trials.items() if trial.weight}

    [screen] = fit(Examples.join([e for trial in taught.values() for e in to_screen(trial, model, args.cache)]), [-1])
    with mock.patch.object(judge, "load_judge", lambda: Judge(screen, screen)):
        drafts = {name: trial.drafts(model, args.cache) for name, trial in trials.items()}
    scored = Examples.join([each for name, trial in taught.items() for each in to_judge(trial, drafts[name])])
    verdicts = fit(Examples.join([scored, with_less_evidence(scored)]), [*range(FOLDS), -1])
    save(Judge(screen, verdicts[-1]), args.output)
    cross_validate(trials, drafts, screen, verdicts)


def save(trained: Judge, path: Path) -> None:
    arrays = {
        f"{name}.{field}": array for name, net in trained._asdict().items() for field, array in net._asdict().items()
    }
    path.parent.mkdir(exist_ok=True)
    safetensors.numpy.save_file(
        {name: np.array(array, np.float32) for name, array in arrays.items()}, path, judge.describe()
    )


if __name__ == "__main__":
    main()

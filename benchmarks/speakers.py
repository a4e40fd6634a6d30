"""The share of words with the right speaker, on calls that are spliced from clips of known speakers.

    python -m benchmarks.speakers ../shared CACHE OUT --half test

Each clip is transcribed alone, from its encoder states in CACHE, and its words move with it. OUT gets each call's
audio. A diarizer's RTTM files for those, given as --peer, are scored on the same words.
"""

import argparse
import collections
import dataclasses
import itertools
import pickle
import random
import wave
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

import jaxbias
from benchmarks import encoded
from jaxbias import writers
from jaxbias.audio import SAMPLE_RATE
from jaxbias.audio.windows import cut_windows
from jaxbias.engine.voices import VoiceEmbedder
from jaxbias.io.hub import DEFAULT_SPEAKER_MODEL
from jaxbias.models import Model, cache
from jaxbias.transcript import Transcript, Word
from jaxbias.transcript.diarizing import Embedded, diarize
from jaxbias.transcript.turns import with_turns

Clip = tuple[Path, list[Word]]

SECONDS = 600.0
SHORTEST_TURN, LONGEST_TURN = 1.0, 30.0
LONGEST_GAP = 0.5  # between turns
_LEAST_CLIPS = 9  # of a speaker
_EDGE = 0.1  # seconds kept before a clip's first word and after its last


def read_clips(shared: Path, cache: Path, model: Model, half: str) -> dict[str, list[Clip]]:
    """By speaker. In each set, speakers go to the halves in turn, from the one with most clips down."""
    chosen: dict[str, list[Clip]] = {}
    for name in "librispeech", "names":
        rows = collections.defaultdict(list)
        for row in encoded.read_rows(shared / name / "manifest.jsonl"):
            rows[row.get("speaker") or row["path"].name.partition("-")[0]].append(row)
        ranked = sorted((each for each in rows if len(rows[each]) >= _LEAST_CLIPS), key=lambda each: -len(rows[each]))
        for speaker in ranked[half == "development" :: 2]:
            batches = encoded.batches(model, rows[speaker], cache / name)
            heard = [each.words for batch in batches for each in jaxbias.decode_batch(batch, beam_size=1)]
            chosen[speaker] = sorted((row["path"], w) for row, w in zip(rows[speaker], heard, strict=False) if w)
    return chosen


def spoken_words(clips: Sequence[Clip]) -> Iterator[tuple[np.ndarray, Word]]:
    """Each word with its samples, which reach halfway to its neighbours. Its times count from their start."""
    for path, words in clips:
        samples = jaxbias.load_audio(path)
        samples *= 0.05 / samples.std()
        middles = [(one.end + other.start) / 2 for one, other in itertools.pairwise(words)]
        cuts = [max(words[0].start - _EDGE, 0), *middles, words[-1].end + _EDGE]
        for word, start, end in zip(words, cuts, cuts[1:], strict=False):
            yield samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)], moved(word, -start)


def moved(word: Word, seconds: float) -> Word:
    return dataclasses.replace(word, start=round(word.start + seconds, 3), end=round(word.end + seconds, 3))


def splice(clips: dict[str, list[Clip]], count: int, rng: random.Random) -> tuple[np.ndarray, list[Word]]:
    """A call, and its words with their true speakers. A turn that no sentence's end suits stops at any word."""
    seconds = {speaker: sum(words[-1].end - words[0].start for _, words in own) for speaker, own in clips.items()}
    groups = (rng.sample(sorted(clips), count) for _ in itertools.count())
    enough = 0.4 * SECONDS * (count > 1)  # to answer the one who has most to say
    group = next(each for each in groups if sum(sorted(seconds[speaker] for speaker in each)[:-1]) >= enough)
    left = {speaker: spoken_words(clips[speaker]) for speaker in group}
    parts: list[np.ndarray] = []
    words: list[Word] = []
    now, speaker = 0.0, None
    while now < SECONDS and (others := [each for each in left if each != speaker or count == 1]):
        speaker, began = rng.choice(others), now
        length = SHORTEST_TURN * (LONGEST_TURN / SHORTEST_TURN) ** rng.random()
        for samples, word in left[speaker]:
            words.append(dataclasses.replace(moved(word, now), speaker=speaker))
            parts.append(samples)
            now += len(samples) / SAMPLE_RATE
            may_end = now - began >= max(0.7 * length, SHORTEST_TURN) and word.text[-1] in ".?!"
            if may_end or now - began >= min(1.3 * length, LONGEST_TURN):
                break
        else:
            del left[speaker]
        parts.append(np.zeros(round(rng.uniform(0, LONGEST_GAP) * SAMPLE_RATE), np.float32))
        now += len(parts[-1]) / SAMPLE_RATE
    audio = np.concatenate(parts)
    return audio + np.random.default_rng(0).normal(0, 3e-4, len(audio)).astype(np.float32), words


def embed(embedder: VoiceEmbedder, audio: np.ndarray, words: list[Word]) -> list[Embedded]:
    """In the windows that a job would cut."""
    windows = list(cut_windows([audio]))
    within = [[moved(w, -each.start) for w in words if each.start <= w.start and w.end <= each.end] for each in windows]
    parts = zip(windows, embedder(windows, within), strict=True)
    return [part._replace(spans=part.spans + window.start) for window, part in parts]


def right_words(truth: Sequence[Word], found: Transcript) -> int:
    """Under the best pairing of true and found speakers."""
    true, given = (np.unique([str(w.speaker) for w in words], return_inverse=True)[1] for words in (truth, found.words))
    table = np.zeros((true.max() + 1, given.max() + 1), int)
    np.add.at(table, (true, given), 1)
    return int(table[linear_sum_assignment(table, maximize=True)].sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "shared", "cache", "out":
        parser.add_argument(name, type=Path)
    parser.add_argument("--half", choices=["development", "test"], default="test")
    parser.add_argument("--counts", type=int, nargs="+", default=[1, 1, 1, 2, 3, 4, 5, 6], help="speakers of each call")
    parser.add_argument("--speaker-model", default=DEFAULT_SPEAKER_MODEL)
    parser.add_argument("--peer", type=Path)
    args = parser.parse_args()
    args.out.mkdir(exist_ok=True)
    calls = [args.out / f"{args.half}-{number}-of-{count}.pickle" for number, count in enumerate(args.counts)]
    if not all(path.exists() for path in calls):
        cache.turn_on()
        model = jaxbias.load_model(encoder=False)
        clips = read_clips(args.shared, args.cache, model, args.half)
        embedder = VoiceEmbedder(args.speaker_model, model)
        for path, count in ((path, count) for path, count in zip(calls, args.counts, strict=True) if not path.exists()):
            audio, words = splice(clips, count, random.Random(path.stem))
            with wave.open(str(path.with_suffix(".wav")), "wb") as file:
                file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
                file.writeframes((audio.clip(-1, 1) * 32767).astype("<i2").tobytes())
            path.write_bytes(pickle.dumps((words, embed(embedder, audio, words))))

    totals: collections.Counter[str] = collections.Counter()
    for path, count in zip(calls, args.counts, strict=True):
        words, parts = pickle.loads(path.read_bytes())
        text = " ".join(word.text for word in words)
        transcript = Transcript(text, text, words, [], [])
        found = {"auto": diarize(transcript, parts), "with the count": diarize(transcript, parts, count)}
        if args.peer and (turns := writers.read_speakers(args.peer).turns(str(path.with_suffix(".wav")))):
            found["peer"] = with_turns(transcript, turns)
        print(f"{path.stem}, {words[-1].end:.0f} s", end="")
        for name, each in found.items():
            print(
                f"; {name} {right_words(words, each) / len(words):.1%} ({len({w.speaker for w in each.words})})", end=""
            )
            totals.update({name: right_words(words, each), f"words, {name}": len(words)} if count > 1 else {})
        print()
    print(
        "Two or more:", *(f"{n} {totals[n] / totals[f'words, {n}']:.2%}" for n in totals if "words" not in n), sep="  "
    )


if __name__ == "__main__":
    main()

"""Measures a punctuation model: its F1 on punctuated text, or what it adds to the time of a transcription.

    python benchmarks/punctuation.py accuracy ../shared/earnings/test/*.txt [--punctuate MODEL]
    python benchmarks/punctuation.py speed ../shared/call/manifest.jsonl [--punctuate MODEL]

Exits with status 1 if a target is missed.
"""

import argparse
import sys
import time
from pathlib import Path

import jaxbias
from jaxbias.audio import SAMPLE_RATE
from jaxbias.evaluation.punctuation import punctuation_f1
from jaxbias.jobs.inputs.manifest import read_manifest

LEAST_F1 = {"full stops": 0.45, "commas": 0.45, "capitals": 0.60}
MOST_ADDED = 0.05
BATCH = 8


def accuracy(args: argparse.Namespace) -> bool:
    references = [path.read_text(encoding="utf-8-sig") for path in args.texts]
    scores = punctuation_f1(references, jaxbias.load_punctuator(args.punctuate).batch)
    print(*(f"{kind} {score:.3f}" for kind, score in scores.items()), sep=", ")
    return all(scores[kind] >= least for kind, least in LEAST_F1.items())


def speed(args: argparse.Namespace) -> bool:
    """Times both parts twice. The first pass includes loading and compiling."""
    clips = sorted((jaxbias.load_audio(row.path) for row in read_manifest(args.manifest)[: args.clips]), key=len)
    print(f"{len(clips)} clips, {sum(map(len, clips)) / SAMPLE_RATE:.0f} s of audio")
    model = punctuator = None
    shares = []
    for name in ("first pass", "second pass"):
        start = time.perf_counter()
        model = model or jaxbias.load_model(args.model)
        batches = (model.encode(clips[first : first + BATCH]) for first in range(0, len(clips), BATCH))
        texts = [result.text for batch in batches for result in jaxbias.decode_batch(batch)]
        middle = time.perf_counter()
        punctuator = punctuator or jaxbias.load_punctuator(args.punctuate)
        changed = sum(punctuator(text) != text for text in texts)
        speech, marks = middle - start, time.perf_counter() - middle
        shares.append(marks / speech)
        print(f"{name}: transcribing {speech:.1f} s, punctuating {changed} texts {marks:.2f} s, {shares[-1]:.1%} added")
    return changed > 0 and max(shares) < MOST_ADDED


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    commands = parser.add_subparsers(required=True)
    scoring, timing = commands.add_parser("accuracy"), commands.add_parser("speed")
    scoring.add_argument("texts", nargs="+", type=Path)
    timing.add_argument("manifest")
    timing.add_argument("--model", default="nvidia/parakeet-ctc-0.6b")
    timing.add_argument("--clips", type=int, default=32)
    for command, run in (scoring, accuracy), (timing, speed):
        command.add_argument("--punctuate", metavar="MODEL", help="default: the bundled English model")
        command.set_defaults(run=run)
    args = parser.parse_args()
    return 0 if args.run(args) else 1


if __name__ == "__main__":
    sys.exit(main())

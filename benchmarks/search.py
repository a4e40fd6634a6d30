"""Times `decode_batch` beside NeMo's phrase boosting, on the same encoder states and cores, taking turns.

    python -m benchmarks.search CACHE --nemo-python PYTHON [--data ../shared] [--every N] [--rounds N]

jaxbias runs its plain and its biased search, the guard and the written forms; NeMo runs its biased search alone.
Both have 2,000 terms, float32 and batches of 32. Exits with 1 if a ratio misses its floor.
"""

import argparse
import collections
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np

import jaxbias
from benchmarks.encoded import batches, read_rows
from benchmarks.timing import spread
from support.paths import SHARED

# The slower system, the faster, and the least and most that their ratio of seconds may be.
RATIOS = [
    ("NeMo, greedy", "decode_batch, greedy", 1.5, float("inf")),
    ("NeMo, beam 4", "decode_batch, beam 4", 2.5, float("inf")),
    ("search, greedy, 20,000 terms", "search, greedy, no list", 0, 1.15),
    ("search, beam 4, 20,000 terms", "search, beam 4, no list", 0, 1.15),
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cache", type=Path, help="a folder for the encoder's states")
    parser.add_argument("--nemo-python", required=True, help="that of an environment with NeMo")
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="use only every Nth batch")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    folder, cache, model = args.data / "librispeech", args.cache / "librispeech", jaxbias.load_model()
    rows = [
        row for n, row in enumerate(read_rows(folder / "manifest.jsonl")) if n // 32 % args.every == args.every // 2
    ]
    encoded = list(batches(model, rows, cache))
    lists = folder / "terms-2000.txt", folder / "terms-20000.txt"
    few, many = (jaxbias.compile_vocabulary(jaxbias.load_vocabulary(path), model.tokenizer) for path in lists)
    print(f"{len(rows)} clips, {sum(row['duration'] for row in rows):.0f} s")

    def ours(decode: Callable[..., Any], tables: Any, beam_size: int) -> float:
        start = time.perf_counter()
        jax.block_until_ready([decode(batch, tables, beam_size=beam_size) for batch in encoded])
        return time.perf_counter() - start

    def nemo(beam_size: int) -> float:
        with tempfile.TemporaryDirectory() as states:
            manifest = Path(states, "manifest.jsonl")
            manifest.write_text("".join(json.dumps(row, default=str) + "\n" for row in rows))
            for name in (row["path"].stem for row in rows):
                np.save(Path(states, name), np.load(cache / f"{name}.npz")["states"])
            script = [args.nemo_python, args.data / "peers" / "nemo_decode.py", manifest, states]
            run = subprocess.run([*script, "--terms", lists[0], f"--beam={beam_size}"], capture_output=True, check=True)
        return json.loads(run.stdout)["seconds"]

    systems: dict[str, tuple[Any, ...]] = {}
    for name, beam_size in ("greedy", 1), ("beam 4", 4):
        systems[f"decode_batch, {name}"] = ours, jaxbias.decode_batch, few, beam_size
        systems[f"NeMo, {name}"] = nemo, beam_size
        systems[f"search, {name}, no list"] = ours, jaxbias.decode_tokens, None, beam_size
        systems[f"search, {name}, 20,000 terms"] = ours, jaxbias.decode_tokens, many.arrays, beam_size
    first = {name: run(*options) for name, (run, *options) in systems.items() if run is ours}
    seconds = collections.defaultdict(list)
    for _ in range(args.rounds):
        for name, (run, *options) in systems.items():
            seconds[name].append(run(*options))
    for name in systems:
        print(f"{name}: {spread(seconds[name])} s" + (f", with compiling {first[name]:.2f} s" if name in first else ""))

    missed = False
    for slower, faster, least, most in RATIOS:
        ratios = [a / b for a, b in zip(seconds[slower], seconds[faster], strict=True)]
        missed |= not least <= statistics.median(ratios) <= most
        print(f"{slower} over {faster}: {spread(ratios)}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())

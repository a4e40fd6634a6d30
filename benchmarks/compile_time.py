"""Do the time and memory of compiling grow in proportion to a list? Each list is compiled in a new process.

    python -m benchmarks.compile_time [--model MODEL] [--rule RULE] [--shape SHAPE]

The exit status is 1 if ten times the terms take more than twenty times the time or the memory.
"""

import argparse
import itertools
import random
import resource
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from jaxbias import compile_vocabulary, load_tokenizer
from jaxbias.io.hub import DEFAULT_MODEL
from jaxbias.tables import RULES
from jaxbias.vocabulary.frequency import word_frequencies

MOST_GROWTH = 20
PREFIX = "the international association for the study of very long and nearly identical names of things, section "


def words() -> Iterator[str]:
    """Real words, past the 20,000 commonest, in a seeded order."""
    rare = [word for word in word_frequencies("en") if word.isascii() and word.isalpha()][20_000:]
    return iter(random.Random(0).sample(rare, len(rare)))


def long_prefix() -> Iterator[str]:
    return (PREFIX + word for word in words())


def one_letter() -> Iterator[str]:
    """Words that are all "a" but for one letter, so that nearly every token continues one."""
    places = itertools.product(range(100), range(100), "bc")
    return iter(random.Random(0).sample(["a" * i + letter + "a" * j for i, j, letter in places], 20_000))


SHAPES: dict[str, tuple[Callable[[], Iterator[str]], tuple[int, ...]]] = {
    "words": (words, (2_000, 20_000, 200_000)),
    "long-prefix": (long_prefix, (2_000, 20_000)),
    "one-letter": (one_letter, (2_000, 20_000)),
}


class Cost(NamedTuple):
    states: int
    setup: float  # CPU seconds that a process spends once: on word frequencies, and on indexing the tokenizer
    seconds: float  # CPU seconds for the list
    megabytes: float  # the process's peak


def measure(model: str, rule: str, shape: str, size: int) -> Cost:
    tokenizer = load_tokenizer(model)

    def timed(terms: list[str]) -> tuple[float, int]:
        start = time.process_time()
        tables = compile_vocabulary(terms, tokenizer, rule=rule)
        return time.process_time() - start, len(tables.potential)

    setup, _ = timed([])
    seconds, states = timed(list(itertools.islice(SHAPES[shape][0](), size)))
    return Cost(states, setup, seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--rule", choices=RULES, default="spelling")
    parser.add_argument("--shape", choices=SHAPES, action="append", help="may be repeated (default: all)")
    args = parser.parse_args()
    growth = []
    print("| List | Terms | States | Set-up, s | Compiling, s | Peak MB |\n|---|--:|--:|--:|--:|--:|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for shape in args.shape or SHAPES:
            costs = []
            for size in SHAPES[shape][1]:
                states, setup, seconds, megabytes = pool.submit(measure, args.model, args.rule, shape, size).result()
                print(
                    f"| {shape} | {size:,} | {states:,} | {setup:.2f} | {seconds:.2f} | {megabytes:,.0f} |", flush=True
                )
                costs.append((seconds, megabytes))
            growth += [b / a for small, large in itertools.pairwise(costs) for a, b in zip(small, large, strict=True)]
    print(f"\nTen times the terms cost at most {max(growth):.1f} times as much.")
    return int(max(growth) > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())

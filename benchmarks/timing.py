"""Systems take turns, so that a machine's changes of pace reach them all, and ratios are taken within each round."""

import collections
import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any

Figures = dict[str, list[float]]  # by system, one for each round


def take_turns(systems: Mapping[str, Callable[[], Any]], rounds: int) -> tuple[Figures, dict[str, list[Any]]]:
    """Each system's seconds and results. A first round, which compiles and fills caches, is printed and left out."""
    seconds, results = collections.defaultdict(list), collections.defaultdict(list)
    for _ in range(1 + rounds):
        for name, run in systems.items():
            start = time.perf_counter()
            results[name].append(run())
            seconds[name].append(time.perf_counter() - start)
    for name in systems:
        del results[name][0]
        print(f"{name}: first {seconds[name].pop(0):.2f} s, then {spread(seconds[name])} s", flush=True)
    return seconds, results


def ratios(above: list[float], below: list[float]) -> list[float]:
    return [first / second for first, second in zip(above, below, strict=True)]


def spread(values: list[float]) -> str:
    digits = 3 if max(values) < 0.5 else 2
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"

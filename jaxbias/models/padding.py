"""How clips are padded, so that few shapes are compiled and little is computed in vain."""

from collections.abc import Sequence

from jaxbias.audio import SAMPLE_RATE
from jaxbias.models.machine import cores, on_cpu

_STEP, _STEPS_A_DOUBLING = 20480, 4  # samples, which are 16 frames of 80 ms
_PASS = 5 * SAMPLE_RATE  # what one more pass over the weights costs a CPU, in samples, with a share of its compiling
_PART_A_CORE = 32 * SAMPLE_RATE  # the activations of a larger part outgrow the caches


def bucket(samples: int) -> int:
    """The length to which a clip is padded: steps of 1.28 s up to 10 s, and then four steps to each doubling.

    A CPU compiles quickly and computes slowly, so its steps are half as long.
    """
    fineness = 2 if on_cpu() else 1
    step = _STEP // fineness
    while samples > 2 * _STEPS_A_DOUBLING * fineness * step:
        step *= 2
    return max(-(-samples // step), 1) * step


def parts(lengths: Sequence[int]) -> list[list[int]]:
    """The rows of a batch with these padded lengths, longest first, halved wherever that saves more than a pass costs.

    A part that is too large for the cores is halved anyway, and one that would have only empty rows is left out.
    """
    largest = _PART_A_CORE * cores()

    def cost(parts: list[list[int]]) -> int:
        return sum(len(rows) * lengths[rows[0]] + _PASS for rows in parts)

    def cheapest(rows: list[int]) -> list[list[int]]:
        if not lengths[rows[0]]:
            return []
        if len(rows) == 1:
            return [rows]
        halves = cheapest(rows[: len(rows) // 2]) + cheapest(rows[len(rows) // 2 :])
        return halves if len(rows) * lengths[rows[0]] > largest else min([rows], halves, key=cost)

    return cheapest(sorted(range(len(lengths)), key=lambda row: -lengths[row]))

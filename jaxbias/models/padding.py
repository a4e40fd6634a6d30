"""How clips are padded, so that few shapes are compiled and little is computed in vain."""

from jaxbias.models.machine import on_cpu

FRAME = 1280  # samples, which are 80 ms

_STEP, _STEPS_A_DOUBLING = 16 * FRAME, 4
_SHORTEST_OCTAVE = 48 * FRAME  # doubled three times, it just holds a window of 30 s


def bucket(samples: int) -> int:
    """The length to which a clip is padded: steps of 1.28 s up to 10 s, and then four steps to each doubling.

    A CPU compiles quickly and computes slowly, so its steps are half as long.
    """
    fineness = 2 if on_cpu() else 1
    step = _STEP // fineness
    while samples > 2 * _STEPS_A_DOUBLING * fineness * step:
        step *= 2
    return max(-(-samples // step), 1) * step


def octave(samples: int) -> int:
    """A length with one step to each doubling, for stages that cost more to compile than their padding does."""
    return doubled(_SHORTEST_OCTAVE, samples)


def doubled(size: int, needed: int) -> int:
    """`size`, doubled until it holds what is `needed`."""
    return size << max(-(-needed // size) - 1, 0).bit_length()

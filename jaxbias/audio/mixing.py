"""Makes one channel of several. FFmpeg's own downmix weights the channels and drops some."""

import numpy as np
import numpy.typing as npt

_CANCELLED = 0.1  # the average has less than this share of the power that it would have for unrelated channels
_FAINTEST_POWER = 1e-7  # fainter channels hold only dither


def mix(block: npt.NDArray[np.float32]) -> tuple[npt.NDArray[np.float32], bool]:
    """The average float32[N] of the channels float32[N, C], or another mix if they cancel; and whether they do.

    That other mix takes half as much of the rest from a strong channel. So it also keeps what is in phase, and what
    is in one channel alone: it may be only a hum that cancels.
    """
    length, count = block.shape
    mean = sum(block.T[1:], block.T[0]) / np.float32(count)
    power = np.einsum("nc,nc->", block, block) / count
    if power < _FAINTEST_POWER * length or np.einsum("n,n->", mean, mean) >= _CANCELLED * power / count:
        return mean, False
    powers = np.square(block).sum(axis=0)
    strong = block[:, np.argmax(powers >= powers.max() / 2)]  # the first, so that the sign stays from block to block
    rest = (count * mean - strong) / (count - 1)
    return (2 * strong - rest) / 3, True

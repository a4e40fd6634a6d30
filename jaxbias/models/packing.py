"""Lays clips end to end in rows, for a CPU, which pays in full for padding and for each pass over the weights.

Axes: B rows, K clips in a row, T frames, D model width. All lengths are in frames.
"""

from collections.abc import Callable, Sequence

import jax
import numpy as np

from jaxbias.models.machine import cores
from jaxbias.models.padding import FRAME, bucket

_ROW = 192  # Attention works on a whole row, so in a longer one it would waste more than the padding did.
_CLIPS_A_ROW = 8
_STEP = 16  # Rows are padded to multiples of this, since each width is compiled.
_PASS = 24  # One more pass over the weights costs as much as so many frames.
_PART_A_CORE = 400  # The activations of a larger part outgrow the caches.


def run_packed(layers: Callable[[np.ndarray, np.ndarray], jax.Array], clips: Sequence[np.ndarray]) -> None:
    """Replaces the states float[T, D] of each clip with what `layers` make of them.

    `layers` take states[B, T, D] and lengths[B, K], and keep a row's clips apart. No mask stops a NaN, so a clip that
    has one is left as it is.
    """
    sound = [clip for clip in clips if len(clip) and np.isfinite(clip).all()]
    rows = [[sound[place] for place in row] for row in pack([len(clip) for clip in sound])]
    widths = [_padded(sum(map(len, row))) for row in rows]
    for part in parts(widths):
        states = np.zeros((len(part), widths[part[0]], sound[0].shape[1]), sound[0].dtype)
        lengths = np.zeros((len(part), _CLIPS_A_ROW), np.int32)
        for row, place in enumerate(part):
            lengths[row, : len(rows[place])] = [len(clip) for clip in rows[place]]
            np.concatenate(rows[place], out=states[row, : lengths[row].sum()])
        for place, after, ends in zip(part, np.asarray(layers(states, lengths)), lengths.cumsum(axis=1), strict=True):
            for clip, piece in zip(rows[place], np.split(after, ends), strict=False):
                clip[:] = piece


def pack(lengths: Sequence[int]) -> list[list[int]]:
    """The clips of each row. From the longest down, each goes into the first row that has room for it."""
    rows: list[list[int]] = []

    def has_room(row: list[int], clip: int) -> bool:
        return len(row) < _CLIPS_A_ROW and sum(lengths[each] for each in [*row, clip]) <= _ROW

    for clip in _longest_first(lengths):
        if row := next((row for row in rows if has_room(row, clip)), None):
            row.append(clip)
        else:
            rows.append([clip])
    return rows


def parts(widths: Sequence[int]) -> list[list[int]]:
    """The rows that go through the layers together, widest first. Each part has a power of two, so shapes are few.

    Rows are split wherever that saves more than a pass costs, and wherever they are too many for the cores.
    """
    largest = _PART_A_CORE * cores()

    def cost(parts: list[list[int]]) -> int:
        return sum(len(rows) * widths[rows[0]] + _PASS for rows in parts)

    def cheapest(rows: list[int]) -> list[list[int]]:
        if len(rows) <= 1:
            return [rows] if rows else []
        half = 1 << (len(rows) - 1).bit_length() - 1
        halves = cheapest(rows[:half]) + cheapest(rows[half:])
        fits = len(rows) == 2 * half and len(rows) * widths[rows[0]] <= largest
        return min([rows], halves, key=cost) if fits else halves

    return cheapest(_longest_first(widths))


def _padded(frames: int) -> int:
    return -(-bucket(frames * FRAME) // (_STEP * FRAME)) * _STEP


def _longest_first(lengths: Sequence[int]) -> list[int]:
    return sorted(range(len(lengths)), key=lambda place: -lengths[place])

"""Weights that were rounded to int8, in a file that later runs map into memory as it is.

A file has the length of its header, the header, and then each array at a multiple of 64 bytes, where a CPU device
adopts it without a copy. Its name is a digest of all that it was made from, and of the format's version.
"""

import contextlib
import hashlib
import json
import mmap
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import filelock
import jax.numpy as jnp
import numpy as np

from jaxbias.io import storage
from jaxbias.models import cache

VERSION = 1  # of the layout, and of the rounding

Weights = list[list[np.ndarray]]  # the arrays of each weight

_ALIGNMENT, _LENGTH_BYTES = 64, 8
_MOST_FILES = 4  # beyond these, the one that was used longest ago is deleted


def kept_weights(sources: Sequence[Path], recipe: object, make: Callable[[], Weights]) -> Weights:
    """What `make` gives, which depends only on the files `sources` and on the `repr` of `recipe`."""
    if not (folder := cache.folder("int8-weights")):
        return make()
    stamps = [(str(file.resolve()), (facts := file.stat()).st_size, facts.st_ctime_ns) for file in sources]
    path = folder / f"{hashlib.sha256(repr((VERSION, stamps, recipe)).encode()).hexdigest()}.weights"
    with contextlib.suppress(OSError, ValueError, TypeError):  # there is none, or it is damaged
        return _mapped(path)
    weights = make()
    # Of hosts that start together only one writes, and a full disk costs only time.
    with contextlib.suppress(OSError), filelock.FileLock(folder / "lock", blocking=False):
        by_last_use = sorted(folder.glob("*.weights"), key=os.path.getmtime, reverse=True)
        for file in [*by_last_use[_MOST_FILES - 1 :], *folder.glob("*.unfinished")]:
            file.unlink()
        storage.write(str(path), _chunks(weights))
    return weights


def _chunks(weights: Weights) -> Iterator[bytes]:
    header = json.dumps([[(array.dtype.name, array.shape) for array in arrays] for arrays in weights]).encode()
    yield _filled(len(header).to_bytes(_LENGTH_BYTES, "little") + header)
    yield from (_filled(array.tobytes()) for arrays in weights for array in arrays)


def _mapped(path: Path) -> Weights:
    with path.open("rb") as file:
        memory = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    end = _LENGTH_BYTES + int.from_bytes(memory[:_LENGTH_BYTES], "little")
    header = json.loads(memory[_LENGTH_BYTES:end])

    def following(dtype: str, shape: list[int]) -> np.ndarray:
        nonlocal end
        array = np.ndarray(shape, jnp.dtype(dtype), memory, start := _aligned(end))
        end = start + array.nbytes
        return array

    weights = [[following(*array) for array in arrays] for arrays in header]
    # Touching each page now, on another core, spares the first clip from waiting for them.
    threading.Thread(target=np.frombuffer(memory, np.uint8)[:: mmap.PAGESIZE].max, daemon=True).start()
    with contextlib.suppress(OSError):
        path.touch()
    return weights


def _filled(chunk: bytes) -> bytes:
    return chunk.ljust(_aligned(len(chunk)), b"\0")


def _aligned(offset: int) -> int:
    return offset + -offset % _ALIGNMENT

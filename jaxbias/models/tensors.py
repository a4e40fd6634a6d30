"""Reads weights into memory that a CPU device adopts as it is, so that each is copied once and never held twice."""

import contextlib
import functools
import json
import math
import mmap
import os
import pickle
import weakref
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO

import jax.numpy as jnp
import numpy as np
import safetensors

from jaxbias.errors import ModelError

Tensors = Mapping[str, Callable[[], np.ndarray]]  # each is read when it is called

_FLOATS = {"F64": jnp.float64, "F32": jnp.float32, "F16": jnp.float16, "BF16": jnp.bfloat16}
_LENGTH_BYTES = 8  # a file has the length of its header, the header, and then the tensors


def open_weights(path: Path) -> Tensors:
    return open_safetensors(path) if path.suffix == ".safetensors" else open_pickled(path, path)


def open_pickled(file: IO[bytes] | Path, path: Path) -> Tensors:
    """The tensors that PyTorch saved in `file`, which is `path` or lies in it. Each can be read once."""
    try:
        import torch
    except ImportError:
        raise ModelError(f"reading {path} needs PyTorch; install jaxbias with its `nemo` extra") from None

    try:
        stored = torch.load(file, map_location="cpu", weights_only=True)  # which runs no pickled code
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError) as error:
        raise ModelError(
            f"the weights in {path} are damaged or hold more than tensors; download or save them again"
        ) from error
    return {name: functools.partial(lambda name: stored.pop(name).detach().float().numpy(), name) for name in stored}


def open_safetensors(path: Path) -> Tensors:
    """The library checks the file, but reads only onto the heap, and a second copy would take three times as long."""
    try:
        with safetensors.safe_open(path, "numpy", backend="pread") as checked:
            file = _File(path)
            return {name: functools.partial(file.read, name) for name in checked.offset_keys()}
    except (safetensors.SafetensorError, OSError) as error:
        raise ModelError(f"cannot read {path} ({error}); download or copy it again") from error


def on_own_pages(tensor: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """`tensor` as `dtype`. The copies that JAX makes on the heap would leave a tenth as much again in holes."""
    if tensor.dtype == dtype and tensor.flags.c_contiguous and tensor.ctypes.data % mmap.PAGESIZE == 0:
        return tensor
    copy = _empty(tensor.shape, dtype)
    copy[...] = tensor
    return copy


def pages(size: int) -> mmap.mmap:
    """So many bytes apart from the heap, on huge pages where the kernel has them."""
    block = mmap.mmap(-1, max(size, 1), flags=mmap.MAP_PRIVATE)
    with contextlib.suppress(AttributeError, OSError):
        block.madvise(mmap.MADV_HUGEPAGE)
    return block


class _File:
    """Stays open, so that all tensors come from one file even if training saves another in its place."""

    def __init__(self, path: Path) -> None:
        self._path, self._descriptor = path, os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        length = int.from_bytes(os.read(self._descriptor, _LENGTH_BYTES), "little")
        self._header, self._start = json.loads(os.read(self._descriptor, length)), _LENGTH_BYTES + length

    def read(self, name: str) -> np.ndarray:
        entry = self._header[name]
        if (stored := entry["dtype"]) not in _FLOATS:
            raise ModelError(f"{self._path} has weights of type {stored}; use the model as it was before quantising")
        tensor = _empty(entry["shape"], np.dtype(_FLOATS[stored]))
        target = tensor.reshape(-1).view(np.uint8).data
        if os.preadv(self._descriptor, [target], self._start + entry["data_offsets"][0]) < tensor.nbytes:
            raise ModelError(f"{self._path} was cut short while it was read; download or copy it again")
        return tensor


def _empty(shape: Sequence[int], dtype: np.dtype) -> np.ndarray:
    return np.ndarray(shape, dtype, pages(math.prod(shape) * dtype.itemsize))

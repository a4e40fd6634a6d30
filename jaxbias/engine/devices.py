"""Suits a job to the machine: the dtype, the size of a batch, and the cores for each stage."""

import dataclasses
import os

import jax

from jaxbias.audio import SAMPLE_RATE
from jaxbias.errors import InputError
from jaxbias.models import Model, cache, load_model
from jaxbias.models.machine import choose_dtype, cores

READ_TIMEOUT = 120.0

_MAX_WORKERS = 64
_SECONDS_A_CORE, _MAX_CPU_SECONDS = 64.0, 256.0  # of audio in a batch
_SECONDS_A_GIGABYTE = 32.0


@dataclasses.dataclass(frozen=True, kw_only=True)
class Resources:
    """How a job uses the machine. None of this changes a transcript.

    Attributes:
        batch_seconds: the padded audio that one device takes at once.
        max_rows: the most clips that it takes, however short.
        batch_size: the clips that it takes instead, whatever their length.
        readers: processes that decode files.
        files_at_once: the most that a reader is given in one call.
        lanes: batches under way at once. One runs while the host packs or unpacks another, or on the cores that a
            search leaves idle.
        drafters: each lane's processes for the host's steps within a batch. With none, the lane takes those itself.
        formatters: threads that finish transcripts.
        format_apart: whether each of those has a process.
        read_timeout: the seconds after which a silent reader counts as stalled.
    """

    batch_seconds: float = 64.0
    max_rows: int = 16
    batch_size: int | None = None
    readers: int = 1
    files_at_once: int = 1
    lanes: int = 1
    drafters: int = 0
    formatters: int = 4  # they may wait for uploads
    format_apart: bool = False
    read_timeout: float = READ_TIMEOUT

    def __post_init__(self) -> None:
        for name, count in ("batch_size", self.batch_size), ("workers", self.readers):
            if count is not None and not (type(count) is int and count > 0):
                raise InputError(f"{name} is {count!r}; give a whole number, 1 or more")

    def capacity(self, samples: int) -> int:
        """The clips of this padded length that one device takes at once."""
        fitting = min(max(round(self.batch_seconds * SAMPLE_RATE / samples), 1), self.max_rows)
        return self.batch_size or 1 << (fitting.bit_length() - 1)


def choose_resources(
    *, batch_size: int | None = None, workers: int | None = None, read_timeout: float = READ_TIMEOUT
) -> Resources:
    """On a CPU the model needs nearly all the cores. Beside an accelerator the host has to keep up with it."""
    device = jax.local_devices()[0]
    count = cores()
    if device.platform == "cpu":
        readers = min(1 + count // 8, _MAX_WORKERS)
        batch_seconds = min(_SECONDS_A_CORE * count, _MAX_CPU_SECONDS)
        resources = Resources(batch_seconds=batch_seconds, readers=readers, lanes=min(count, 2))
    else:
        gigabytes = (device.memory_stats() or {}).get("bytes_limit", 8e9) / 1e9
        readers = min(max(count - 2, 1), _MAX_WORKERS)
        resources = Resources(
            batch_seconds=_SECONDS_A_GIGABYTE * gigabytes,
            max_rows=256,
            readers=readers,
            files_at_once=32,
            lanes=3,
            drafters=max(count // 8, 1),
            formatters=1 + readers // 4,
            format_apart=True,
        )
    readers = readers if workers is None else workers
    return dataclasses.replace(resources, readers=readers, batch_size=batch_size, read_timeout=read_timeout)


def open_model(name: str | os.PathLike[str], dtype: str | None = None) -> Model:
    """The model on all of this host's devices, with what it rounds and compiles kept for the next run."""
    cache.turn_on()
    model = load_model(name, dtype=dtype or choose_dtype())
    return model.replicate(jax.local_devices()) if jax.local_device_count() > 1 else model


def as_model(model: object, dtype: str | None = None) -> Model:
    """A caller's model, or the one that it names."""
    if not isinstance(model, Model | str | os.PathLike):
        raise InputError(f"the model is a {type(model).__name__}; give a hub name, a folder, or what load_model gave")
    return model if isinstance(model, Model) else open_model(model, dtype)

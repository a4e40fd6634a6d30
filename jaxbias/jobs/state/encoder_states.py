"""Encoder states on a disk or in a bucket, so that audio can be searched again without being encoded again."""

import dataclasses
import functools
import hashlib
import threading
from collections.abc import Callable
from typing import Any

import jax
import safetensors.numpy
from numpy import array

from jaxbias.audio.windows import Window
from jaxbias.engine import devices
from jaxbias.engine.drafting import SavedStates
from jaxbias.errors import JobError
from jaxbias.io import storage
from jaxbias.models import Model, cache, load_model
from jaxbias.search import EncoderOutput

VERSION = 1


class StateStore:
    """A safetensors file for each window, named by a digest of its samples. A folder serves one model and dtype."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def path(self, window: Window) -> str:
        digest = hashlib.sha256(window.samples.data).hexdigest()
        return f"{self._folder}/{digest[:2]}/{digest[2:32]}.safetensors"

    def load(self, path: str) -> SavedStates | None:
        """None if there is no such file, or if it is damaged, so that the window is encoded again."""
        try:
            arrays = safetensors.numpy.load(storage.read(path))
        except (FileNotFoundError, safetensors.SafetensorError):
            return None
        if (version := int(arrays["version"])) != VERSION:
            raise JobError(f"{path} has version {version}, and this reads {VERSION}; upgrade jaxbias")
        return SavedStates(arrays["states"].view(bytes(arrays["dtype"]).decode()), int(arrays["length"]))

    def save(self, path: str, saved: SavedStates) -> None:
        dtype = array(bytearray(saved.states.dtype.name.encode()))  # NumPy's side of safetensors lacks bfloat16
        arrays = {"version": array(VERSION), "length": array(saved.length), "dtype": dtype}
        storage.write(path, [safetensors.numpy.save({**arrays, "states": saved.states.view("uint8")})])


@dataclasses.dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _LateEncoder(Model):
    """A model without its encoder. It loads the `whole` one when it is first asked to encode."""

    whole: Callable[[], Model]
    lock: Any = dataclasses.field(default_factory=threading.Lock)

    def encode(self, *args: Any, **keywords: Any) -> EncoderOutput:
        with self.lock:
            model = self.whole()
        return dataclasses.replace(model.encode(*args, **keywords), decoder=self.decoder)


def open_decoder(name: str, dtype: str) -> Model:
    """Like `open_model`, but the encoder, which is nearly all the weights, loads only if a window has no states."""
    cache.turn_on()
    model = load_model(name, dtype=dtype, encoder=False)
    model = model.replicate(jax.local_devices()) if jax.local_device_count() > 1 else model
    fields = {field.name: getattr(model, field.name) for field in dataclasses.fields(model)}
    return _LateEncoder(**fields, whole=functools.cache(functools.partial(devices.open_model, name, dtype)))

"""What every model family loads into: an encoder as a row of stages, and the decoder that goes with it."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Self

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from jaxbias.audio import SAMPLE_RATE, SpeechGate
from jaxbias.errors import AudioError, ModelError
from jaxbias.models.machine import on_cpu
from jaxbias.models.padding import bucket, parts
from jaxbias.models.staging import Staging
from jaxbias.search import Decoder, EncoderOutput
from jaxbias.tokenizers import Tokenizer

# A pytree of weights that maps (x[B, ...], lengths[B]) to the next such pair, each row on its own.
Stage = Callable[[jax.Array, jax.Array], tuple[jax.Array, jax.Array]]

_BY_CLIP = PartitionSpec("batch")
_DEFAULT_GATE = SpeechGate()
_STAGING = Staging()


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A speech model, ready to encode.

    Attributes:
        stages: take samples[B, N] to states[B, T, D]. Each is compiled alone, so layers that are alike compile once.
        decoder: what the search needs to turn those states into tokens.
        max_seconds: the longest clip that the model transcribes well.
        padded_length: the N for a batch whose longest clip has so many samples.
        mesh: the devices that share a batch; None for the default device.
    """

    stages: tuple[Stage, ...]
    decoder: Decoder
    max_seconds: float
    padded_length: Callable[[int], int] = bucket
    mesh: Mesh | None = None

    @property
    def tokenizer(self) -> Tokenizer:
        return self.decoder.tokenizer

    def encode(self, clips: Sequence[np.ndarray], *, gate: SpeechGate | None = _DEFAULT_GATE) -> EncoderOutput:
        """One row of states for each clip of 16 kHz mono float samples. Returns before the device has finished.

        A clip may be empty. One that `gate` finds no speech in is decoded without bias; None lets all through.
        """
        clips = self._checked(clips)
        states, frames = self._in_parts(clips) if on_cpu() and not self.mesh else self._at_once(clips)
        has_speech = gate and self.put(np.array([gate(clip) for clip in clips]))
        return EncoderOutput(states, frames, self.decoder, has_speech)

    def forward(self, x: jax.Array, lengths: jax.Array) -> tuple[jax.Array, jax.Array]:
        """The device half of `encode`: from padded samples[B, N] and lengths[B] to states[B, T, D] and lengths."""
        if not self.stages:
            raise ModelError("this model was loaded without its encoder; leave out encoder=False to encode audio")
        for stage in self.stages:
            x, changed = _run(stage, x, lengths, self.mesh)
            lengths = lengths if changed is None else changed
        return x, lengths

    def replicate(self, devices: Sequence[jax.Device]) -> Self:
        """This model with its weights on each of `devices`, which then take equal shares of every batch."""
        mesh = Mesh(np.array(devices), tuple(_BY_CLIP))
        stages, decoder = jax.device_put((self.stages, self.decoder), NamedSharding(mesh, PartitionSpec()))
        return dataclasses.replace(self, stages=stages, decoder=decoder, mesh=mesh)

    def put(self, rows: np.ndarray) -> jax.Array:
        """rows[B, ...] on the model's devices, each of which gets its share."""
        return jax.device_put(rows, self.mesh and NamedSharding(self.mesh, _BY_CLIP))

    def _at_once(self, clips: list[np.ndarray]) -> tuple[jax.Array, jax.Array]:
        lengths = np.array([len(clip) for clip in clips], np.int32)
        samples = _STAGING.padded(clips, self.padded_length(int(lengths.max())))
        return self.forward(self.put(samples), self.put(lengths))

    def _in_parts(self, clips: list[np.ndarray]) -> tuple[jax.Array, jax.Array]:
        """A CPU pays in full for padding, and gains little from a large batch."""
        places = parts([len(clip) and self.padded_length(len(clip)) for clip in clips])
        if not places or len(places[0]) == len(clips):
            return self._at_once(clips)
        encoded = [self._at_once([clips[row] for row in rows]) for rows in places]
        states, frames = (jnp.zeros((len(clips), *field.shape[1:]), field.dtype) for field in encoded[0])
        for rows, part in zip(places, encoded, strict=True):
            states, frames = _set_rows(states, frames, np.array(rows), *part)
        return states, frames

    def _checked(self, clips: Sequence[np.ndarray]) -> list[np.ndarray]:
        arrays = [np.asarray(clip) for clip in (clips if isinstance(clips, Iterable) else [clips])]
        if not arrays:
            raise AudioError("there are no clips to encode; give a list of at least one")
        if self.mesh and len(arrays) % self.mesh.size:
            raise AudioError(f"{len(arrays)} clips do not divide among {self.mesh.size} devices; add empty clips")
        for row, clip in enumerate(arrays):
            if clip.ndim != 1 or clip.dtype.kind != "f":
                raise AudioError(
                    f"clip {row} is {clip.dtype} of shape {clip.shape}; give a list of one-dimensional float arrays, "
                    "such as [load_audio(path)]"
                )
            if len(clip) > self.max_seconds * SAMPLE_RATE:
                raise AudioError(
                    f"clip {row} lasts {len(clip) / SAMPLE_RATE:.2f} s, above this model's {self.max_seconds:g} s; "
                    "cut it, or use `jaxbias transcribe`, which takes recordings of any length"
                )
        return arrays


@functools.partial(jax.jit, static_argnames="mesh")
def _run(stage: Stage, x: jax.Array, lengths: jax.Array, mesh: Mesh | None) -> tuple[jax.Array, jax.Array | None]:
    """Lengths that a stage only passes on come back as None.

    So the host can read them early, and prepare the search while the device is still encoding.
    """

    def run(stage: Stage, x: jax.Array, lengths: jax.Array) -> tuple[jax.Array, jax.Array | None]:
        x, after = stage(x, lengths)
        return x, None if after is lengths else after

    if mesh is not None:
        run = jax.shard_map(run, mesh=mesh, in_specs=(PartitionSpec(), _BY_CLIP, _BY_CLIP), out_specs=_BY_CLIP)
    return run(stage, x, lengths)


@functools.partial(jax.jit, donate_argnames="states")
def _set_rows(
    states: jax.Array, frames: jax.Array, rows: jax.Array, part: jax.Array, part_frames: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """states[B, T, D] and frames[B], with a part of fewer rows and no more frames at `rows`."""
    return states.at[rows, : part.shape[1]].set(part), frames.at[rows].set(part_frames)

"""What every model family loads into: an encoder as a row of stages, and the decoder that goes with it."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import Self

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from jaxbias.audio import SAMPLE_RATE, SpeechGate
from jaxbias.errors import AudioError, ModelError
from jaxbias.models.machine import on_cpu
from jaxbias.models.packing import run_packed
from jaxbias.models.padding import bucket, octave
from jaxbias.models.staging import Staging
from jaxbias.models.tracing import kept_jit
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
        packing_stages: how many of the last stages also take rows of K clips end to end, with lengths[B, K].
    """

    stages: tuple[Stage, ...]
    decoder: Decoder
    max_seconds: float
    padded_length: Callable[[int], int] = bucket
    mesh: Mesh | None = None
    packing_stages: int = 0

    @property
    def tokenizer(self) -> Tokenizer:
        return self.decoder.tokenizer

    @property
    def packs(self) -> bool:
        """Whether a batch costs what its clips do, and not what its longest does for each row."""
        return self.on_one_cpu and self.packing_stages > 0

    @property
    def on_one_cpu(self) -> bool:
        return on_cpu() and not self.mesh

    def encode(self, clips: Sequence[np.ndarray], *, gate: SpeechGate | None = _DEFAULT_GATE) -> EncoderOutput:
        """One row of states for each clip of 16 kHz mono float samples. It does not wait for an accelerator.

        A clip may be empty. One that `gate` finds no speech in is decoded without bias; None lets all through.
        """
        clips = self._checked(clips)
        states, frames = self._in_parts(clips) if self.on_one_cpu else self._at_once(clips)
        has_speech = gate and self.put(np.array([gate(clip) for clip in clips]))
        return EncoderOutput(states, frames, self.decoder, has_speech)

    def forward(self, x: jax.Array, lengths: jax.Array) -> tuple[jax.Array, jax.Array]:
        """The device half of `encode`: from padded samples[B, N] and lengths[B] to states[B, T, D] and lengths."""
        if not self.stages:
            raise ModelError("this model was loaded without its encoder; leave out encoder=False to encode audio")
        return self._through(self.stages, x, lengths)

    def replicate(self, devices: Sequence[jax.Device]) -> Self:
        """This model with its weights on each of `devices`, which then take equal shares of every batch."""
        mesh = Mesh(np.array(devices), tuple(_BY_CLIP))
        stages, decoder = jax.device_put((self.stages, self.decoder), NamedSharding(mesh, PartitionSpec()))
        return dataclasses.replace(self, stages=stages, decoder=decoder, mesh=mesh)

    def put(self, rows: np.ndarray | jax.Array) -> jax.Array:
        """rows[B, ...] on the model's devices, each of which gets its share."""
        return jax.device_put(rows, self.mesh and NamedSharding(self.mesh, _BY_CLIP))

    def _at_once(self, clips: list[np.ndarray]) -> tuple[jax.Array, jax.Array]:
        return self.forward(*self._laid_out(clips, self.padded_length(max(map(len, clips)))))

    def _in_parts(self, clips: list[np.ndarray]) -> tuple[jax.Array, jax.Array]:
        """A CPU gains little from a large batch. So clips go one by one, and then packed where the stages allow it."""
        if not self.stages:
            return self._at_once(clips)
        split = len(self.stages) - self.packing_stages
        first, rest = self.stages[:split], self.stages[split:]

        def begin(clip: np.ndarray) -> tuple[np.ndarray, int]:
            """One clip's states[T, D] after the first stages, and its length. Packing drops any further padding."""
            usual = self.padded_length(len(clip))
            padded = octave(usual) if rest else usual
            [x], [length] = jax.device_get(self._through(first, *self._laid_out([clip], padded)))
            return x[: -(-len(x) * usual // padded)], length

        alone = {row: begin(clip) for row, clip in enumerate(clips) if len(clip)} or {0: begin(clips[0])}
        longest = max((x for x, _ in alone.values()), key=len)
        states, frames = np.zeros((len(clips), *longest.shape), longest.dtype), np.zeros(len(clips), np.int32)
        for row, (x, length) in alone.items():
            states[row, : len(x)], frames[row] = x, length
        if rest:
            filled = [each[:length] for each, length in zip(states, frames, strict=True)]
            run_packed(lambda x, lengths: self._through(rest, self.put(x), self.put(lengths))[0], filled)
        return self.put(states), self.put(frames)

    def _laid_out(self, clips: list[np.ndarray], length: int) -> tuple[jax.Array, jax.Array]:
        return self.put(_STAGING.padded(clips, length)), self.put(np.array([len(clip) for clip in clips], np.int32))

    def _through(self, stages: Sequence[Stage], x: jax.Array, lengths: jax.Array) -> tuple[jax.Array, jax.Array]:
        for stage in stages:
            x, changed = _run(stage, x, lengths, self.mesh)
            lengths = lengths if changed is None else changed
        return x, lengths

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


@kept_jit("mesh")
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

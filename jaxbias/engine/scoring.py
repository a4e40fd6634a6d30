"""Has the devices score any number of texts, in rounds of a few shapes."""

import functools
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, PartitionSpec

from jaxbias.engine.searching import bucketed, sharing
from jaxbias.models.layers import on_cpu
from jaxbias.search import Decoder, EncoderOutput, Texts

_TEXTS_ON_A_CPU, _TEXTS_ELSEWHERE = 16, 256  # that one device scores at once
_LEAST_PLACES, _LEAST_SPAN = 40, 48  # these hold nearly every text, and are doubled for the others
_EMPTY = -1  # the place of a text that only fills a round up


def score(batch: EncoderOutput, texts: Texts) -> np.ndarray:
    """float32[Q], the forced scores of `texts`, which are on the host. Each device takes those of its own rows."""
    states = bucketed(batch.states)
    mesh, axis = sharing(states)
    devices = mesh.shape[axis[0]] if mesh and axis else 1
    owners, rows = np.divmod(texts.rows, len(states) // devices)
    fields = [np.concatenate([field, 0 * field[:1]]) for field in (rows, *texts[1:])]  # the last is the empty text
    rounds = _rounds(np.asarray(owners), np.asarray(texts.lengths), devices)
    scores = np.zeros(len(rows) + 1, np.float32)
    shaped = (_shaped(*(field[places] for field in fields)) for places in rounds)
    scores[rounds] = jax.device_get([_score(batch.decoder, states, *each, mesh, axis) for each in shaped])
    return scores[:-1]


def _rounds(owners: np.ndarray, lengths: np.ndarray, devices: int) -> np.ndarray:
    """int[R, devices × size]: the places of each round's texts. Those of like length go together."""
    size, by_length = _TEXTS_ON_A_CPU if on_cpu() else _TEXTS_ELSEWHERE, np.argsort(lengths, kind="stable")
    shares = [by_length[owners[by_length] == device] for device in range(devices)]
    count = -(-max(map(len, shares)) // size)
    padded = [np.pad(share, (0, count * size - len(share)), constant_values=_EMPTY) for share in shares]
    return np.stack(padded).reshape(devices, count, size).swapaxes(0, 1).reshape(count, -1)


def _shaped(rows: Any, starts: Any, stops: Any, tokens: Any, given: Any, lengths: Any) -> tuple[Texts, int]:
    """One round's texts, and the span that holds their frames."""
    places = _doubled(_LEAST_PLACES, int(lengths.max()) + 1)
    tokens = np.pad(tokens[:, :places], ((0, 0), (0, max(places - tokens.shape[1], 0))))
    return Texts(rows, starts, stops, tokens, given, lengths), _doubled(_LEAST_SPAN, int((stops - starts).max()))


def _doubled(size: int, needed: int) -> int:
    return size << max(-(-needed // size) - 1, 0).bit_length()


@functools.partial(jax.jit, static_argnames=("span", "mesh", "axis"))
def _score(
    decoder: Decoder, states: jax.Array, texts: Texts, span: int, mesh: Mesh | None, axis: PartitionSpec | None
) -> jax.Array:
    def run(decoder: Decoder, states: jax.Array, texts: Texts) -> jax.Array:
        with jax.default_matmul_precision("float32"):
            return decoder.score(states, texts, span)

    if mesh is not None:
        run = jax.shard_map(run, mesh=mesh, in_specs=(PartitionSpec(), axis, axis), out_specs=axis)
    return run(decoder, states, texts)

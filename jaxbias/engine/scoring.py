"""Has the devices score any number of texts, in rounds of a few shapes."""

import jax
import numpy as np
from jax.sharding import Mesh, PartitionSpec

from jaxbias.engine.searching import bucketed, sharing
from jaxbias.models.machine import on_cpu
from jaxbias.models.padding import doubled
from jaxbias.models.tracing import kept_jit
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
    groups = _groups(np.asarray(texts.rows), np.asarray(texts.lengths), batch.decoder.texts_together)
    rounds = _rounds([groups[owners[groups[:, 0]] == device] for device in range(devices)])
    scores = np.zeros(len(rows) + 1, np.float32)
    shaped = (_shaped(batch.decoder, Texts(*(field[places] for field in fields))) for places in rounds)
    scores[rounds] = jax.device_get([_score(batch.decoder, states, *each, mesh, axis) for each in shaped])
    return scores[:-1]


def _groups(rows: np.ndarray, lengths: np.ndarray, size: int) -> np.ndarray:
    """int[G, size]: the places of texts that share a row. The groups with the shortest texts come first."""
    order = np.lexsort((lengths, rows))
    ranks = (np.arange(len(rows)) - np.searchsorted(rows[order], rows[order])) % size
    groups = np.full(((ranks == 0).sum(), size), _EMPTY)
    groups[np.cumsum(ranks == 0) - 1, ranks] = order
    return groups[np.argsort(np.append(lengths, 0)[groups].max(axis=1), kind="stable")]


def _rounds(shares: list[np.ndarray]) -> np.ndarray:
    """From each device's groups to int[R, devices × size], the places of each round's texts."""
    size = max(_TEXTS_ON_A_CPU if on_cpu() else _TEXTS_ELSEWHERE, shares[0].shape[1])
    count = -(-max(share.size for share in shares) // size)
    padded = [np.pad(share.ravel(), (0, count * size - share.size), constant_values=_EMPTY) for share in shares]
    return np.stack(padded).reshape(len(shares), count, size).swapaxes(0, 1).reshape(count, -1)


def _shaped(decoder: Decoder, texts: Texts) -> tuple[Texts, int]:
    """One round's texts, and the span that holds them."""
    places, tokens = doubled(_LEAST_PLACES, int(texts.lengths.max()) + 1), texts.tokens
    tokens = np.pad(tokens[:, :places], ((0, 0), (0, max(places - tokens.shape[1], 0))))  # type: ignore[assignment]
    return texts._replace(tokens=tokens), doubled(_LEAST_SPAN, decoder.span(texts))


@kept_jit("span", "mesh", "axis")
def _score(
    decoder: Decoder, states: jax.Array, texts: Texts, span: int, mesh: Mesh | None, axis: PartitionSpec | None
) -> jax.Array:
    def run(decoder: Decoder, states: jax.Array, texts: Texts) -> jax.Array:
        with jax.default_matmul_precision("float32"):
            return decoder.score(states, texts, span)

    if mesh is not None:
        run = jax.shard_map(run, mesh=mesh, in_specs=(PartitionSpec(), axis, axis), out_specs=axis)
    return run(decoder, states, texts)

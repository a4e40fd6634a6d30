"""Runs the searches on the devices."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from jaxbias.engine.checking import checked_input
from jaxbias.engine.options import checked_beam, checked_strength
from jaxbias.errors import InputError
from jaxbias.models.tracing import kept_jit
from jaxbias.search import Automaton, Bias, Decoder, EncoderOutput, Tokens, Wording
from jaxbias.search.records import HASH_BASE
from jaxbias.tokenizers import Tokenizer
from jaxbias.transcript.timed import PUNCTUATION
from jaxbias.vocabulary.folding import fold

_UNSAID = str.maketrans("", "", PUNCTUATION.replace("'", ""))


def decode_tokens(
    encoder_out: Any,
    arrays: Automaton | None,
    *,
    lengths: Any = None,
    beam_size: int = 1,
    strength: Any = None,
) -> Tokens:
    """The biased search alone, with no guard and no text. It can be called inside your own `jit` or `shard_map`.

    Args:
        encoder_out: an `EncoderOutput`, or CTC logits float[B, T, V].
        arrays: the `.arrays` of compiled tables, or None for no bias.
        lengths: int[B], the frames of each row, for bare logits.
        beam_size: 1 is greedy. It is part of the compiled program.
        strength: a number or a traced scalar; None takes the tables' default.
    """
    beam_size = checked_beam(beam_size)
    if not isinstance(strength, jax.core.Tracer | None):
        strength = checked_strength(strength)
    if not isinstance(arrays, Automaton | None):
        raise InputError(f"the arrays are a {type(arrays).__name__}; give the `.arrays` of compiled tables")
    batch = checked_input(encoder_out, lengths, arrays.tokenizer if arrays else None)
    if arrays is None:
        strength = 0.0
    else:
        default = arrays.beam_strength if beam_size > 1 else arrays.greedy_strength
        strength = jnp.clip(default if strength is None else strength, 0, arrays.max_strength)
    strengths = jnp.outer(batch.has_speech, jnp.array([strength, 0], jnp.float32))
    return search(batch, [(Bias(arrays, None, strengths), beam_size)])[0]


def search(batch: EncoderOutput, searches: list[tuple[Bias, int]]) -> list[Tokens]:
    """Runs one bias and beam size on a checked batch, or plain greedy search and then one.

    If the states are sharded, each device takes its own rows.
    """
    decoder, lengths = batch.decoder, batch.lengths
    states = bucketed(batch.states)
    if decoder.invents_in_silence:
        lengths = lengths * batch.has_speech
    biases, sizes = [bias for bias, _ in searches], tuple(size for _, size in searches)
    wording = _wording(decoder.tokenizer) if max(sizes) > 1 and decoder.tokenizer is not None else None
    return _search(decoder, states, lengths, biases, wording, sizes, *sharing(states))


@kept_jit("sizes", "mesh", "rows")
def _search(
    decoder: Decoder,
    states: jax.Array,
    lengths: jax.Array,
    biases: list[Bias],
    wording: Wording | None,
    sizes: tuple[int, ...],
    mesh: Mesh | None,
    rows: PartitionSpec | None,
) -> list[Tokens]:
    def run(decoder: Decoder, states: jax.Array, lengths: jax.Array, biases: list[Bias], wording: Any) -> list[Tokens]:
        states = states if states.shape[1] else jnp.pad(states, ((0, 0), (0, 1), (0, 0)))
        wording = wording or Wording.of_ids(decoder.width(states))
        with jax.default_matmul_precision("float32"):
            return decoder.search_together(states, lengths, list(zip(biases, sizes, strict=True)), wording)

    if mesh is not None:
        whole = PartitionSpec()
        specs = (whole, rows, rows, [Bias(whole, rows, rows)] * len(biases), whole)  # type: ignore[arg-type]
        run = jax.shard_map(run, mesh=mesh, in_specs=specs, out_specs=rows)
    return run(decoder, states, lengths, biases, wording)


def sharing(states: Any) -> tuple[Mesh | None, PartitionSpec | None]:
    """The devices and the axis over which the rows of `states` are spread, if they are."""
    sharding = None if isinstance(states, jax.core.Tracer | np.ndarray) else states.sharding
    if isinstance(sharding, NamedSharding) and isinstance(sharding.mesh, Mesh) and any(sharding.spec[:1]):
        return sharding.mesh, PartitionSpec(sharding.spec[0])
    return None, None


def bucketed(states: Any) -> Any:
    """Pads the T of states on the host to one of two lengths for each doubling, so that few programs are compiled."""
    if not isinstance(states, np.ndarray):
        return states
    step = 1 << max(states.shape[1].bit_length() - 2, 5)
    return np.pad(states, ((0, 0), (0, -states.shape[1] % step), (0, 0)))


@functools.lru_cache(4)
def _wording(tokenizer: Tokenizer) -> Wording:
    """Each token's share of a polynomial hash over the bytes of the folded text."""
    scale, shift = [], []
    for text in tokenizer.texts:
        said = fold(text.decode(errors="surrogateescape")).translate(_UNSAID).encode(errors="surrogateescape")
        scale.append(pow(HASH_BASE, len(said), 1 << 32))
        shift.append(functools.reduce(lambda digest, byte: (digest * HASH_BASE + byte + 1) % (1 << 32), said, 0))
    return Wording(np.array(scale, np.uint32), np.array(shift, np.uint32))  # type: ignore[arg-type]

"""The decoder of TDT, RNN-T and CTC models."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import jax
import jax.numpy as jnp

from jaxbias.search.automaton import Bias
from jaxbias.search.beam import beam_search
from jaxbias.search.forced import forced_scores
from jaxbias.search.frame_model import FrameModel
from jaxbias.search.greedy import greedy_search
from jaxbias.search.records import Texts, Tokens, Wording

CONTEXT_TOKENS = 10  # a predictor has all but forgotten what came before these


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Transducer(FrameModel):
    """A `FrameModel`, which describes the arguments, with the searches that make it a `Decoder`."""

    least_frames: ClassVar[int] = 0
    texts_together: ClassVar[int] = 1
    takes_language: ClassVar[bool] = False
    invents_in_silence: ClassVar[bool] = False

    def search(self, states: jax.Array, lengths: jax.Array, bias: Bias, wording: Wording, beam_size: int) -> Tokens:
        """The best tokens for `states` float[B, T, D] with `lengths` int32[B]."""
        return self.search_together(states, lengths, [(bias, beam_size)], wording)[0]

    def search_together(
        self, states: jax.Array, lengths: jax.Array, searches: Sequence[tuple[Bias, int]], wording: Wording
    ) -> list[Tokens]:
        (bias, beam_size), with_plain = searches[-1], len(searches) == 2
        if beam_size == 1:
            return greedy_search(self, states, lengths, bias, with_plain=with_plain)[::-1]
        return beam_search(self, states, lengths, bias, wording, beam_size, with_plain=with_plain)[::-1]

    def span(self, texts: Texts) -> int:
        """The frames of the longest text."""
        return int((texts.stops - texts.starts).max())

    def score(self, states: jax.Array, texts: Texts, span: int) -> jax.Array:
        return forced_scores(self, states, texts, span)

    @property
    def context(self) -> int:
        return 0 if self.collapse_repeats else CONTEXT_TOKENS

    def within(self, allowed: Any) -> Self:
        return dataclasses.replace(self, allowed=allowed)

    def speaking(self, language: str | None) -> Self:
        return self

    def width(self, states: jax.Array) -> int:
        """V, the number of tokens scored for `states` float[B, T, D]."""
        leaves, tree = jax.tree.flatten((self, jax.ShapeDtypeStruct((1, states.shape[-1]), states.dtype)))
        return _width(tree, tuple(jax.ShapeDtypeStruct(jnp.shape(leaf), jnp.result_type(leaf)) for leaf in leaves))


def ctc_decoder(
    params: Any = None,
    head: Callable[[Any, jax.Array], jax.Array] | None = None,
    *,
    blank_id: int,
    tokenizer: Any = None,
    frame_seconds: float | None = None,
) -> Transducer:
    """CTC, as a transducer with no predictor. `head` is `(params, states[T, D]) -> logits[T, V]`."""
    return Transducer(
        params,
        _no_state,
        _no_prediction,
        _frame_itself,
        blank_id=blank_id,
        tokenizer=tokenizer,
        frame_seconds=frame_seconds,
        max_symbols=1,
        project=head,
        collapse_repeats=True,
    )


@functools.lru_cache(64)  # tracing a large predictor takes longer than searching a short clip
def _width(tree: Any, shapes: tuple[jax.ShapeDtypeStruct, ...]) -> int:
    def first_logits(model: Transducer, states: jax.Array) -> jax.Array:
        return model.look(model.frames(states, jnp.int32(1))[0][0], model.start()[1].output).logits

    return jax.eval_shape(first_logits, *jax.tree.unflatten(tree, shapes)).shape[0]


def _no_state(params: Any) -> None:
    return None


def _no_prediction(params: Any, state: None, token: jax.Array) -> tuple[None, None]:
    return None, None


def _frame_itself(params: Any, frame: jax.Array, output: None) -> jax.Array:
    return frame

"""Frame-synchronous models (TDT, RNN-T and CTC) as pure functions, and the moves that they allow."""

import dataclasses
from collections.abc import Callable
from typing import Any

import chex
import jax
import jax.numpy as jnp

from jaxbias.search.automaton import Bias
from jaxbias.search.records import PAD, Cursor, Outlook, Predictor, static
from jaxbias.search.sparse import map_where


@dataclasses.dataclass(frozen=True)
class FrameModel:
    """A model made of pure JAX functions, each written for one hypothesis.

    The functions are part of the compiled program: define them once, or each new one compiles again.

    Attributes:
        params: a pytree of arrays, passed first to each function.
        init: `(params) -> state`, the predictor's state before any token.
        predict: `(params, state, token) -> (output, state)`. Its first token is the blank.
        joint: `(params, frame[J], output) -> logits[V + len(durations)]`. V counts the blank.
        blank_id: the blank's place among the V tokens.
        durations: for TDT, the frames that each duration logit stands for. RNN-T has none.
        tokenizer: turns tokens into text. Without it, `decode_batch` uses that of the tables.
        frame_seconds: the length of a frame. Without it, times are counted in frames.
        max_symbols: after this many tokens on one frame, the search moves on.
        project: `(params, states[T, D]) -> frames[T, J]`, the joint's work that no hypothesis affects.
        collapse_repeats: as in CTC, a token that repeats the previous frame's emits nothing.
        allowed: bool[V], the only tokens that it may write. None allows all.
    """

    params: Any
    init: Callable[[Any], Any] = static()
    predict: Callable[[Any, Any, jax.Array], tuple[Any, Any]] = static()
    joint: Callable[[Any, jax.Array, Any], jax.Array] = static()
    _: dataclasses.KW_ONLY
    blank_id: int = static()
    durations: tuple[int, ...] = static(())
    tokenizer: Any = static(None)
    frame_seconds: float | None = static(None)
    max_symbols: int = static(10)
    project: Callable[[Any, jax.Array], jax.Array] | None = static(None)
    collapse_repeats: bool = static(False)
    allowed: Any = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "durations", tuple(map(int, self.durations)))
        if min(self.durations, default=0) < 0 or self.max_symbols < 1:
            raise ValueError(
                f"durations are {self.durations} and max_symbols is {self.max_symbols}; "
                "give durations of 0 or more and max_symbols of 1 or more"
            )

    def frames(self, states: jax.Array, length: jax.Array) -> tuple[jax.Array, jax.Array]:
        """float[T, D] to the joint's frames float[T, J], and whether the first `length` states are sound.

        Minus infinity is: in CTC logits it rules a token out.
        """
        finite = ((states.sum(axis=-1, dtype=jnp.float32) < jnp.inf) | (jnp.arange(len(states)) >= length)).all()
        return self.project(self.params, states) if self.project else states, finite

    def start(self) -> tuple[Cursor, Predictor]:
        """The cursor and the predictor before the first frame."""
        blank, state = jnp.int32(self.blank_id), self.init(self.params)
        shapes = jax.eval_shape(self.predict, self.params, state, blank)
        state = jax.tree.map(lambda field, later: jnp.asarray(field, later.dtype), state, shapes[1])
        output = jax.tree.map(jnp.zeros_like, shapes[0])
        return Cursor(jnp.int32(0), jnp.int32(0), blank), Predictor(output, state, blank)

    def caught_up(self, predictors: Predictor, wanted: jax.Array) -> Predictor:
        """`predictors`, of which those that are `wanted` bool[...] have read their tokens."""

        def read(state: Any, token: jax.Array) -> tuple[Any, Any]:
            return tuple(self.predict(self.params, state, token))

        output, state, unread = predictors
        output, state = map_where(read, wanted & (unread != PAD), state, unread.clip(0), otherwise=(output, state))
        return Predictor(output, state, jnp.where(wanted, PAD, unread))

    def logits(self, frame: jax.Array, output: Any) -> tuple[jax.Array, jax.Array]:
        """The joint's scores of tokens float32[V] and of durations, for one frame and the predictor's `output`."""
        logits = self.joint(self.params, frame, output).astype(jnp.float32)
        chex.assert_rank(logits, 1)
        tokens, lasting = jnp.split(logits, [len(logits) - len(self.durations)])
        return tokens if self.allowed is None else jnp.where(self.allowed, tokens, -jnp.inf), lasting

    def look(self, frame: jax.Array, output: Any) -> Outlook:
        tokens, lasting = jax.lax.optimization_barrier(self.logits(frame, output))  # or each use would repeat work
        duration = jnp.array(self.durations, jnp.int32)[jnp.argmax(lasting)] if self.durations else jnp.int32(0)
        total = jax.nn.logsumexp(tokens)
        return Outlook(tokens, total, duration, jnp.isfinite(total + lasting.sum()))

    def biased(self, logits: jax.Array, cursor: Cursor, bias: Bias, match: jax.Array) -> jax.Array:
        """`logits` float32[V] with the bonuses. A repeated CTC frame gets none."""
        return jnp.where(self.repeats(cursor, jnp.arange(len(logits))), logits, bias.add(match, logits))

    def repeats(self, cursor: Cursor, token: jax.Array) -> jax.Array:
        """Whether `token` only prolongs the one before."""
        return (token == cursor.held) & (token != self.blank_id) & self.collapse_repeats

    def move(self, cursor: Cursor, token: jax.Array, duration: jax.Array) -> tuple[Cursor, jax.Array]:
        """The cursor after choosing `token`, and whether that emits it."""
        emitted = (token != self.blank_id) & ~self.repeats(cursor, token)
        may_stay = emitted & (cursor.symbols + 1 < self.max_symbols)
        jump = jnp.where(may_stay, duration, jnp.maximum(duration, 1))
        symbols = jnp.where(jump > 0, 0, cursor.symbols + 1)
        return Cursor(cursor.frame + jump, symbols, token if self.collapse_repeats else cursor.held), emitted

"""Frame-synchronous models (TDT, RNN-T and CTC) as pure functions, and the moves that they allow."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import chex
import jax
import jax.numpy as jnp

from jaxbias.search.automaton import Bias
from jaxbias.search.records import Cursor, Outlook, select, static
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
        finite = ((states < jnp.inf).all(axis=-1) | (jnp.arange(len(states)) >= length)).all()
        return self.project(self.params, states) if self.project else states, finite

    def start(self) -> tuple[Cursor, tuple[Any, Any]]:
        """The cursor, and the predictor's output and state, before the first frame."""
        blank = jnp.int32(self.blank_id)
        return Cursor(jnp.int32(0), jnp.int32(0), blank), self.predict(self.params, self.init(self.params), blank)

    def observe(self, predictors: tuple[Any, Any], tokens: jax.Array, emitted: jax.Array) -> tuple[Any, Any]:
        """The predictors after `tokens` int32[...], or as they were where nothing is `emitted` bool[...]."""
        after = map_where(functools.partial(self.predict, self.params), emitted, predictors[1], tokens)
        return select(emitted, after, predictors)

    def logits(self, frame: jax.Array, output: Any) -> tuple[jax.Array, jax.Array]:
        """The joint's scores of tokens float32[V] and of durations, for one frame and the predictor's `output`."""
        logits = self.joint(self.params, frame, output).astype(jnp.float32)
        chex.assert_rank(logits, 1)
        tokens, lasting = jnp.split(logits, [len(logits) - len(self.durations)])
        return tokens if self.allowed is None else jnp.where(self.allowed, tokens, -jnp.inf), lasting

    def look(self, frame: jax.Array, output: Any) -> Outlook:
        tokens, lasting = self.logits(frame, output)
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

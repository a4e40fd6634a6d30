"""What a model family gives the engine to turn its encoder's states into tokens."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Protocol, Self, runtime_checkable

import jax

from jaxbias.search.automaton import Bias
from jaxbias.search.records import Texts, Tokens, Wording


@runtime_checkable
class Decoder(Protocol):
    """A frozen dataclass that is a pytree of weights. `Transducer` and `AttentionDecoder` are the two kinds."""

    @property
    def tokenizer(self) -> Any:
        """Turns tokens into text. If it is None, the tables supply one."""

    @property
    def frame_seconds(self) -> float | None:
        """The length of a frame, if it is known."""

    @property
    def blank_id(self) -> int | None:
        """The token that emits nothing, if there is one."""

    @property
    def least_frames(self) -> int:
        """How many states it reads, however short the clip."""

    @property
    def takes_language(self) -> bool:
        """Whether `speaking` makes a difference."""

    @property
    def invents_in_silence(self) -> bool:
        """Whether a clip without speech must not be searched at all."""

    @property
    def context(self) -> int:
        """How many of the tokens before a span bear on its score."""

    @property
    def texts_together(self) -> int:
        """`score` takes its texts in groups of so many, each from the row of its first."""

    def width(self, states: jax.Array) -> int:
        """V, the number of tokens scored for `states` float[B, T, D]."""

    def speaking(self, language: str | None) -> Self:
        """This decoder for speech in `language`. None leaves it as it was loaded."""

    def within(self, allowed: Any) -> Self | None:
        """This decoder kept to the tokens that are `allowed` bool[V]. None if it does not stray from its language."""

    def span(self, texts: Texts) -> int:
        """The room that `score` needs for `texts`, which are on the host."""

    def score(self, states: jax.Array, texts: Texts, span: int) -> jax.Array:
        """float32[Q]: the log-probability of each text after its context. `span` is at least what they need."""

    def search_together(
        self, states: jax.Array, lengths: jax.Array, searches: Sequence[tuple[Bias, int]], wording: Wording
    ) -> list[Tokens]:
        """The best tokens for `states` float[B, T, D] with `lengths` int32[B], under each bias and beam size.

        If there are two searches, the first is plain and greedy.
        """


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class EncoderOutput:
    """A batch of encoded audio, with the decoder that can read it.

    Attributes:
        states: float[B, T, D]. What stands past a row's length is ignored.
        lengths: int[B], in frames.
        decoder: a model's `decoder`, or a `Transducer` of your own.
        has_speech: bool[B], the speech gate's verdict. A row without speech gets no bias. None is ungated.
    """

    states: Any
    lengths: Any
    decoder: Decoder
    has_speech: Any = None

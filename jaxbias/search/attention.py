"""Encoder-decoder models, which write a token at a time and attend to all of the audio, and the loop that runs them.

Several searches of the same audio can share that loop, and so each pass over the weights and over the audio's keys
and values, which is most of what a step costs. H counts the hypotheses of them all.
"""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import chex
import jax
import jax.numpy as jnp

from jaxbias.search import prefixes
from jaxbias.search.alignment import align
from jaxbias.search.automaton import Bias
from jaxbias.search.forced import IMPOSSIBLE
from jaxbias.search.records import PAD, Texts, Tokens, Wording, static, varying_like
from jaxbias.search.text_beam import TextBeam

ROOMS = (40, 128)  # A step's cost grows with the cache, so it gets more room only in a batch that outgrows these.
TOKENS_PER_SECOND = 30  # the most that a clip can hold: fast speech, in a script that is written byte by byte
TEXTS_A_TREE = 32
REACH_SECONDS = 0.3  # how far a token can extend from the moment at which it is heard best


class Opening(NamedTuple):
    """A clip after the model has read its prompt."""

    audio: Any  # whatever `step` needs of the states; all hypotheses share it
    cache: Any
    token: jax.Array  # int32[], the first that `step` reads
    silence: jax.Array  # float32[], the model's probability that nobody speaks


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class AttentionDecoder:
    """A decoder made of pure JAX functions, each written for one hypothesis.

    Attributes:
        params: a pytree of arrays, passed first to each function.
        cache: `(params, places) -> cache`, zeros with room for so many tokens. A cache grows by zeros at its ends.
        start: `(params, states[T, D], cache) -> Opening`.
        step: `(params, audio, cache, token, place) -> (logits[V], attention[T], cache)`. Given the token before
            `place`, it scores those at `place` and tells how much it listens to each frame.
        end_id: the token that ends the text.
        states_shape: T and D. The model reads that many states, whatever the length of the clip.
        max_tokens: the longest text, without its end.
        tokenizer: turns tokens into text. It has V of them.
        frame_seconds: the length of a frame.
        tell: `(params, language) -> params`, for a model that can be told what is spoken. It runs on the host.
        silence: a text is dropped if the model finds silence likelier than this,
        doubt: and if the mean log-probability of its tokens is below this.
        read: `(params, audio, cache, tree) -> logits[N, V]`, what `step` gives at every node of a `PrefixTree`,
            in one pass. The cache holds the prompt and no more. Without it, texts are scored far more slowly.
    """

    params: Any
    cache: Callable[[Any, int], Any] = static()
    start: Callable[[Any, jax.Array, Any], Opening] = static()
    step: Callable[[Any, Any, Any, jax.Array, jax.Array], tuple[jax.Array, jax.Array, Any]] = static()
    _: dataclasses.KW_ONLY
    end_id: int = static()
    states_shape: tuple[int, int] = static()
    max_tokens: int = static()
    tokenizer: Any = static()
    frame_seconds: float = static()
    tell: Callable[[Any, str], Any] | None = static(None)
    silence: float = static(0.4)
    doubt: float = static(-1.0)
    read: Callable[[Any, Any, Any, prefixes.PrefixTree], jax.Array] | None = static(None)

    blank_id: ClassVar[None] = None
    invents_in_silence: ClassVar[bool] = True

    @property
    def least_frames(self) -> int:
        return self.states_shape[0]

    @property
    def takes_language(self) -> bool:
        return self.tell is not None

    def width(self, states: jax.Array) -> int:
        """V, the number of tokens scored for `states` float[B, T, D]."""
        frames, width = self.states_shape
        if states.shape[1] < frames or states.shape[2] != width:
            raise ValueError(f"it reads {frames} frames of width {width}, those past a clip's end included")
        return len(self.tokenizer)

    @property
    def context(self) -> int:
        return self.max_tokens

    def within(self, allowed: Any) -> None:
        """It is told the language instead."""

    @property
    def texts_together(self) -> int:
        return TEXTS_A_TREE if self.read else 1

    def span(self, texts: Texts) -> int:
        """The nodes of the largest tree."""
        trees = _in_groups(texts, self.texts_together)
        return max(map(prefixes.count_nodes, trees.tokens.tolist(), trees.lengths.tolist())) if self.read else 0

    def score(self, states: jax.Array, texts: Texts, span: int) -> jax.Array:
        """Each text is read from the start of its clip. The frames of its span do not matter."""
        states, places = states[:, : self.least_frames], jnp.arange(texts.tokens.shape[1])
        scores = _read_as_trees(self, states, texts, span) if self.read else _read_by_steps(self, states, texts)
        counts = (texts.given[:, None] <= places) & (places < texts.lengths[:, None])
        return scores.clip(IMPOSSIBLE).sum(axis=1, where=counts)

    def speaking(self, language: str | None) -> Self:
        return dataclasses.replace(self, params=self.tell(self.params, language)) if language and self.tell else self

    def search(self, states: jax.Array, lengths: jax.Array, bias: Bias, wording: Wording, beam_size: int) -> Tokens:
        """The best tokens for `states` float[B, T, D] with `lengths` int32[B]."""
        return self.search_together(states, lengths, [(bias, beam_size)], wording)[0]

    def search_together(
        self, states: jax.Array, lengths: jax.Array, searches: Sequence[tuple[Bias, int]], wording: Wording
    ) -> list[Tokens]:
        """The searches share one loop, at little more than the cost of the largest."""
        biases, sizes = [bias for bias, _ in searches], [size for _, size in searches]
        axes, frames = [Bias.axes()] * len(biases), self.states_shape[0]
        states, lengths = states[:, :frames], jnp.minimum(lengths, frames)
        rooms = [*(room for room in ROOMS if room <= self.max_tokens), self.max_tokens + 1]
        start = jax.vmap(functools.partial(_start, self, sizes, rooms[0]), (axes, 0, 0))
        step = jax.vmap(functools.partial(_step, self, wording), (axes, 0, 0, None, 0))
        audio, silence, rows = start(biases, states, lengths)

        def unfinished(room: int, carry: tuple[jax.Array, _Writing]) -> jax.Array:
            place, rows = carry
            return (place < room) & ~jnp.array([beam.done[:, 0] for beam in rows.beams]).all()

        def advance(carry: tuple[jax.Array, _Writing]) -> tuple[jax.Array, _Writing]:
            place, rows = carry
            return place + 1, step(biases, audio, lengths, place, rows)

        def run(place: jax.Array, rows: _Writing, room: int, *larger: int) -> tuple[jax.Array, _Writing]:
            """To the end of the text, without the cache. A larger room is touched only if the text needs it."""
            rows = rows._replace(cache=jax.tree.map(_grow, rows.cache, self.cache(self.params, room)))
            place, rows = jax.lax.while_loop(functools.partial(unfinished, room), advance, (place, rows))
            ended = place, rows._replace(cache=None)
            if not larger:
                return ended
            return jax.lax.cond(unfinished(larger[0], ended), lambda: run(place, rows, *larger), lambda: ended)

        place, rows = run(jnp.zeros_like(lengths[0]), rows, *rooms)
        finish = jax.vmap(functools.partial(_finish, self, place))
        return [finish(lengths, silence, *search) for search in zip(rows.beams, rows.attention, strict=True)]


def _in_groups(texts: Texts, size: int) -> Texts:
    return Texts(*(field.reshape(-1, size, *field.shape[1:]) for field in texts))


def _read_as_trees(model: AttentionDecoder, states: jax.Array, texts: Texts, size: int) -> jax.Array:
    """float32[Q, U], the log-probability of each token."""

    def read(group: Texts) -> jax.Array:
        assert model.read
        row = group.rows[0]
        opening = model.start(model.params, states[row], varying_like(row, model.cache(model.params, 0)))
        tree, nodes = prefixes.grow(opening.token, group.tokens, group.lengths, size)
        logits = model.read(model.params, opening.audio, opening.cache, tree).astype(jnp.float32)
        return logits[nodes, group.tokens] - jax.nn.logsumexp(logits, axis=1)[nodes]

    return jax.vmap(read)(_in_groups(texts, TEXTS_A_TREE)).reshape(texts.tokens.shape)


def _read_by_steps(model: AttentionDecoder, states: jax.Array, texts: Texts) -> jax.Array:
    """The same, for a model that can only step. It stops after the longest text."""
    steps = texts.lengths.max()

    def read(row: jax.Array, tokens: jax.Array) -> jax.Array:
        opening = model.start(model.params, states[row], varying_like(row, model.cache(model.params, len(tokens))))

        def step(place: jax.Array, carry: tuple[Any, jax.Array, jax.Array]) -> tuple[Any, jax.Array, jax.Array]:
            cache, last, scores = carry
            logits, _, cache = model.step(model.params, opening.audio, cache, last, place)
            score = jax.nn.log_softmax(logits.astype(jnp.float32))[tokens[place]]
            return cache, tokens[place], scores.at[place].set(score)

        first = varying_like(row, (opening.cache, opening.token, jnp.zeros(len(tokens), jnp.float32)))
        return jax.lax.fori_loop(jnp.zeros_like(steps), steps, step, first)[2]

    return jax.vmap(read)(texts.rows, texts.tokens)


class _Writing(NamedTuple):
    beams: list[TextBeam]  # one for each search
    attention: list[jax.Array]  # float32[U, K, T] for each search: where each slot listened at each step
    cache: Any  # with a leading axis H


def _start(
    model: AttentionDecoder, sizes: list[int], room: int, biases: list[Bias], states: jax.Array, length: jax.Array
) -> tuple[Any, jax.Array, _Writing]:
    opening = model.start(model.params, states, varying_like(length, model.cache(model.params, room)))
    places = model.max_tokens + 1
    beams = [TextBeam.start(bias, opening.token, size, places) for bias, size in zip(biases, sizes, strict=True)]
    attention = [jnp.zeros((places, size, len(states)), jnp.float32) for size in sizes]
    cache = jax.vmap(lambda _: opening.cache)(jnp.arange(sum(sizes)))
    return opening.audio, opening.silence, _Writing(*varying_like(length, (beams, attention)), cache)


def _grow(cache: jax.Array, roomy: jax.Array) -> jax.Array:
    """cache[B, H, ...] with the shape of roomy[...]."""
    return jnp.pad(
        cache, [(0, 0)] * 2 + [(0, new - old) for old, new in zip(cache.shape[2:], roomy.shape, strict=True)]
    )


def _step(
    model: AttentionDecoder,
    wording: Wording,
    biases: list[Bias],
    audio: Any,
    length: jax.Array,
    place: jax.Array,
    row: _Writing,
) -> _Writing:
    """Runs the model once on all hypotheses of one row, and lets each search choose."""
    tokens = jnp.concatenate([beam.last for beam in row.beams])
    step = jax.vmap(model.step, (None, None, 0, 0, None))
    logits, listened, cache = step(model.params, audio, row.cache, tokens, place)
    chex.assert_shape(logits, (len(tokens), len(model.tokenizer)))
    allowance = jnp.minimum((length * (model.frame_seconds * TOKENS_PER_SECOND)).astype(jnp.int32), model.max_tokens)

    beams, attention, parents = [], [], []
    firsts = itertools.accumulate((len(beam.last) for beam in row.beams), initial=0)
    for bias, beam, past, first in zip(biases, row.beams, row.attention, firsts, strict=False):
        own = slice(first, first + len(beam.last))
        beams.append(
            beam.extend(logits[own].astype(jnp.float32), place, place >= allowance, model.end_id, bias, wording)
        )
        attention.append(jax.lax.dynamic_update_index_in_dim(past, listened[own], place, axis=0))
        parents.append(first + beams[-1].slots[:, place])
    if len(tokens) > len(beams):  # in greedy searches each hypothesis is its own parent
        cache = jax.tree.map(lambda field: field[jnp.concatenate(parents)], cache)
    return _Writing(beams, attention, cache)


def _finish(
    model: AttentionDecoder,
    steps: jax.Array,
    length: jax.Array,
    silence: jax.Array,
    beam: TextBeam,
    attention: jax.Array,
) -> Tokens:
    """The first hypothesis of one row, with times and without its end token."""
    best = jax.tree.map(lambda field: field[0], beam)
    places = jnp.arange(len(best.tokens))
    spans = align(attention[places, best.slots], best.length, length, steps, round(REACH_SECONDS / model.frame_seconds))
    novel = (places < best.length) & (jnp.argmax(best.tokens[:, None] == best.tokens, axis=1) == places)
    doubtful = best.scores.mean(where=novel) < model.doubt  # a model is sure of what it repeats
    invented = (silence > model.silence) & doubtful
    count = jnp.where(invented, 0, best.length - 1)
    used = places[:-1] < count
    starts, ends, scores = (jnp.where(used, field[:-1], 0) for field in (*spans.T, best.scores))
    return Tokens(jnp.where(used, best.tokens[:-1], PAD), starts, ends, scores, count, beam.finite.all())

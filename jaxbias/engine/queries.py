"""From other wordings of a span of plain text to the tokens and frames that the device scores. It needs no JAX."""

import bisect
import codecs
import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxbias.tokenizers import Tokenizer

_NEAR_SECONDS = 0.6  # a neighbouring token this near is scored too, so that both texts must join up with it
_SLACK_SECONDS = 0.4  # where there is none, a text may start or end so far beyond the plain one
_MOST_TOKENS, _MOST_FRAMES = 120, 512


class Query(NamedTuple):
    """One text to score, as a row of `Texts` holds it."""

    start: int
    stop: int
    given: int
    tokens: tuple[int, ...]


class Wordings(NamedTuple):
    """The texts to score for one candidate. None stands for one that tells nothing."""

    plain: Query | None = None
    recased: Query | None = None
    term: Query | None = None
    term_as_typed: Query | None = None


class Queries(NamedTuple):
    """The Q distinct texts of some rows' C candidates, in arrays that are cheap to pass between processes."""

    rows: np.ndarray  # int32[Q]; this and the next five are the fields of `Texts`
    starts: np.ndarray  # int32[Q]
    stops: np.ndarray  # int32[Q]
    tokens: np.ndarray  # int32[Q, U]
    given: np.ndarray  # int32[Q]
    lengths: np.ndarray  # int32[Q]
    wordings: np.ndarray  # int32[C, 4], the places of each candidate's `Wordings` among the texts, or -1
    counts: list[int]  # of each row's candidates

    @classmethod
    def of(cls, rows: Sequence[Sequence[Wordings]]) -> "Queries":
        places: dict[tuple[int, Query], int] = {}
        wordings = [
            [places.setdefault((row, query), len(places)) if query else -1 for query in each]
            for row, candidates in enumerate(rows)
            for each in candidates
        ]
        fields = [(row, query.start, query.stop, query.given, len(query.tokens)) for row, query in places]
        owners, starts, stops, given, lengths = np.array(fields, np.int32).reshape(-1, 5).T
        tokens = np.zeros((len(places), lengths.max(initial=0)), np.int32)
        tokens[np.arange(tokens.shape[1]) < lengths[:, None]] = [token for _, query in places for token in query.tokens]
        table = np.array(wordings, np.int32).reshape(-1, len(Wordings._fields))
        return cls(owners, starts, stops, tokens, given, lengths, table, list(map(len, rows)))

    def scores(self, answers: np.ndarray) -> list[np.ndarray]:
        """From the texts' scores float32[Q] to each row's float32[C, 3]: plain, term and recased, or NaN."""
        plain, recased, term, as_typed = np.append(answers, np.float32("nan"))[self.wordings].T
        with np.errstate(invalid="ignore"):
            term = np.where(np.isnan(as_typed), term, np.logaddexp(term, as_typed))
        return np.split(np.stack([plain, term, recased], axis=1), np.cumsum(self.counts)[:-1])


class PlainTokens:
    """The plain search's tokens of one row, in which spans of characters can be reworded.

    Args:
        tokenizer: the decoder's.
        tokens: the ids.
        marks: float[2, U], each token's first frame and the one after its last.
        frames: the row's length.
        frame_seconds: the length of a frame.
        context: how many earlier tokens the decoder should be given.
    """

    def __init__(
        self,
        tokenizer: Tokenizer,
        tokens: list[int],
        marks: np.ndarray,
        frames: int,
        frame_seconds: float,
        context: int,
    ) -> None:
        self._tokenizer, self._tokens, self._frames, self._context = tokenizer, tokens, frames, context
        self._starts, self._ends = marks[:2, : len(tokens)].astype(int).tolist()
        self._near, self._slack = round(_NEAR_SECONDS / frame_seconds), round(_SLACK_SECONDS / frame_seconds)
        pieces = list(
            map(codecs.getincrementaldecoder("utf-8")("replace").decode, (tokenizer.texts[t] for t in tokens))
        )
        self._text, self._edges = "".join(pieces), [0, *itertools.accumulate(map(len, pieces))]
        self._lead = len(self._text) - len(self._text.lstrip())

    def queries(self, start: int, end: int, forms: Sequence[str], recased: str | None) -> Wordings:
        """The plain text, and each wording in place of its characters from `start` to `end`.

        All have the same context and frames. A wording is left out if the model cannot write it, or writes it just as
        the plain text.
        """
        start, end, text, tokens = start + self._lead, end + self._lead, self._text, self._tokens
        first = bisect.bisect_left(self._edges, self._edges[bisect.bisect(self._edges, start) - 1])
        last = bisect.bisect_left(self._edges, end)
        before, after = text[self._edges[first] : start], text[end : self._edges[last]]
        low, high, frames = self._surroundings(first, last)
        given = min(low, self._context)

        def query(middle: Sequence[int] | None) -> Query | None:
            if middle is None or len(middle) > _MOST_TOKENS or frames[1] - frames[0] > _MOST_FRAMES:
                return None
            return Query(*frames, given, (*tokens[low - given : first], *middle, *tokens[last:high]))

        said = text[self._edges[first] : self._edges[last]].encode()

        def reworded(wording: str | None) -> Query | None:
            spelled = spell(self._tokenizer, before + wording + after) if wording else None
            return None if spelled is None or _written(self._tokenizer, spelled) == said else query(spelled)

        plain, other_case = query(tokens[first:last]), reworded(recased)
        terms = dict.fromkeys(filter(None, map(reworded, forms)))
        return Wordings(plain, other_case, *terms) if plain and (other_case or terms) else Wordings()

    def _surroundings(self, first: int, last: int) -> tuple[int, int, tuple[int, int]]:
        """The tokens from `first` to `last` with their near neighbours, and the frames that hold just those."""
        starts, ends = self._starts, self._ends
        low, high = first, last
        if first and starts[first] - ends[first - 1] <= self._near:
            low = first - 1
        if last < len(starts) and starts[last] - ends[last - 1] <= self._near:
            high = last + 1
        while high < len(starts) and starts[high] == starts[high - 1]:
            high += 1
        begin = starts[low] if low < first else max(starts[first] - self._slack, ends[first - 1] if first else 0)
        stop = min(
            ends[high - 1] + (self._slack if high == last else 1), starts[high] if high < len(starts) else self._frames
        )
        return low, high, (min(begin, starts[low]), max(stop, starts[high - 1] + 1))


@functools.lru_cache(1 << 14)
def spell(tokenizer: Tokenizer, text: str) -> tuple[int, ...] | None:
    """Tokens that write exactly `text`, in the model's case if it has only one. None if there are none."""
    pieces = _pieces(tokenizer)
    for cased in dict.fromkeys([text, text.lower(), text.upper()]):
        wanted = cased.encode(errors="replace")
        for typed in dict.fromkeys([cased.lstrip(), cased]) if tokenizer.can_encode else ():
            if _written(tokenizer, tokens := tuple(tokenizer.encode(typed))) == wanted:
                return tokens
        longest: list[int] = []  # the longest piece first, for a tokenizer that cannot encode
        while size := next((size for size in range(min(len(wanted), 16), 0, -1) if wanted[:size] in pieces), 0):
            longest.append(pieces[wanted[:size]])
            wanted = wanted[size:]
        if not wanted:
            return tuple(longest)
    return None


def _written(tokenizer: Tokenizer, tokens: Sequence[int]) -> bytes:
    return b"".join(map(tokenizer.texts.__getitem__, tokens))


@functools.lru_cache(4)
def _pieces(tokenizer: Tokenizer) -> dict[bytes, int]:
    return {text: token for token, text in enumerate(tokenizer.texts) if text}

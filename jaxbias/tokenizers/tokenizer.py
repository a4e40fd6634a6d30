"""The one interface behind which every tokenizer container stands."""

import dataclasses
import functools
import hashlib
import numbers
from collections.abc import Callable, Iterable

from jaxbias.errors import TokenizerError
from jaxbias.tokenizers.pieces import plain_texts

Encoder = Callable[[str], list[int]]


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Tokenizer:
    """A model's tokens. Two tokenizers are equal when their ids write the same text and share a blank.

    Attributes:
        pieces: each token's name in its container, such as "▁the" or "<0xE5>". The index is the id.
        texts: the UTF-8 that each token writes, such as b" the" or b"\\xe5". Blank and control tokens write b"".
        blank_id: the blank of a CTC model or transducer, which is one of the ids; None if there is none.
        encoder: text to ids, with no control tokens added; None if the container cannot encode. It must pickle.
    """

    pieces: tuple[str, ...]
    texts: tuple[bytes, ...]
    blank_id: int | None = None
    encoder: Encoder | None = None

    @classmethod
    def from_pieces(cls, pieces: Iterable[str], *, blank_id: int | None = None) -> "Tokenizer":
        """A tokenizer from its pieces in id order. It decodes and serves the spelling rule, but cannot encode.

        A space is "▁", or else "Ġ" (byte-level pieces) or "|" (wav2vec2). "<0xE5>" is a byte, and names such as
        "<unk>", "[PAD]" and "<|en|>" are control tokens. A `blank_id` just past the last piece appends a blank.
        """
        pieces = tuple(pieces)
        if not pieces:
            raise TokenizerError("the vocabulary has no pieces; give at least one")
        for token, piece in enumerate(pieces):
            if not isinstance(piece, str):
                raise TokenizerError(f"piece {token} is {piece!r}; give a string")
        return with_blank(cls(pieces, plain_texts(pieces)), blank_id)

    def __len__(self) -> int:
        return len(self.pieces)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tokenizer) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __repr__(self) -> str:
        return f"Tokenizer({len(self)} tokens, blank_id={self.blank_id})"

    @functools.cached_property
    def fingerprint(self) -> str:
        """A digest of all that compiled tables depend on. It is stored in table files, so it must not change."""
        described = ",".join([str(self.blank_id), *(text.hex() for text in self.texts)])
        return hashlib.sha256(described.encode()).hexdigest()

    @property
    def can_encode(self) -> bool:
        return self.encoder is not None

    def encode(self, text: str) -> list[int]:
        """The ids of `text`, as the container's own library would split it. Names of control tokens stay text."""
        if self.encoder is None:
            raise TokenizerError("this tokenizer has no rules for splitting text; use the spelling rule with it")
        return self.encoder(text)

    def decode(self, ids: Iterable[int]) -> str:
        """The text that `ids` write, without the space that starts the first word."""
        return b"".join(self.texts[self._known(token)] for token in ids).decode(errors="replace").removeprefix(" ")

    def is_control(self, token: int) -> bool:
        return not self.texts[self._known(token)]

    def id_to_piece(self, token: int) -> str:
        return self.pieces[self._known(token)]

    def piece_to_id(self, piece: str) -> int | None:
        return self._ids.get(piece)

    def _known(self, token: int) -> int:
        if not 0 <= token < len(self):
            raise TokenizerError(f"there is no token {token}; give an id from 0 to {len(self) - 1}")
        return token

    @functools.cached_property
    def _ids(self) -> dict[str, int]:
        return {piece: token for token, piece in reversed(list(enumerate(self.pieces)))}


def with_blank(tokenizer: Tokenizer, blank_id: int | None) -> Tokenizer:
    """`tokenizer` with `blank_id` as its blank, which is appended if it lies just past the last id."""
    if blank_id is None:
        return tokenizer
    if isinstance(blank_id, bool) or not isinstance(blank_id, numbers.Integral) or not 0 <= blank_id <= len(tokenizer):
        raise TokenizerError(
            f"blank_id is {blank_id!r}; give an id below {len(tokenizer)}, or {len(tokenizer)} to append a blank"
        )
    pieces = (*tokenizer.pieces, "<blank>") if blank_id == len(tokenizer) else tokenizer.pieces
    texts = (*tokenizer.texts[:blank_id], b"", *tokenizer.texts[blank_id + 1 :])
    return dataclasses.replace(tokenizer, pieces=pieces, texts=texts, blank_id=int(blank_id))

"""From a piece's name to the bytes that it writes, under each naming convention."""

import re
from collections.abc import Sequence

from jaxbias.errors import TokenizerError

_CONTROL = re.compile(r"<\|.+\|>|</?[A-Za-z][\w/-]*>|\[[A-Z]{3,}\]")
_BYTE = re.compile(r"<0x([0-9A-Fa-f]{2})>")

# Byte-level pieces name a printable byte by its own code point, and the other 68 by U+0100 onward.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_HIDDEN = [byte for byte in range(256) if byte not in _PRINTABLE]
_CHAR_OF_BYTE = {byte: chr(256 + index) for index, byte in enumerate(_HIDDEN)} | {b: chr(b) for b in _PRINTABLE}
_BYTE_OF_CHAR = {char: bytes([byte]) for byte, char in _CHAR_OF_BYTE.items()}


def is_control_name(piece: str) -> bool:
    """Whether `piece` is named like "<|en|>", "<unk>" or "[PAD]". Containers often mark these as ordinary text."""
    return _CONTROL.fullmatch(piece) is not None


def piece_names(stored: Sequence[bytes]) -> list[str]:
    try:
        return [piece.decode() for piece in stored]
    except UnicodeDecodeError as error:
        raise TokenizerError(f"the piece {error.object[:40]!r} is not UTF-8; download or export it again") from None


def spaced_text(piece: str, space: str = "▁") -> bytes:
    """What a SentencePiece-style piece writes: "▁the" is b" the" and "<0xE5>" is one byte."""
    if byte := _BYTE.fullmatch(piece):
        return bytes.fromhex(byte[1])
    return piece.replace(space, " ").encode(errors="replace")


def byte_level_text(piece: str) -> bytes:
    """What a byte-level piece writes: "Ġthe" is b" the". A character outside the alphabet writes itself."""
    return b"".join([_BYTE_OF_CHAR.get(char) or char.encode(errors="replace") for char in piece])


def byte_level_name(text: bytes) -> str:
    return text.decode("latin-1").translate(_CHAR_OF_BYTE)


def plain_texts(pieces: Sequence[str]) -> tuple[bytes, ...]:
    """What each of a bare list of pieces writes. The way the list marks a space tells its convention."""
    if any(piece.startswith(("▁", " ")) for piece in pieces):
        texts = [spaced_text(piece) for piece in pieces]
    elif any(piece.startswith("Ġ") and len(piece) > 1 for piece in pieces):
        texts = [byte_level_text(piece) for piece in pieces]
    else:
        texts = [spaced_text(piece, space="|") for piece in pieces]
    return tuple(b"" if is_control_name(piece) else text for piece, text in zip(pieces, texts, strict=True))

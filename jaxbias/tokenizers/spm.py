"""SentencePiece models: unigram and BPE, with or without byte fallback."""

import contextlib
from pathlib import Path

from google.protobuf.message import DecodeError
from sentencepiece import SentencePieceProcessor

from jaxbias.errors import TokenizerError
from jaxbias.io import nemo_file
from jaxbias.tokenizers.pieces import is_control_name, spaced_text
from jaxbias.tokenizers.spm_schema import ModelProto, PieceType
from jaxbias.tokenizers.tokenizer import Tokenizer, with_blank

SILENT_TYPES = (PieceType.UNKNOWN, PieceType.CONTROL, PieceType.UNUSED)


def read_sentencepiece(path: Path) -> Tokenizer:
    return parse_sentencepiece(path.read_bytes())


def read_nemo(path: Path) -> Tokenizer:
    """The tokenizer inside a .nemo file. NeMo puts the blank after the last piece."""
    tokenizer = parse_sentencepiece(nemo_file.read_sentencepiece(path))
    return with_blank(tokenizer, len(tokenizer))


def parse_sentencepiece(data: bytes) -> Tokenizer:
    model = ModelProto()
    with contextlib.suppress(DecodeError):
        model = ModelProto.FromString(data)
    if not model.pieces or not model.HasField("normalizer_spec"):  # it comes after the pieces
        raise TokenizerError("it is cut short or is not a SentencePiece model; download or export it again")
    return from_model(model)


def from_model(model: ModelProto) -> Tokenizer:
    for token, piece in enumerate(model.pieces):
        if not isinstance(piece.piece, str):  # protobuf hands over invalid UTF-8 as bytes
            raise TokenizerError(f"piece {token} is not UTF-8; download or export the file again")
        if piece.type in (PieceType.NORMAL, PieceType.USER_DEFINED) and is_control_name(piece.piece):
            piece.type = PieceType.CONTROL  # so that its name, in a term, stays text
    pieces = tuple(piece.piece for piece in model.pieces)
    texts = tuple(b"" if piece.type in SILENT_TYPES else spaced_text(piece.piece) for piece in model.pieces)
    if all(piece.type != PieceType.UNKNOWN for piece in model.pieces):  # the library cannot encode without one
        return Tokenizer(pieces, texts)
    processor = SentencePieceProcessor()
    try:
        processor.load_from_serialized_proto(model.SerializeToString())
    except (RuntimeError, ValueError) as error:
        raise TokenizerError(f"SentencePiece refuses it ({error}); download or export it again") from None
    return Tokenizer(pieces, texts, encoder=processor.encode)

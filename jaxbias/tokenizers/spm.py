"""SentencePiece models: unigram and BPE, with or without byte fallback."""

from pathlib import Path

from google.protobuf.message import DecodeError
from sentencepiece import SentencePieceProcessor
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from jaxbias.errors import TokenizerError
from jaxbias.tokenizers.pieces import is_control_name, spaced_text
from jaxbias.tokenizers.tokenizer import Tokenizer

Piece = ModelProto.SentencePiece


def read_sentencepiece(path: Path) -> Tokenizer:
    return parse_sentencepiece(path.read_bytes())


def parse_sentencepiece(data: bytes) -> Tokenizer:
    try:
        model = ModelProto.FromString(data)
    except DecodeError:
        raise TokenizerError("it is cut short or is not a SentencePiece model; download or export it again") from None
    return from_model(model)


def from_model(model: ModelProto) -> Tokenizer:
    for token, piece in enumerate(model.pieces):
        if not isinstance(piece.piece, str):  # protobuf hands over invalid UTF-8 as bytes
            raise TokenizerError(f"piece {token} is not UTF-8; download or export the file again")
        if piece.type == Piece.USER_DEFINED and is_control_name(piece.piece):
            piece.type = Piece.CONTROL  # so that its name, in a term, stays text
    processor = SentencePieceProcessor()
    try:
        processor.load_from_serialized_proto(model.SerializeToString())
    except (RuntimeError, ValueError) as error:
        raise TokenizerError(f"SentencePiece refuses it ({error}); download or export it again") from None
    silent = (Piece.UNKNOWN, Piece.CONTROL, Piece.UNUSED)
    texts = tuple(b"" if piece.type in silent else spaced_text(piece.piece) for piece in model.pieces)
    return Tokenizer(tuple(piece.piece for piece in model.pieces), texts, encoder=processor.encode)

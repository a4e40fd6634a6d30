"""The tokenizer in a GGUF file's metadata. The tensors are never read."""

import struct
from pathlib import Path
from typing import Any

from jaxbias.errors import TokenizerError
from jaxbias.tokenizers.byte_level import PRE_TOKENIZERS, with_merges
from jaxbias.tokenizers.cursor import ByteCursor
from jaxbias.tokenizers.pieces import byte_level_text, is_control_name, piece_names
from jaxbias.tokenizers.spm import SILENT_TYPES, from_model
from jaxbias.tokenizers.spm_schema import BPE, UNIGRAM, ModelProto, PieceType
from jaxbias.tokenizers.tokenizer import Tokenizer, with_blank

_PREFIX = "tokenizer.ggml."
_STRING, _ARRAY = 8, 9
_NUMBERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}  # struct codes
_KINDS = {"f": "float", "d": "float", "?": "bool"}  # the other codes are integers

# The keys that are read, and what each must hold.
_KEYS = {
    "model": "string",
    "pre": "string",
    "tokens": "string array",
    "merges": "string array",
    "scores": "float array",
    "token_type": "integer array",
    "precompiled_charsmap": "integer array",
    "add_space_prefix": "bool",
    "remove_extra_whitespaces": "bool",
    **{f"{name}_token_id": "integer" for name in ("unknown", "bos", "eos", "padding", "blank")},
}
_SENTENCEPIECE_MODELS = {"unigram": UNIGRAM, "t5": UNIGRAM, "bpe": BPE, "llama": BPE}


def read_gguf(path: Path, pre_tokenizer: str | None = None) -> Tokenizer:
    with path.open("rb") as file:
        fields = _read_fields(ByteCursor(file))
    for key in ("model", "tokens"):
        if not fields.get(key):
            raise TokenizerError(f"it has no {_PREFIX}{key}; export the model with its tokenizer")
    model, pieces = fields["model"].decode(errors="replace"), piece_names(fields["tokens"])
    for key in ("scores", "token_type"):
        if key in fields and len(fields[key]) != len(pieces):
            raise TokenizerError(f"it has {len(pieces)} tokens but {len(fields[key])} of {key}; export it again")
    if model == "gpt2":
        tokenizer = _byte_level(pieces, _types(pieces, fields), fields, pre_tokenizer)
    elif model in _SENTENCEPIECE_MODELS:
        tokenizer = _sentencepiece(pieces, _types(pieces, fields), fields, model)
    else:
        raise TokenizerError(f"its model is {model!r}; give one with gpt2, {', '.join(_SENTENCEPIECE_MODELS)}")
    return with_blank(tokenizer, fields.get("blank_token_id"))


def _types(pieces: list[str], fields: dict[str, Any]) -> list[Any]:
    """Each token's type, which GGUF numbers as SentencePiece does."""
    guessed = (
        PieceType.UNKNOWN if p == "<unk>" else PieceType.BYTE if p.startswith("<0x") else PieceType.NORMAL
        for p in pieces
    )
    types = list(fields.get("token_type", guessed))
    if strange := set(types) - set(PieceType):
        raise TokenizerError(f"it has the token type {min(strange)}, outside 1 to 6; export it again")
    for name in ("bos", "eos", "padding", "unknown"):
        if (token := fields.get(f"{name}_token_id")) is None:
            continue
        if not 0 <= token < len(pieces):
            raise TokenizerError(f"its {name}_token_id is {token}, but it has {len(pieces)} tokens; export it again")
        if types[token] != PieceType.UNKNOWN:
            types[token] = PieceType.UNKNOWN if name == "unknown" else PieceType.CONTROL
    return types


def _byte_level(pieces: list[str], types: list[Any], fields: dict[str, Any], pre_tokenizer: str | None) -> Tokenizer:
    texts = [
        b"" if kind in SILENT_TYPES or is_control_name(piece) else _text(piece, kind)
        for piece, kind in zip(pieces, types, strict=True)
    ]
    tokenizer = Tokenizer(tuple(pieces), tuple(texts))
    if not fields.get("merges"):
        return tokenizer
    name = pre_tokenizer or fields.get("pre", b"qwen2").decode(errors="replace").replace("gpt-2", "gpt2")
    if name not in PRE_TOKENIZERS:
        raise TokenizerError(f"its pre-tokenizer is {name!r}; choose {' or '.join(PRE_TOKENIZERS)} (--pre-tokenizer)")
    whole = [pieces[token] for token, kind in enumerate(types) if kind == PieceType.USER_DEFINED and texts[token]]
    return with_merges(tokenizer, piece_names(fields["merges"]), name, whole)


def _text(piece: str, kind: int) -> bytes:
    return piece.encode() if kind == PieceType.USER_DEFINED else byte_level_text(piece)


def _sentencepiece(pieces: list[str], types: list[Any], fields: dict[str, Any], name: str) -> Tokenizer:
    model = ModelProto()
    for piece, score, kind in zip(pieces, fields.get("scores", [-1.0] * len(pieces)), types, strict=True):
        model.pieces.add(piece=piece, score=score, type=kind)
    model.trainer_spec.model_type = _SENTENCEPIECE_MODELS[name]
    model.trainer_spec.byte_fallback = PieceType.BYTE in types
    model.normalizer_spec.add_dummy_prefix = fields.get("add_space_prefix", True)
    model.normalizer_spec.remove_extra_whitespaces = fields.get("remove_extra_whitespaces", name != "llama")
    charsmap = fields.get("precompiled_charsmap", memoryview(b""))
    if charsmap.itemsize != 1:
        raise TokenizerError(f"{_PREFIX}precompiled_charsmap is not an array of bytes; export the file again")
    model.normalizer_spec.precompiled_charsmap = bytes(charsmap)
    return from_model(model)


def _read_fields(cursor: ByteCursor) -> dict[str, Any]:
    """The values of `_KEYS` that the file has. Strings stay bytes."""
    if cursor.take(4, "the header") != b"GGUF":
        raise TokenizerError("it does not start with 'GGUF'; check that it is the right file")
    if (version := cursor.number("I", "the header")) not in (2, 3):
        raise TokenizerError(f"its GGUF version is {version}; give a little-endian file of version 2 or 3")
    _tensors, pairs = cursor.number("Q", "the header"), cursor.number("Q", "the header")
    cursor.expect(13 * pairs, "the metadata")  # the smallest pair
    fields = {}
    for _ in range(pairs):
        key = cursor.strings(1, "Q", "a key")[0].decode(errors="replace")
        kind, value = _read_value(cursor, cursor.number("I", repr(key[:80])), repr(key[:80]))
        if key.startswith(_PREFIX) and (name := key.removeprefix(_PREFIX)) in _KEYS:
            if kind != _KEYS[name]:
                raise TokenizerError(f"{key} has the type {kind}, not {_KEYS[name]}; export the file again")
            fields[name] = value
    return fields


def _read_value(cursor: ByteCursor, tag: int, what: str, depth: int = 0) -> tuple[str, Any]:
    """The kind, as in `_KEYS`, and the content of a value of GGUF type `tag`."""
    if tag == _STRING:
        return "string", cursor.strings(1, "Q", what)[0]
    if tag in _NUMBERS:
        return _KINDS.get(_NUMBERS[tag], "integer"), cursor.number(_NUMBERS[tag], what)
    if tag != _ARRAY or depth > 8:
        raise TokenizerError(f"{what} has the unreadable type {tag}, so the file is damaged; download it again")
    tag, count = cursor.number("I", what), cursor.number("Q", what)
    if tag == _STRING:
        return "string array", cursor.strings(count, "Q", what)
    if code := _NUMBERS.get(tag):
        data: Any = memoryview(cursor.take(count * struct.calcsize(code), what))
        return f"{_KINDS.get(code, 'integer')} array", data.cast(code)
    cursor.expect(12 * count, what)
    return "nested array", [_read_value(cursor, tag, what, depth + 1) for _ in range(count)]

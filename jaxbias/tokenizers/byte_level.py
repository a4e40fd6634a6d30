"""Byte-level BPE, given as ranks (.tiktoken, whisper.cpp) or as merges (GGUF, merges.txt)."""

import binascii
import dataclasses
import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tokenizers
from tokenizers import pre_tokenizers

from jaxbias.errors import TokenizerError
from jaxbias.tokenizers.huggingface import encode_text, in_id_order, read_json_object
from jaxbias.tokenizers.pieces import byte_level_name, byte_level_text, is_control_name, spaced_text
from jaxbias.tokenizers.tokenizer import Encoder, Tokenizer

# How text is cut into the chunks inside which BPE merges.
_CONTRACTION = "'(?:s|t|re|ve|m|ll|d)"
_SIGNS = r" ?[^\s\p{L}\p{N}]+"
_SPACES = r"\s+(?!\S)|\s+"
PRE_TOKENIZERS = {
    "gpt2": rf"{_CONTRACTION}| ?\p{{L}}+| ?\p{{N}}+|{_SIGNS}|{_SPACES}",
    "qwen2": rf"(?i:{_CONTRACTION})|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|\p{{N}}|{_SIGNS}[\r\n]*|\s*[\r\n]+|{_SPACES}",
}


def read_tiktoken(path: Path, pre_tokenizer: str = "gpt2") -> Tokenizer:
    """Each line is a token in base64 and its rank. The file names no special tokens."""
    texts: list[bytes] = []
    for number, line in enumerate(path.read_bytes().rstrip().split(b"\n"), 1):
        try:
            text, rank = line.split()
            texts.append(binascii.a2b_base64(text, strict_mode=text != b"="))  # Whisper's empty token is "="
        except ValueError:
            raise TokenizerError(f"line {number} is not a base64 token and a rank; download it again") from None
        if rank != b"%d" % (number - 1):
            raise TokenizerError(f"line {number} does not have the rank {number - 1}; download it again")
    return from_ranks(texts, pre_tokenizer)


def read_merges(
    vocab: Path, merges: Path, added: Mapping[str, Any], settings: Mapping[str, Any], pre_tokenizer: str
) -> Tokenizer:
    """The files from before tokenizer.json. `added` is added_tokens.json, and `settings` tokenizer_config.json."""
    try:
        described = settings.get("added_tokens_decoder", {})
        added = {**added, **{entry["content"]: int(token) for token, entry in described.items()}}
        special = {entry["content"] for entry in described.values() if entry.get("special")}
        lines = merges.read_text("utf-8").split("\n")
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise TokenizerError(f"its added tokens or merges cannot be read ({error}); export it again") from None
    pieces = in_id_order({**read_json_object(vocab), **added})
    controls = special | set(filter(is_control_name, pieces))
    texts = [
        b"" if piece in controls else spaced_text(piece) if piece in added else byte_level_text(piece)
        for piece in pieces
    ]
    pairs = [line for line in lines if line and not line.startswith("#version")]
    whole = [piece for piece in added if piece not in controls]
    return with_merges(Tokenizer(tuple(pieces), tuple(texts)), pairs, pre_tokenizer, whole)


def from_ranks(texts: Sequence[bytes], pre_tokenizer: str, controls: Sequence[str] = ()) -> Tokenizer:
    """A tokenizer whose ids are merge ranks, followed by the control tokens named in `controls`."""
    import tiktoken  # few users need it

    ranks = {text: rank for rank, text in reversed(list(enumerate(texts))) if text}
    encoding = tiktoken.Encoding("", pat_str=PRE_TOKENIZERS[pre_tokenizer], mergeable_ranks=ranks, special_tokens={})
    tokenizer = Tokenizer((*map(byte_level_name, texts), *controls), (*texts, *[b""] * len(controls)))
    return _with_encoder(tokenizer, encoding.encode_ordinary)


def with_merges(tokenizer: Tokenizer, merges: Sequence[str], pre_tokenizer: str, whole: Sequence[str]) -> Tokenizer:
    """`tokenizer`, able to encode by `merges` such as "Ġt he". The pieces in `whole` are never split."""
    ids = {piece: token for token, piece in reversed(list(enumerate(tokenizer.pieces)))}
    pairs = [(left, right) for left, _, right in (merge.partition(" ") for merge in merges)]
    for rank, (left, right) in enumerate(pairs):
        if not (left in ids and right in ids and left + right in ids):
            raise TokenizerError(f"merge {rank}, {merges[rank]!r}, does not join two tokens; export the file again")
    library = tokenizers.Tokenizer(tokenizers.models.BPE(ids, pairs))
    library.add_tokens(list(whole))
    if pre_tokenizer == "qwen2":
        library.normalizer = tokenizers.normalizers.NFC()
    chunks = pre_tokenizers.Split(tokenizers.Regex(PRE_TOKENIZERS[pre_tokenizer]), "isolated")
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    library.pre_tokenizer = pre_tokenizers.Sequence([chunks, to_bytes])
    return _with_encoder(tokenizer, functools.partial(encode_text, library))


def _with_encoder(tokenizer: Tokenizer, encode: Encoder) -> Tokenizer:
    known = {text[0] for text in tokenizer.texts if len(text) == 1}
    return dataclasses.replace(tokenizer, encoder=functools.partial(_encode_known, encode, known))


def _encode_known(encode: Encoder, known: set[int], text: str) -> list[int]:
    """Refuses text with a byte that has no token, on which one library panics and the other drops the byte."""
    if missing := set(text.encode()) - known:
        raise TokenizerError(f"{text!r} needs the byte 0x{min(missing):02X}, which has no token; give a reading")
    return encode(text)

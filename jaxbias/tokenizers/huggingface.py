"""Hugging Face's tokenizer.json, and the bare vocab.json of wav2vec2."""

import contextlib
import functools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tokenizers

from jaxbias.errors import TokenizerError
from jaxbias.tokenizers.pieces import byte_level_text, is_control_name, spaced_text
from jaxbias.tokenizers.tokenizer import Encoder, Tokenizer


def read_json_object(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise TokenizerError(f"{path.name} is not valid JSON ({error}); download or export it again") from None
    if not isinstance(content, dict):
        raise TokenizerError(f"{path.name} does not hold a JSON object; check that it is the right file")
    return content


def encode_text(library: tokenizers.Tokenizer, text: str) -> list[int]:
    library.encode_special_tokens = True  # as text; set here since pickling loses it
    with _refused_as(f"the tokenizer cannot encode {text!r}"):
        return library.encode(text, add_special_tokens=False).ids


def read_json(path: Path) -> Tokenizer:
    content = read_json_object(path)
    if isinstance(content.get("model"), dict):
        return _from_description(content)
    return Tokenizer.from_pieces(in_id_order(content))


def _from_description(description: dict[str, Any]) -> Tokenizer:
    library = _build(description)
    model = description["model"]
    if isinstance(library.model, tokenizers.models.WordPiece) or model.get("end_of_word_suffix"):
        raise TokenizerError("its pieces mark words with '##' or a suffix; use one whose pieces hold their spaces")
    pieces = in_id_order(library.get_vocab())
    added = library.get_added_tokens_decoder()
    write = byte_level_text if "ByteLevel" in json.dumps(description.get("decoder")) else spaced_text
    # Digits may be added tokens, and control tokens may not be marked special.
    controls = {entry.content for entry in added.values() if entry.special} | set(filter(is_control_name, pieces))
    texts = [
        b"" if piece in controls else spaced_text(piece) if token in added else write(piece)
        for token, piece in enumerate(pieces)
    ]
    return Tokenizer(tuple(pieces), tuple(texts), encoder=_encoder(library, description, controls))


def _encoder(library: tokenizers.Tokenizer, description: dict[str, Any], controls: set[str]) -> Encoder:
    """Encodes the names of `controls` as ordinary text."""
    if isinstance(library.model, tokenizers.models.Unigram):  # it would match them as pieces, so they are renamed
        hidden = {piece: f"\0{piece}" for piece in controls}
        for entry in description["model"]["vocab"]:
            entry[0] = hidden.get(entry[0], entry[0])
        for entry in description.get("added_tokens", []):
            entry["content"] = hidden.get(entry["content"], entry["content"])
        library = _build(description)
    added = [entry.content for entry in library.get_added_tokens_decoder().values()]
    library.add_special_tokens([piece for piece in added if piece in controls])
    library.no_padding()
    library.no_truncation()
    return functools.partial(encode_text, library)


def _build(description: dict[str, Any]) -> tokenizers.Tokenizer:
    with _refused_as("it does not describe a tokenizer"):
        return tokenizers.Tokenizer.from_str(json.dumps(description))


@contextlib.contextmanager
def _refused_as(failure: str) -> Iterator[None]:
    """The library raises a bare Exception, or panics with a BaseException whose class cannot be imported."""
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        raise TokenizerError(f"{failure} ({error}); download or export it again") from None


def in_id_order(ids: dict[str, Any]) -> list[str]:
    pieces = {token: piece for piece, token in ids.items() if isinstance(token, int)}
    for token in range(max(len(ids), 1)):
        if token not in pieces:
            raise TokenizerError(f"no piece has the id {token}; give a tokenizer.json, or a vocab.json without gaps")
    return [pieces[token] for token in range(len(ids))]

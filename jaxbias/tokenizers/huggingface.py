"""Hugging Face's tokenizer.json, and the bare vocab.json of wav2vec2."""

import json
from pathlib import Path
from typing import Any

import tokenizers

from jaxbias.errors import TokenizerError
from jaxbias.tokenizers.pieces import byte_level_text, is_control_name, spaced_text
from jaxbias.tokenizers.tokenizer import Tokenizer


def read_json_object(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise TokenizerError(f"{path.name} is not valid JSON ({error}); download or export it again") from None
    if not isinstance(content, dict):
        raise TokenizerError(f"{path.name} does not hold a JSON object; check that it is the right file")
    return content


def read_json(path: Path) -> Tokenizer:
    content = read_json_object(path)
    if isinstance(content.get("model"), dict):
        return _from_description(content)
    return Tokenizer.from_pieces(_in_id_order(content))


def _from_description(description: dict[str, Any]) -> Tokenizer:
    library = _build(description)
    model = description["model"]
    if isinstance(library.model, tokenizers.models.WordPiece) or model.get("end_of_word_suffix"):
        raise TokenizerError("its pieces mark words with '##' or a suffix; use one whose pieces hold their spaces")
    pieces = _in_id_order(library.get_vocab())
    added = library.get_added_tokens_decoder()
    write = byte_level_text if "ByteLevel" in json.dumps(description.get("decoder")) else spaced_text
    texts = [write(piece) for piece in pieces]
    for token, entry in added.items():  # digits may be added tokens, and control tokens may not be marked special
        texts[token] = b"" if entry.special or is_control_name(entry.content) else spaced_text(entry.content)
    controls = [token for token in added if not texts[token]]
    library.add_special_tokens([pieces[token] for token in controls])
    library.encode_special_tokens = True
    library.no_padding()
    library.no_truncation()
    return Tokenizer(
        tuple(pieces), tuple(texts), encoder=lambda text: library.encode(text, add_special_tokens=False).ids
    )


def _build(description: dict[str, Any]) -> tokenizers.Tokenizer:
    try:
        return tokenizers.Tokenizer.from_str(json.dumps(description))
    except Exception as error:  # the library has no narrower class
        raise TokenizerError(f"it does not describe a tokenizer ({error}); download or export it again") from None


def _in_id_order(ids: dict[str, Any]) -> list[str]:
    pieces = {token: piece for piece, token in ids.items() if isinstance(token, int)}
    for token in range(max(len(ids), 1)):
        if token not in pieces:
            raise TokenizerError(f"no piece has the id {token}; give a tokenizer.json, or a vocab.json without gaps")
    return [pieces[token] for token in range(len(ids))]

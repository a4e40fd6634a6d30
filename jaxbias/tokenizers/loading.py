"""Finds a tokenizer's file and its blank, and hands the file to the reader for its container."""

import os
from pathlib import Path

from jaxbias.errors import ModelError, TokenizerError
from jaxbias.hub import model_file
from jaxbias.tokenizers.huggingface import read_json, read_json_object
from jaxbias.tokenizers.spm import read_sentencepiece
from jaxbias.tokenizers.tokenizer import Tokenizer, with_blank

_READERS = {".json": read_json, ".model": read_sentencepiece}
_MODEL_FILES = ("tokenizer.json", "tokenizer.model", "vocab.json")


def load_tokenizer(path_or_name: str | os.PathLike[str], *, blank_id: int | None = None) -> Tokenizer:
    """Reads a tokenizer, without the model's weights.

    Args:
        path_or_name: a tokenizer file, a model folder or a hub name.
        blank_id: the blank of a CTC model or transducer; one past the last id appends it. By default a folder or a
            hub name takes it from config.json.
    """
    path = Path(path_or_name)
    try:
        if path.is_dir() or not (path.exists() or path.suffix.lower() in _READERS):
            path = _find_file(path_or_name)
            blank_id = _configured_blank(path_or_name) if blank_id is None else blank_id
        if path.suffix.lower() not in _READERS:
            raise TokenizerError(f"its name does not tell the container; give one of {', '.join(_READERS)}")
        return with_blank(_READERS[path.suffix.lower()](path), blank_id)
    except OSError as error:
        raise TokenizerError(f"cannot read the tokenizer {path} ({error.strerror}); check the path") from None
    except TokenizerError as error:
        raise TokenizerError(f"tokenizer {path_or_name}: {error}") from None


def _find_file(model: str | os.PathLike[str]) -> Path:
    failures = []
    for filename in _MODEL_FILES:
        try:
            return model_file(model, filename)
        except ModelError as error:
            failures.append(error)
    raise TokenizerError(str(failures[0]))


def _configured_blank(model: str | os.PathLike[str]) -> int | None:
    """The blank that config.json names. CTC models use their padding token."""
    try:
        config = read_json_object(model_file(model, "config.json"))
    except ModelError:
        if Path(model).is_dir():  # a tokenizer saved on its own
            return None
        raise
    is_ctc = "CTC" in str(config.get("architectures"))
    return config.get("blank_token_id", config.get("pad_token_id") if is_ctc else None)

"""Finds a tokenizer's file and its blank, and hands the file to the reader for its container."""

import os
from collections.abc import Callable
from pathlib import Path

from jaxbias.errors import ModelError, TokenizerError
from jaxbias.io.hub import model_file
from jaxbias.tokenizers.byte_level import PRE_TOKENIZERS, read_tiktoken
from jaxbias.tokenizers.gguf import read_gguf
from jaxbias.tokenizers.huggingface import read_json, read_json_object
from jaxbias.tokenizers.spm import read_nemo, read_sentencepiece
from jaxbias.tokenizers.tokenizer import Tokenizer, with_blank
from jaxbias.tokenizers.whisper_cpp import read_whisper_cpp

_BYTE_LEVEL_READERS = {".gguf": read_gguf, ".bin": read_whisper_cpp, ".tiktoken": read_tiktoken}  # take a pre-tokenizer
_READERS: dict[str, Callable[..., Tokenizer]] = {
    ".json": read_json,
    ".model": read_sentencepiece,
    ".nemo": read_nemo,
    **_BYTE_LEVEL_READERS,
}
_MODEL_FILES = ("tokenizer.json", "tokenizer.model", "vocab.json")


def load_tokenizer(
    path_or_name: str | os.PathLike[str], *, blank_id: int | None = None, pre_tokenizer: str | None = None
) -> Tokenizer:
    """Reads a tokenizer, without the model's weights.

    Args:
        path_or_name: a file (.json, .model, .nemo, .gguf, .bin or .tiktoken), a model folder or a hub name.
        blank_id: the blank of a CTC model or transducer; one past the last id appends it. By default a folder or a
            hub name takes it from config.json.
        pre_tokenizer: "gpt2" or "qwen2", to override how a .gguf, .bin or .tiktoken vocabulary cuts text to encode it.
    """
    path = Path(path_or_name)
    try:
        if path.is_dir() or not (path.exists() or path.suffix.lower() in _READERS):
            path = _find_file(path_or_name)
            blank_id = _configured_blank(path_or_name) if blank_id is None else blank_id
        return with_blank(_read(path, pre_tokenizer), blank_id)
    except OSError as error:
        raise TokenizerError(f"cannot read the tokenizer {path} ({error.strerror}); check the path") from None
    except TokenizerError as error:
        raise TokenizerError(f"tokenizer {path_or_name}: {error}") from None


def _read(path: Path, pre_tokenizer: str | None) -> Tokenizer:
    suffix = path.suffix.lower()
    if suffix not in _READERS:
        raise TokenizerError(f"its name does not tell the container; give one of {', '.join(_READERS)}")
    if pre_tokenizer is None:
        return _READERS[suffix](path)
    if pre_tokenizer not in PRE_TOKENIZERS:
        raise TokenizerError(f"pre_tokenizer is {pre_tokenizer!r}; give {' or '.join(PRE_TOKENIZERS)}")
    if suffix not in _BYTE_LEVEL_READERS:
        raise TokenizerError(f"a {suffix} file fixes how text is cut; leave the pre-tokenizer out")
    return _READERS[suffix](path, pre_tokenizer)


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

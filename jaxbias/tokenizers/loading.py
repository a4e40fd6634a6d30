"""Finds a tokenizer's file and its blank, and hands the file to the reader for its container."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jaxbias.errors import ModelError, TokenizerError
from jaxbias.io.hub import ModelName, has_file, model_file, nemo_file_of, original_of
from jaxbias.tokenizers.byte_level import PRE_TOKENIZERS, read_merges, read_tiktoken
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
        if pre_tokenizer not in (None, *PRE_TOKENIZERS):
            raise TokenizerError(f"pre_tokenizer is {pre_tokenizer!r}; give {' or '.join(PRE_TOKENIZERS)}")
        if path.is_dir() or not (path.exists() or path.suffix.lower() in _READERS):
            return _of_model(path_or_name, blank_id, pre_tokenizer)
        return with_blank(_read(path, pre_tokenizer), blank_id)
    except OSError as error:
        raise TokenizerError(f"cannot read the tokenizer {path} ({error.strerror}); check the path") from None
    except ModelError as error:
        if path.suffix.lower() == ".nemo":
            raise
        raise TokenizerError(str(error)) from None
    except TokenizerError as error:
        raise TokenizerError(f"tokenizer {path_or_name}: {error}") from None


def _read(path: Path, pre_tokenizer: str | None) -> Tokenizer:
    suffix = path.suffix.lower()
    if suffix not in _READERS:
        raise TokenizerError(f"its name does not tell the container; give one of {', '.join(_READERS)}")
    if pre_tokenizer is None:
        return _READERS[suffix](path)
    if suffix not in _BYTE_LEVEL_READERS:
        raise TokenizerError(f"a {suffix} file fixes how text is cut; leave the pre-tokenizer out")
    return _READERS[suffix](path, pre_tokenizer)


def _of_model(model: ModelName, blank_id: int | None, pre_tokenizer: str | None) -> Tokenizer:
    """The tokenizer in a folder or on the hub, with the blank that config.json names. CTC's is its padding token."""
    if nemo := nemo_file_of(model):
        return with_blank(_read(nemo, pre_tokenizer), blank_id)
    alone = Path(model).is_dir() and not has_file(model, "config.json")  # a tokenizer saved on its own
    config = {} if alone else read_json_object(model_file(model, "config.json"))
    if not any(has_file(model, name) for name in _MODEL_FILES):
        model = original_of(config) or model
    path = model_file(model, *_MODEL_FILES)
    if path.name == "vocab.json" and has_file(model, "merges.txt"):
        settings = _optional_json(model, "tokenizer_config.json")
        pre_tokenizer = pre_tokenizer or ("qwen2" if "Qwen2" in str(settings.get("tokenizer_class")) else "gpt2")
        added = _optional_json(model, "added_tokens.json")
        tokenizer = read_merges(path, model_file(model, "merges.txt"), added, settings, pre_tokenizer)
    else:
        tokenizer = _read(path, pre_tokenizer)
    if blank_id is None:
        is_ctc = "CTC" in str(config.get("architectures"))
        blank_id = config.get("blank_token_id", config.get("pad_token_id") if is_ctc else None)
    return with_blank(tokenizer, blank_id)


def _optional_json(model: ModelName, filename: str) -> dict[str, Any]:
    return read_json_object(model_file(model, filename)) if has_file(model, filename) else {}

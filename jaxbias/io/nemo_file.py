"""Opens .nemo files: tar archives that hold a configuration, a tokenizer and weights. Nothing is unpacked to disk."""

import contextlib
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

import yaml

from jaxbias.errors import ModelError


@contextlib.contextmanager
def open_member(path: Path, name: str) -> Iterator[IO[bytes]]:
    try:
        with tarfile.open(path) as archive:
            found = (member for member in archive if member.isfile() and PurePosixPath(member.name).name == name)
            if not (member := next(found, None)) or not (file := archive.extractfile(member)):
                raise ModelError(  # an archive that is cut between two members looks whole
                    f"{path} holds no {name}; copy it again if it is cut short, or save it with NeMo's `save_to`"
                )
            yield file
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise ModelError(f"{path} is cut short or is not a .nemo file; download or copy it again") from error
    except OSError as error:
        raise ModelError(f"cannot read {path} ({error.strerror or error}); check the path") from error


def read_config(path: Path) -> dict[str, Any]:
    with open_member(path, "model_config.yaml") as file:
        text = file.read()
    try:
        return dict(yaml.safe_load(text))
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise ModelError(f"the configuration in {path} is damaged; download or copy the file again") from error


def read_sentencepiece(path: Path) -> bytes:
    """The model's tokenizer, as a serialised SentencePiece model."""
    section = read_config(path).get("tokenizer")
    stored = section.get("model_path") if isinstance(section, dict) else None
    if not stored or not isinstance(stored, str):
        raise ModelError(f"{path} has characters or several tokenizers; use a model with one SentencePiece tokenizer")
    with open_member(path, PurePosixPath(stored.removeprefix("nemo:")).name) as file:
        return file.read()

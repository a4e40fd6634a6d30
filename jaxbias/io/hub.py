"""Finds a model's files, in a folder or on the Hugging Face hub.

A hub name may end in @ and a branch, tag or commit. All of a model's files come from one commit. The hub's cache is
believed before the hub is asked, so a model that has been used needs no connection, and never changes unasked.
"""

import contextlib
import functools
import logging
import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from jaxbias.errors import ModelError

DEFAULT_MODEL = "nvidia/parakeet-tdt-0.6b-v3"
DEFAULT_SPEAKER_MODEL = "csukuangfj/speaker-embedding-models@0743f301363dec56491a490f6d6cbc9d67f9a3bf"
DTYPES = ("float32", "bfloat16", "int8")  # in which a model can be loaded
WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json")

ModelName = str | os.PathLike[str]  # a folder, or a hub name

_ORIGINALS = {  # by the model type and the number of tokens
    "whisper 51864": "openai/whisper-tiny.en",
    "whisper 51865": "openai/whisper-tiny",
    "whisper 51866": "openai/whisper-large-v3-turbo",
}
_COMMIT = re.compile(r"[0-9a-f]{40}")
_ANNOUNCED_BYTES = 100e6
_LOOKUP_SECONDS = 60.0

logger = logging.getLogger(__name__)


def commit_of(model: ModelName) -> str | None:
    """The commit from which this process takes the files of a hub name, or None for a local folder or file."""
    return None if _is_local(model) else _resolve(os.fspath(model))


def has_file(model: ModelName, filename: str) -> bool:
    return (_folder(model) / filename).is_file() or (not _is_local(model) and filename in list_files(model))


def list_files(model: ModelName) -> list[str]:
    """The names of a model's files. If the hub has never listed them and cannot now, those in the cache."""
    if not _is_local(model) and (listed := _listed(os.fspath(model))) is not None:
        return list(listed)
    folder = _folder(model)
    return sorted(path.relative_to(folder).as_posix() for depth in ("*", "*/*") for path in folder.glob(depth))


def model_file(model: ModelName, filename: str, *others: str) -> Path:
    """The local path of the first of these files that `model` has. A large download is announced first."""
    found = next((name for name in (filename, *others) if has_file(model, name)), None)
    path = _folder(model) / (found or filename)
    if path.is_file():
        return path
    if _is_local(model):
        raise ModelError(f"the model folder {model} has no {filename}; name the folder that holds it")
    name = os.fspath(model)
    if found is None and _listed(name) is not None:
        raise ModelError(
            f"{name} has no {filename} at commit {_resolve(name)[:7]}; check the name, "
            "or add @ and a commit that has it"
        )
    return _download(name, found or filename)


def nemo_file_of(model: ModelName) -> Path | None:
    """The .nemo file that `model` is, or that it holds in place of weights in the layout of transformers."""
    if Path(model).suffix.lower() == ".nemo" and not Path(model).is_dir():
        return Path(model)
    if has_file(model, "config.json") and any(has_file(model, name) for name in WEIGHTS):
        return None
    found = [name for name in list_files(model) if name.lower().endswith(".nemo") and "/" not in name]
    if len(found) > 1:
        raise ModelError(f"{model} holds several models ({', '.join(found[:4])}); name a local copy of one")
    return model_file(model, found[0]) if found else None


def original_of(config: Mapping[str, Any]) -> str | None:
    """A published model with the tokens of a fine-tuned one, which is often saved without the files that name them."""
    return _ORIGINALS.get(f"{config.get('model_type')} {config.get('vocab_size')}")


def _is_local(model: ModelName) -> bool:
    return os.path.exists(model) or os.fspath(model).lower().endswith(".nemo")  # noqa: PTH110 (Path may raise)


def _split(name: str) -> tuple[str, str]:
    """The repository and the revision."""
    repository, _, revision = name.partition("@")
    return repository, revision or "main"


def _folder(model: ModelName) -> Path:
    """Where the files lie that need no download."""
    if (commit := commit_of(model)) is None:
        return Path(model)
    return _in_cache(_split(os.fspath(model))[0]) / "snapshots" / commit


def _in_cache(repository: str) -> Path:
    from huggingface_hub import constants  # the library is slow to import

    return Path(constants.HF_HUB_CACHE).expanduser() / f"models/{repository}".replace("/", "--")


@functools.cache  # another program may move the cache's branch while a model loads
def _resolve(name: str) -> str:
    import huggingface_hub as hub

    repository, revision = _split(name)
    with contextlib.suppress(OSError, ValueError):  # the hub's client would take a quarter of a second to import
        revision_file = _in_cache(repository) / "refs" / revision
        if _COMMIT.fullmatch(commit := revision if _COMMIT.fullmatch(revision) else revision_file.read_text().strip()):
            return commit
    with _explained(name):
        return _in_time(hub.HfApi().resolve_revision, repository, revision=revision).resolved


@functools.cache
def _listed(name: str) -> dict[str, int] | None:
    """The size of each file of the commit, or None if they are not known and the hub does not say."""
    import huggingface_hub as hub
    from huggingface_hub import errors

    repository, commit = _split(name)[0], _resolve(name)

    def cached() -> dict[str, int] | None:
        with contextlib.suppress(errors.CachedRepoTreeNotFoundError):
            return {file.path: file.size for file in hub.get_cached_repo_tree(repository, revision=commit)}
        return None

    if cached() is None:  # fetching any part of a snapshot leaves the whole list in the cache
        with contextlib.suppress(Exception):  # what went wrong is explained if a file has to be downloaded
            small = [".gitattributes", "config.json"]
            _in_time(hub.snapshot_download, repository, revision=commit, allow_patterns=small)
    return cached()


def _in_time(lookup: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
    """The hub's client has no timeout for its lookups, so each runs in a thread that can be left behind."""
    import multiprocessing.pool

    with multiprocessing.pool.ThreadPool(1) as pool:
        (answer := pool.apply_async(lookup, args, keywords)).wait(_LOOKUP_SECONDS)
    if not answer.ready():
        raise TimeoutError(f"no answer came in {_LOOKUP_SECONDS:g} s")
    return answer.get()


def _download(name: str, filename: str) -> Path:
    from huggingface_hub import hf_hub_download

    if (size := (_listed(name) or {}).get(filename, 0)) >= _ANNOUNCED_BYTES:
        logger.info("downloading %s of %s (%.1f GB); it is kept for later runs", filename, name, size / 1e9)
    with _explained(name, filename):
        return Path(hf_hub_download(_split(name)[0], filename, revision=_resolve(name)))


@contextlib.contextmanager
def _explained(name: str, wanted: str = "files") -> Iterator[None]:
    from huggingface_hub import constants, errors

    repository, log_in = _split(name)[0], "log in with `hf auth login`, or set HF_TOKEN"
    try:
        yield
    except errors.GatedRepoError as error:
        raise ModelError(
            f"{name} is gated; accept its terms at {constants.ENDPOINT}/{repository}, and then {log_in}"
        ) from error
    except errors.RevisionNotFoundError as error:
        raise ModelError(f"{name}: the hub has no such revision; after @, name a branch, tag or commit") from error
    except errors.RepositoryNotFoundError as error:
        raise ModelError(
            f"{name} is neither a folder nor a model on the hub; check the name, or for a private model {log_in}"
        ) from error
    except errors.HFValidationError as error:
        raise ModelError(f"{name} is not a folder, and cannot be a name on the hub; check the path") from error
    except Exception as error:  # the hub's errors, and those of its HTTP client, share no base class
        reason = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"{name} is not a folder, and the hub did not give its {wanted} ({reason}); "
            "check the name and the connection"
        ) from error

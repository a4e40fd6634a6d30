"""What must be the same for results to belong together, by flag, and what becomes of a job when it is not."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jaxbias.errors import JobError
from jaxbias.io.hub import commit_of

Settings = Mapping[str, Any]

REVISION = "the model's revision"

_OF_ENCODING = ("--model", REVISION, "--dtype", "--track")
_MODEL_SUFFIXES = (".json", ".model", ".nemo")
_SPEAKER_MODEL = "campplus"  # in the name of each file in which it is published
_SAMPLED_BYTES = 1 << 20


def settle(header: Mapping[str, Any], new: Settings, output: str, keep_states: bool, synonyms: Settings) -> Settings:
    """The settings under which a run with `new` ones stores its results in the job whose plan has this `header`.

    If nothing has changed they are the stored ones, which an earlier release may have worded differently.
    `synonyms` has that release's wording for some of the `new` ones.
    """
    old = {REVISION: new.get(REVISION), **header["given"]}  # a job that names no revision takes any
    # The list comes first, since the default beam follows from it.
    changed = [
        flag
        for flag in sorted({**new, **old}, key=lambda flag: flag != "--vocab")
        if _show(old.get(flag)) not in (_show(new.get(flag)), synonyms.get(flag))
    ]
    if not changed:
        return header["settings"]
    only_search = set(changed).isdisjoint(_OF_ENCODING)
    if only_search and keep_states:
        return new
    changes = ", ".join(f"{flag} was {_show(old.get(flag))} and is now {_show(new.get(flag))}" for flag in changed)
    remedy = "use the same settings or another output, or start again with --overwrite"
    if only_search:
        remedy += (
            ". Or add --keep-states: the job then takes such changes, and stores its encoder states, "
            "so that later ones redo only the search"
        )
    raise JobError(f"{output} was made with other settings: {changes}; {remedy}")


def of_encoding(settings: Settings) -> list[Any]:
    """What the encoder's states for a piece of audio depend on."""
    return [settings.get(flag) for flag in _OF_ENCODING]


def pinned(model: str, header: Mapping[str, Any] | None) -> str:
    """`model` at the revision that a job began with, unless it names one itself."""
    revision = begun_with(REVISION, header)
    return f"{model}@{revision}" if revision and begun_with("--model", header) == model else model


def begun_with(flag: str, header: Mapping[str, Any] | None) -> Any:
    """The value that a job has for `flag`, or None if there is no job yet."""
    return (header or {}).get("given", {}).get(flag)


def of_model(name: str) -> dict[str, Any]:
    commit = commit_of(name)
    return {"--model": name.partition("@")[0] if commit else identify_model(name), REVISION: commit}


def identify_model(name: str) -> str:
    """A hub name, or a digest of local files: a folder may move, or be trained anew in the same place."""
    if not (path := Path(name)).exists():
        return name
    sampled = hashlib.sha256()
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    weights = ".safetensors" if any(file.suffix == ".safetensors" for file in files) else ".bin"
    for file in files:
        if file.suffix in (*_MODEL_SUFFIXES, weights) or file == path or _SPEAKER_MODEL in file.name:
            with file.open("rb") as opened:
                size = opened.seek(0, os.SEEK_END)
                for start in 0, size // 2, max(size - _SAMPLED_BYTES, 0):
                    opened.seek(start)
                    sampled.update(opened.read(_SAMPLED_BYTES))
    return f"local files ({sampled.hexdigest()[:12]})"


def _show(value: Any) -> str:
    return "given" if value is True else "not given" if value is None or value is False else str(value)

"""Where a job's results go: a file of rows, or a folder."""

import dataclasses
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from jaxbias.errors import InputError, JobError
from jaxbias.io import storage
from jaxbias.jobs.inputs.gathering import AUDIO_SUFFIXES
from jaxbias.jobs.output.ledger import Ledger
from jaxbias.jobs.output.mirror import STATE, Mirror
from jaxbias.jobs.output.presentation import Presentation
from jaxbias.jobs.state.store import Store

_MERGED = "transcripts.jsonl"  # in a folder
_PARTS = ".parts"  # beside a file
_SNIFFED_BYTES = 4096


@dataclasses.dataclass(frozen=True)
class Output:
    """One file of JSON lines, or a folder with such a file and each recording's own.

    Attributes:
        path: absolute, or a URL.
        formats: of the recordings' own files.
    """

    path: str
    is_folder: bool = False
    formats: Sequence[str] = ()

    @classmethod
    def existing(cls, name: str) -> "Output":
        """The output of a job that has begun, by the name that its command had for it."""
        path = storage.absolute(name)
        for output in cls(path.removesuffix(_PARTS)), cls(path, is_folder=True):
            if output.store.has_plan():
                return output
        raise JobError(f"no job has written to {name}; give what `jaxbias transcribe` had after -o or --output-dir")

    @property
    def file(self) -> str:
        return f"{self.path}/{_MERGED}" if self.is_folder else self.path

    @property
    def store(self) -> Store:
        return Store(f"{self.path}/{STATE}" if self.is_folder else self.path + _PARTS)

    @property
    def ledger(self) -> Ledger:
        """Of the merged files, whose labels are "rows" and "index"."""
        return Ledger.read(self.store.folder, "")

    def mirror(self, header: Mapping[str, Any]) -> Mirror:
        """As the run that stored the plan with this `header` had it."""
        return Mirror(self.path, header["root"], header.get("formats", ()), Presentation.from_header(header))

    def check(self, inputs: Iterable[str], *, overwrite: bool) -> None:
        """Refuses an output that cannot be written, or that would destroy something. It needs no model."""
        if os.path.realpath(self.file) in {os.path.realpath(storage.absolute(name)) for name in inputs}:
            raise JobError(f"the output {self.file} is also an input; give another name")
        if self.file.lower().endswith(AUDIO_SUFFIXES):
            raise JobError(f"the output {self.file} has the name of a recording; give one that ends in .jsonl")
        if storage.is_web(self.path):
            raise InputError(f"the output {storage.bare(self.path)} is on the web; give a disk or a bucket")
        if not storage.is_url(self.path):
            self._check_local()
        if storage.exists(self.file) and storage.size(self.file) != 0:
            with storage.open_file(self.file, _SNIFFED_BYTES) as file:
                is_text = b"\0" not in file.read(_SNIFFED_BYTES)
            if overwrite and not is_text:
                raise JobError(f"{self.file} is not text, so --overwrite does not replace it; give another name")
            if not overwrite and not self.store.has_plan():
                raise JobError(f"{self.file} exists, with no job there to resume; give another name, or --overwrite")

    def _check_local(self) -> None:
        path = Path(self.path)
        if path.exists() and not (path.is_dir() if self.is_folder else path.is_file()):
            raise InputError(f"the output {path} is not a {'folder' if self.is_folder else 'file'}; give another name")
        folder = next(folder for folder in Path(self.store.folder, "_").parents if folder.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise InputError(f"cannot write in {folder}; give an output somewhere else")

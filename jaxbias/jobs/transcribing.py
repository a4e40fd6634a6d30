"""`jaxbias.transcribe`: the pipeline as an iterator."""

import dataclasses
import json
import logging
import os
from collections.abc import Generator, Iterable, Sequence
from pathlib import Path
from typing import Any, Unpack

from jaxbias.engine.devices import Resources, as_model, choose_resources
from jaxbias.engine.options import DecodeOptions, Keywords
from jaxbias.engine.reading import Standby
from jaxbias.errors import InputError
from jaxbias.io.hub import DEFAULT_SPEAKER_MODEL
from jaxbias.jobs.inputs.gathering import gather
from jaxbias.jobs.inputs.manifest import Row
from jaxbias.jobs.pipeline.options import JobOptions
from jaxbias.jobs.pipeline.stages import Pipeline
from jaxbias.models import DEFAULT_MODEL, Model
from jaxbias.punctuation.choosing import PunctuationChoice
from jaxbias.tables import VocabTables, compile_vocabulary
from jaxbias.tables.compiling import tables_for
from jaxbias.vocabulary import Term
from jaxbias.vocabulary.lists import Listing, read_lists

Name = str | os.PathLike[str]

logger = logging.getLogger(__name__)


def transcribe(
    paths: Name | Iterable[Name],
    vocab: Name | Iterable[str | Term] | VocabTables | None = None,
    *,
    model: Name | Model = DEFAULT_MODEL,
    dtype: str | None = None,
    channels: str | int = "mix",
    track: int | None = None,
    punctuate: PunctuationChoice = None,
    speakers: bool | Name = False,
    speaker_count: int | None = None,
    batch_size: int | None = None,
    workers: int | None = None,
    **options: Unpack[Keywords],
) -> Generator[dict[str, Any], None, None]:
    """The rows that `jaxbias transcribe` would write, in the order of the input. A bad recording's has an "error".

    Work starts at the first `next`, and runs ahead of the caller. Closing the iterator cancels what has not begun.

    Args:
        paths: recordings, folders and manifests, as paths or URLs.
        vocab: terms, a list file, or compiled tables. Rows' own terms are added to it.
        model: a hub name or a folder, which is loaded on all local devices; or what `load_model` gave.
        dtype: for a model given by name. None suits the device.
        channels: "mix", "split", or the number of one channel, counting from 0.
        track: the number of the audio track, counting from 0. None is the file's default.
        punctuate: restores marks and capitals: True for the bundled model, a hub name, a folder or a `Punctuator`.
            If it is missing or fails, rows are left bare and have a "punctuation_error".
        speakers: gives each word its "speaker": True for the default CAM++, or a hub name, a folder or a file.
        speaker_count: how many speakers each recording has, if that is known. It implies `speakers`.
        batch_size: the windows that each device takes at once. None suits the device and their length.
        workers: the processes that read audio. None suits the device and the cores.
        options: the fields of `DecodeOptions`.
    """
    job = JobOptions(decoding=DecodeOptions(**options), channels=channels, track=track, punctuate=punctuate)
    if speakers or speaker_count is not None:
        speaker_model = os.fspath(speakers) if isinstance(speakers, str | os.PathLike) else DEFAULT_SPEAKER_MODEL
        job = dataclasses.replace(job, speaker_model=speaker_model, speaker_count=speaker_count)
    resources = choose_resources(batch_size=batch_size, workers=workers)
    rows, listed = gather(_names(paths)).rows, _read(vocab)
    standby = Standby().start()
    model, language = as_model(model, dtype), job.decoding.language
    if isinstance(listed, Listing | VocabTables | None):
        tables = tables_for(listed, model.tokenizer, language=language)
    else:
        tables = compile_vocabulary(listed, model.tokenizer, language=language or "en")
    return _rows(rows, model, dataclasses.replace(job, tables=tables), resources, standby)


def _names(paths: Any) -> list[Name]:
    names = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str | bytes) else [paths]
    for name in names:
        if not isinstance(name, str | os.PathLike):
            raise InputError(
                f"an input is a {type(name).__name__}; give paths or URLs, or take samples to `model.encode` and "
                "`decode_batch`, or to a `Stream`"
            )
    return names


def _read(vocab: Any) -> Any:
    """A file is read as the command reads it. Terms come back as they are."""
    if isinstance(vocab, str | os.PathLike):
        if os.fspath(vocab).lower().endswith(".npz"):
            return VocabTables.load(vocab)
        listing = read_lists(vocab)
        listing.report(strict=False)
        return listing
    for term in vocab if isinstance(vocab, list | tuple) and len(vocab) < 100 else ():
        if isinstance(term, str) and Path(term).suffix and os.path.isfile(term):  # noqa: PTH113 (it never raises)
            logger.warning("%r is taken for a term, though it names a file; to read that, give vocab=%r", term, term)
    return vocab


def _rows(
    rows: Sequence[Row], model: Model, options: JobOptions, resources: Resources, standby: Standby
) -> Generator[dict[str, Any], None, None]:
    with Pipeline(rows, model, options, resources, standby=standby) as pipeline:
        for ended in pipeline.in_order():
            for place, result in ended:
                yield json.loads(result.line(rows[place].fields))

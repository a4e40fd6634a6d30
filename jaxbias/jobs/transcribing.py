"""`jaxbias.transcribe`: the pipeline as an iterator."""

import dataclasses
import json
import os
from collections.abc import Generator, Iterable, Sequence
from typing import Any

from jaxbias.engine.checking import check_options
from jaxbias.engine.devices import Resources, choose_resources, open_model
from jaxbias.engine.options import Options
from jaxbias.errors import InputError
from jaxbias.jobs.inputs import gather
from jaxbias.jobs.manifest import Row
from jaxbias.jobs.pipeline import Pipeline
from jaxbias.jobs.punctuating import Punctuation, Source
from jaxbias.jobs.results import InOrder
from jaxbias.models import DEFAULT_MODEL, Model
from jaxbias.tables import VocabTables, compile_vocabulary
from jaxbias.vocabulary import Term, load_vocabulary

Name = str | os.PathLike[str]


def transcribe(
    paths: Name | Iterable[Name],
    vocab: Name | Iterable[str | Term] | VocabTables | None = None,
    *,
    model: Name | Model = DEFAULT_MODEL,
    dtype: str | None = None,
    language: str | None = None,
    beam_size: int | None = None,
    strength: float | None = None,
    guard: bool = True,
    channels: str | int = "mix",
    punctuate: Source | None = None,
    batch_size: int | None = None,
    workers: int | None = None,
) -> Generator[dict[str, Any], None, None]:
    """The rows that `jaxbias transcribe` would write, in the order of the input. A bad recording's has an "error".

    Work starts at the first `next`, and runs ahead of the caller. Closing the iterator cancels what has not begun.

    Args:
        paths: recordings, folders and manifests, as paths or URLs.
        vocab: terms, a list file, or compiled tables. Rows' own terms are added to it.
        model: a hub name or a folder, which is loaded on all local devices; or what `load_model` gave.
        dtype: for a model given by name. None suits the device.
        language: picks the word frequencies, and tells a Whisper model given by name what is spoken.
        beam_size: None is 4 if there are any terms, and otherwise 1.
        strength: as for `decode_batch`.
        guard: likewise.
        channels: "mix", "split", or the number of one channel, counting from 0.
        punctuate: restores marks and capitals: True for the bundled model, a hub name, a folder or a `Punctuator`.
            If it is missing or fails, rows are left bare and have a "punctuation_error".
        batch_size: the windows that each device takes at once. None suits the device and their length.
        workers: the processes that read audio. None suits the device and the cores.
    """
    check_options(1 if beam_size is None else beam_size, strength)
    for name, count in ("batch_size", batch_size), ("workers", workers):
        if count is not None and not (type(count) is int and count > 0):
            raise InputError(f"{name} is {count!r}; give a whole number, 1 or more")
    options = Options(language=language, beam_size=beam_size, strength=strength, guard=guard, channels=channels)
    rows = gather([paths] if isinstance(paths, str | os.PathLike) else paths).rows
    if isinstance(vocab, str | os.PathLike):
        vocab = VocabTables.load(vocab) if os.fspath(vocab).lower().endswith(".npz") else load_vocabulary(vocab)
    model = model if isinstance(model, Model) else open_model(model, dtype, language)
    if isinstance(vocab, VocabTables):
        vocab.check_tokenizer(model.tokenizer)
    elif vocab is not None:
        vocab = compile_vocabulary(vocab, model.tokenizer, language=options.word_language)
    options = dataclasses.replace(options, tables=vocab, punctuation=Punctuation(punctuate) if punctuate else None)
    return _rows(rows, model, options, choose_resources(batch_size=batch_size, workers=workers))


def _rows(
    rows: Sequence[Row], model: Model, options: Options, resources: Resources
) -> Generator[dict[str, Any], None, None]:
    in_order = InOrder()
    with Pipeline(rows, model, options, resources) as pipeline:
        for ended in pipeline.results():
            for place, result in in_order.add(ended):
                yield json.loads(result.line(rows[place].fields))

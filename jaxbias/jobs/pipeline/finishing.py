"""From a row's recordings, one for each channel, to its result and its files."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from jaxbias import writers
from jaxbias.engine.reading import Channel
from jaxbias.jobs.inputs.manifest import Row
from jaxbias.punctuation.choosing import Punctuate, PunctuationChoice, punctuator_for
from jaxbias.transcript.passages import interleave
from jaxbias.transcript.recording import Recording

Save = Callable[[Row, Mapping[str, Any]], None]  # is given a row and the fields of its result


class Finisher:
    """Works in a thread or in a process. A punctuation model that is missing or fails must not cost a transcript."""

    def __init__(self, punctuate: PunctuationChoice = None, save: Save | None = None) -> None:
        self._choice, self._save = punctuate, save

    def finish_rows(
        self, rows: Sequence[tuple[Row, Mapping[Channel, Recording]]], split: bool
    ) -> list[tuple[str, str | None]]:
        """Saves each row's own files. Returns its fields as JSON, and why it has no punctuation if that failed."""
        finished, (punctuate, missing) = [], self._punctuator
        for row, channels in rows:
            parts = {channel or 0: recording.finish(punctuate) for channel, recording in channels.items()}
            transcript = interleave(parts) if split else parts.popitem()[1]
            cause = missing or transcript.punctuation_error
            fields = dataclasses.replace(transcript, punctuation_error=cause).to_row()
            if self._save:
                self._save(row, fields)
            finished.append((writers.dumps(fields), cause))
        return finished

    @functools.cached_property
    def _punctuator(self) -> tuple[Punctuate | None, str | None]:
        """The punctuator, or why there is none. It is loaded where it is used."""
        try:
            return punctuator_for(self._choice), None
        except Exception as error:
            return None, str(error) or type(error).__name__

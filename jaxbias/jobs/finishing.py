"""From a row's decoded windows to the fields of its result: joining, the guard, punctuation and formatting."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from jaxbias import writers
from jaxbias.jobs.manifest import Row
from jaxbias.jobs.reading import Channel
from jaxbias.punctuation.choosing import Punctuate, PunctuationChoice, punctuator_for
from jaxbias.transcript import Draft, Transcript
from jaxbias.transcript.passages import interleave
from jaxbias.transcript.recording import Recording

Save = Callable[[Row, Mapping[str, Any]], None]  # is given a row and the fields of its result


class Finisher:
    """Works in a thread or in a process. A punctuation model that is missing or fails must not cost a transcript."""

    def __init__(self, punctuate: PunctuationChoice = None, save: Save | None = None) -> None:
        self._choice, self._save = punctuate, save

    def fields(self, channels: Mapping[Channel, Recording], split: bool = False) -> dict[str, Any]:
        """The fields that a row gains. If its channels were `split`, its words and edits name theirs."""
        transcripts = {}
        for channel, recording in channels.items():
            draft, gaps = recording.join()
            transcript, cause = self._finish(draft)
            transcripts[channel or 0] = dataclasses.replace(transcript, gaps=gaps, punctuation_error=cause)
        return (interleave(transcripts) if split else transcripts.popitem()[1]).to_row()

    def finish_rows(
        self, rows: Sequence[tuple[Row, Mapping[Channel, Recording]]], split: bool
    ) -> list[tuple[str, str | None]]:
        """Saves each row's own files. Returns its fields as JSON, and why it has no punctuation if that failed."""
        finished = []
        for row, channels in rows:
            fields = self.fields(channels, split)
            if self._save:
                self._save(row, fields)
            finished.append((writers.dumps(fields), fields.get("punctuation_error")))
        return finished

    @functools.cached_property
    def _punctuator(self) -> tuple[Punctuate | None, str | None]:
        """The punctuator, or why there is none. It is loaded where it is used."""
        try:
            return punctuator_for(self._choice), None
        except Exception as error:
            return None, str(error) or type(error).__name__

    def _finish(self, draft: Draft) -> tuple[Transcript, str | None]:
        punctuate, missing = self._punctuator
        try:
            return draft.finish(punctuate=punctuate), missing
        except Exception as error:  # one that is not the punctuator's is raised again here
            return draft.finish(), str(error) or type(error).__name__

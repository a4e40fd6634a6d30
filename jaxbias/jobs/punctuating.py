"""Punctuation during a job, where a model that is missing or fails must not cost a transcript."""

import logging
import os
import threading
from collections.abc import Callable

from jaxbias.transcript import Draft, Transcript

Source = bool | str | os.PathLike[str] | Callable[[str], str]

logger = logging.getLogger(__name__)


class Punctuation:
    """Finishes drafts with `source`: a punctuator, a model's name or folder, or True for the bundled model."""

    def __init__(self, source: Source) -> None:
        self._punctuate: Callable[[str], str] | None = None
        self._missing: str | None = None
        self._first_failure = threading.Lock()  # taken once, and never released
        if callable(source):
            self._punctuate = source
            return
        from jaxbias.punctuation import load_punctuator  # it needs JAX, which readers do without

        try:
            self._punctuate = load_punctuator(None if isinstance(source, bool) else source)
        except Exception as error:
            self._missing = self._report(error)

    def finish(self, draft: Draft) -> tuple[Transcript, str | None]:
        """The transcript, and why it is bare if it is."""
        try:
            return draft.finish(punctuate=self._punctuate), self._missing
        except Exception as error:  # one that is not the punctuator's is raised again here
            return draft.finish(), self._report(error)

    def _report(self, error: Exception) -> str:
        cause = str(error) or type(error).__name__
        if self._first_failure.acquire(blocking=False):
            logger.warning("text is left without punctuation: %s", cause)
        return cause

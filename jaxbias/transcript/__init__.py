"""From tokens to what people read: timed words, the guard, punctuation and written forms. All on the host."""

from jaxbias.transcript.draft import Draft
from jaxbias.transcript.records import Edit, Transcript, Word
from jaxbias.transcript.timed import Mark, TimedText

__all__ = ["Draft", "Edit", "Mark", "TimedText", "Transcript", "Word"]

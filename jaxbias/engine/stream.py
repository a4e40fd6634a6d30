"""Transcribes live audio. The last few seconds are decoded again and again, and words are committed as they settle."""

import dataclasses
import math
import numbers
import os
from typing import NamedTuple, Unpack

import numpy as np

from jaxbias.audio import SAMPLE_RATE
from jaxbias.audio.reading import Samples
from jaxbias.audio.windows import Window, quietest
from jaxbias.engine.devices import as_model
from jaxbias.engine.engine import Engine
from jaxbias.engine.lists import tokenizer_of
from jaxbias.engine.options import DecodeOptions, Keywords, Request
from jaxbias.errors import AudioError, InputError
from jaxbias.models import Model
from jaxbias.tables import VocabTables
from jaxbias.tables.vocab_tables import check_same_tokenizer
from jaxbias.transcript import Draft, Edit, TimedText, Transcript, Word, joining
from jaxbias.transcript.timed import JITTER
from jaxbias.vocabulary.language import detect_language

_CONTEXT_SECONDS = 4.0  # This much committed audio is decoded again, so that the model hears what came before.
_PAUSE_SECONDS = 1.0  # Everything is committed after a silence this long, beyond the delay.


class Update(NamedTuple):
    """All the text so far is `committed + tentative`. Later updates only ever add to `committed`."""

    committed: str
    tentative: str


class Stream:
    """Takes audio in pieces of any size, and gives text that is final and text that may still change.

    Args:
        model: what `load_model` gave, or a name for it.
        vocab_tables: the list, or None.
        delay: the seconds of audio that must follow a word before it can be committed.
        interval: the seconds of new audio that it takes to decode again.
        options: the same decoding options as `decode_batch` takes.
    """

    def __init__(
        self,
        model: Model | str | os.PathLike[str],
        vocab_tables: VocabTables | None = None,
        *,
        delay: float = 2.0,
        interval: float = 1.0,
        **options: Unpack[Keywords],
    ) -> None:
        self._request = Request(vocab_tables, DecodeOptions(**{"beam_size": 1, **options}))  # type: ignore[arg-type]
        tokenizer = tokenizer_of([vocab_tables])
        self._engine = Engine(as_model(model))
        self._max_seconds, self._delay, self._interval = self._engine.window_seconds, delay, interval
        for name, seconds in ("delay", delay), ("interval", interval):
            if not (isinstance(seconds, numbers.Real) and 0 <= float(seconds) <= self._max_seconds / 6):
                raise InputError(f"{name} is {seconds!r}; give from 0 to {self._max_seconds / 6:g} seconds")
        if tokenizer is not None:
            check_same_tokenizer(tokenizer, self._engine.model.tokenizer)
        self._window = Window(np.zeros(0, np.float32))
        self._decoded_to = 0.0
        self._since = 0.0  # All speech before this time is committed.
        self._pending = self._hinge = Draft(TimedText(), TimedText(), [], guard=self._request.options.guard)
        self._text = self._plain_text = self._tentative = ""
        self._words: list[Word] = []
        self._edits: list[Edit] = []
        self._suggestions: list[Edit] = []
        self._finished = False

    def feed(self, samples: Samples) -> Update:
        """Adds 16 kHz mono float samples."""
        samples = self._checked(samples)
        while len(samples):
            room = round(self._max_seconds * SAMPLE_RATE) - len(self._window.samples)
            self._window = Window(np.concatenate([self._window.samples, samples[:room]]), self._window.start)
            samples = samples[room:]
            if len(samples) or self._window.end - self._decoded_to >= self._interval - 1e-9:
                self._decode()
                self._settle()
        return Update(self._text, self._tentative)

    def finish(self) -> Transcript:
        """Ends the stream, and commits the rest. The transcript has no `tokens`."""
        if not self._finished:
            if self._window.end > self._decoded_to:
                self._decode()
            self._commit(self._pending)
            self._finished = True
        return Transcript(
            self._text, self._plain_text, self._words, self._edits, [], self._suggestions, self._language()
        )

    def _checked(self, samples: Samples) -> Samples:
        array = np.asarray(samples)
        if self._finished:
            raise InputError("this stream is finished; start another")
        if array.ndim != 1 or array.dtype.kind != "f":
            raise AudioError(f"the samples are {array.dtype} of shape {array.shape}; give one channel of floats")
        if not np.isfinite(array).all():
            raise AudioError("some samples are not finite; the piece was left out, so mend it and feed it again")
        return array.astype(np.float32)

    def _decode(self) -> None:
        """Decodes the window again, and replaces the pending text.

        The first word that is not yet committed is the hinge. It stays as it was, so that its case still fits the
        committed marks before it.
        """
        draft = self._engine.decode(self._window, self._request).draft
        _, fresh = joining.split(joining.shifted(draft, self._window.start), self._since)
        seam = self._hinge.plain.words()[-1].end if self._hinge.plain.text else self._since
        self._pending = joining.join([self._hinge, fresh], [seam])
        self._decoded_to = self._window.end

    def _settle(self) -> None:
        """Commits what can no longer change, and lets go of the audio that is not needed any more."""
        pending, settled = self._pending, self._window.end - self._delay
        ends = [word.end for text in (pending.plain, pending.biased) for word in text.words()]
        if max(ends, default=-math.inf) <= settled - _PAUSE_SECONDS:
            self._commit_up_to(settled - _PAUSE_SECONDS / 2)
        elif hinge := stable_prefix(pending, settled):
            plain, biased = hinge
            self._commit(joining.part(pending, slice(plain.first), slice(biased.first)))
            self._hinge = joining.part(pending, slice(plain.first, plain.last), slice(biased.first, biased.last))
            self._pending = joining.part(pending, slice(plain.first, None), slice(biased.first, None))
            self._since = min(plain.start, biased.start) - JITTER
        if self._window.end - self._since > self._max_seconds / 2:  # Nothing settles, and the window is filling up.
            self._commit_up_to(max((end for end in ends if settled - 1 < end <= settled), default=settled))
        self._tentative = self._continuation(self._pending).text

        context = min(_CONTEXT_SECONDS, self._max_seconds / 6)
        latest = round((self._since - context - self._window.start) * SAMPLE_RATE)
        if latest >= SAMPLE_RATE:
            first = quietest(self._window.samples, latest - SAMPLE_RATE, latest)
            self._window = Window(self._window.samples[first:], self._window.start + first / SAMPLE_RATE)

    def _commit_up_to(self, time: float) -> None:
        done, self._pending = joining.split(self._pending, time)
        self._commit(done)
        self._hinge, self._since = joining.part(done, slice(0), slice(0)), max(self._since, time)

    def _commit(self, draft: Draft) -> None:
        more = self._continuation(draft)
        self._words += more.words
        for past, new in (self._edits, more.edits), (self._suggestions, more.suggestions):
            past += [edit.moved(len(self._text)) for edit in new]
        self._text += more.text
        self._plain_text += more.plain_text

    def _continuation(self, draft: Draft) -> Transcript:
        """Finishes `draft`, and puts before it the space that sets it off from the committed text."""
        space = joining.space_between(self._plain_text or self._text, draft.plain.text or draft.biased.text)
        texts = draft.plain, draft.biased
        plain, biased = (text and TimedText(space, text.marks[: len(space)]) + text for text in texts)
        return dataclasses.replace(draft, plain=plain, biased=biased, language=self._language()).finish()

    def _language(self) -> str | None:
        """The few words of one commit would tell too little, so all the text so far decides."""
        return self._request.options.language or detect_language(f"{self._plain_text} {self._pending.plain.text}")


def stable_prefix(draft: Draft, settled: float) -> tuple[joining.Unit, joining.Unit] | None:
    """Finds the word before which no later audio changes anything, in the plain text and in the biased text.

    It is the last word that both searches agree on, that ends by `settled`, and that stands before any match that may
    still grow into a term. A word inside one of the guard's candidates does not count, unless it is the first.
    """
    matcher = draft.tables.matcher if draft.tables else None

    def stable(text: TimedText) -> list[joining.Unit]:
        found = joining.units(text, matcher)
        endings = [text.text[: unit.letters_end] for unit in found[-2:]]  # The last word may be cut short.
        limit = min(map(matcher.open_from if matcher else len, endings), default=0)
        return [unit for unit in found if unit.end <= settled and unit.letters_end <= limit]

    inside = {place for each in draft.placed_candidates() for place in range(each.start + 1, each.end)}
    plain, biased = [unit for unit in stable(draft.plain) if unit.first not in inside], stable(draft.biased)
    return next(((plain[i], biased[j]) for i, j in reversed(joining.agreements(plain, biased))), None)

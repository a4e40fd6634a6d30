"""Transcribes live audio. The last few seconds are decoded again and again, and words are committed as they settle."""

import numbers
import os
from typing import Unpack

import numpy as np

from jaxbias.audio.activity import Loudness
from jaxbias.audio.reading import Samples
from jaxbias.audio.utterances import Endpointing, Segmenter
from jaxbias.engine.devices import as_model
from jaxbias.engine.engine import Engine
from jaxbias.engine.lists import tokenizer_of
from jaxbias.engine.options import DecodeOptions, Keywords, Request
from jaxbias.errors import AudioError, InputError
from jaxbias.models import Model
from jaxbias.punctuation.choosing import PunctuationChoice, punctuator_for
from jaxbias.tables import VocabTables
from jaxbias.tables.vocab_tables import check_same_tokenizer
from jaxbias.transcript import Transcript
from jaxbias.transcript.live import DELAY, INTERVAL, LiveText, Update, longest_wait
from jaxbias.transcript.recording import Recording


class Stream:
    """Takes audio in pieces of any size, and gives text that is final and text that may still change.

    Args:
        model: what `load_model` gave, or a name for it.
        vocab_tables: the list, or None.
        delay: the seconds of audio that must follow a word before it can be committed.
        interval: the seconds of new audio that it takes to decode again. A slow machine waits for more.
        punctuate: adds marks and capitals, as for `decode_batch`.
        options: the same decoding options as `decode_batch` takes.
    """

    def __init__(
        self,
        model: Model | str | os.PathLike[str],
        vocab_tables: VocabTables | None = None,
        *,
        delay: float = DELAY,
        interval: float = INTERVAL,
        punctuate: PunctuationChoice = None,
        **options: Unpack[Keywords],
    ) -> None:
        self._request = Request(vocab_tables, DecodeOptions(**{"beam_size": 1, **options}))  # type: ignore[arg-type]
        tokenizer = tokenizer_of([vocab_tables])
        self._engine = Engine(as_model(model))
        longest = longest_wait(self._engine.window_seconds)
        for name, seconds in ("delay", delay), ("interval", interval):
            if not (isinstance(seconds, numbers.Real) and 0 <= float(seconds) <= longest):
                raise InputError(f"{name} is {seconds!r}; give from 0 to {longest:g} seconds")
        if tokenizer is not None:
            check_same_tokenizer(tokenizer, self._engine.model.tokenizer)
        self._text = LiveText(self._engine.window_seconds, punctuator_for(punctuate), delay=delay, interval=interval)
        self._segmenter = Segmenter(Loudness(), Endpointing())
        self._is_finished = False

    def feed(self, samples: Samples) -> Update:
        """Adds 16 kHz mono float samples."""
        self._text.utterances += self._segmenter.feed(self._checked(samples))
        self._decode()
        return self._text.latest

    def finish(self) -> Transcript:
        """Ends the stream, and commits the rest. The transcript has no `tokens`."""
        self._is_finished = True
        self._segmenter.cut()
        self._decode()
        return self.transcript()

    def transcript(self) -> Transcript:
        """Of the words that are committed so far."""
        return self._text.transcript()

    def _decode(self) -> None:
        while self._text.due:
            recording, windows = Recording(), self._text.windows()
            while windows:
                window = windows.pop()
                windows += recording.add(window, self._engine.decode(window, self._request))
            self._text.update(recording)

    def _checked(self, samples: Samples) -> Samples:
        array = np.asarray(samples)
        if self._is_finished:
            raise InputError("this stream is finished; start another")
        if array.ndim != 1 or array.dtype.kind != "f":
            raise AudioError(f"the samples are {array.dtype} of shape {array.shape}; give one channel of floats")
        if not np.isfinite(array).all():
            raise AudioError("some samples are not finite; the piece was left out, so mend it and feed it again")
        return array.astype(np.float32)

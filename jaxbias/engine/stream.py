"""Transcribes live audio. The last few seconds are decoded again and again, and words are committed as they settle."""

import numbers
import os
from typing import Unpack

import numpy as np

from jaxbias.audio import SAMPLE_RATE
from jaxbias.audio.reading import Samples
from jaxbias.audio.windows import cut_windows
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
from jaxbias.transcript.live import LiveText, Update
from jaxbias.transcript.recording import Recording


class Stream:
    """Takes audio in pieces of any size, and gives text that is final and text that may still change.

    Args:
        model: what `load_model` gave, or a name for it.
        vocab_tables: the list, or None.
        delay: the seconds of audio that must follow a word before it can be committed.
        interval: the seconds of new audio that it takes to decode again.
        punctuate: adds marks and capitals, as for `decode_batch`.
        options: the same decoding options as `decode_batch` takes.
    """

    def __init__(
        self,
        model: Model | str | os.PathLike[str],
        vocab_tables: VocabTables | None = None,
        *,
        delay: float = 2.0,
        interval: float = 1.0,
        punctuate: PunctuationChoice = None,
        **options: Unpack[Keywords],
    ) -> None:
        self._request = Request(vocab_tables, DecodeOptions(**{"beam_size": 1, **options}))  # type: ignore[arg-type]
        tokenizer = tokenizer_of([vocab_tables])
        self._engine = Engine(as_model(model))
        longest = self._engine.window_seconds / 6
        for name, seconds in ("delay", delay), ("interval", interval):
            if not (isinstance(seconds, numbers.Real) and 0 <= float(seconds) <= longest):
                raise InputError(f"{name} is {seconds!r}; give from 0 to {longest:g} seconds")
        if tokenizer is not None:
            check_same_tokenizer(tokenizer, self._engine.model.tokenizer)
        self._text = LiveText(self._engine.window_seconds, delay, punctuator_for(punctuate))
        self._interval, self._decoded_to = interval, 0.0
        self._latest = Update("", "")
        self._transcript: Transcript | None = None

    def feed(self, samples: Samples) -> Update:
        """Adds 16 kHz mono float samples."""
        self._text.extend(self._checked(samples))
        self._decode(after=self._interval)
        return self._latest

    def finish(self) -> Transcript:
        """Ends the stream, and commits the rest. The transcript has no `tokens`."""
        if not self._transcript:
            self._decode(after=0.0)
            self._transcript = self._text.finish()
        return self._transcript

    def _decode(self, after: float) -> None:
        """Decodes the audio that is still open, if at least `after` seconds of it are new."""
        audio = self._text.audio
        if audio.end - self._decoded_to < max(after, 1 / SAMPLE_RATE) - 1e-9:
            return
        recording = Recording(offset=audio.start)
        windows = list(cut_windows([audio.samples], max_seconds=self._engine.window_seconds))
        while windows:
            window = windows.pop()
            windows += recording.add(window, self._engine.decode(window, self._request))
        self._latest, self._decoded_to = self._text.update(recording), audio.end

    def _checked(self, samples: Samples) -> Samples:
        array = np.asarray(samples)
        if self._transcript:
            raise InputError("this stream is finished; start another")
        if array.ndim != 1 or array.dtype.kind != "f":
            raise AudioError(f"the samples are {array.dtype} of shape {array.shape}; give one channel of floats")
        if not np.isfinite(array).all():
            raise AudioError("some samples are not finite; the piece was left out, so mend it and feed it again")
        return array.astype(np.float32)

"""The batches that make a fresh process compile what its requests will most often need."""

import contextlib
import itertools
import tempfile
import wave
from collections.abc import Iterator

import numpy as np

from jaxbias.audio import SAMPLE_RATE
from jaxbias.audio.windows import Window
from jaxbias.engine.options import Request
from jaxbias.engine.sources import Source, SourceOptions
from jaxbias.models import Model
from jaxbias.vocabulary.frequency import word_frequencies

Sample = list[tuple[Window, Request]]

_LONGER_LIST = 300  # From about 100 terms on, tables are of the second size.
_RARE_RANK = 30_000
_BRIEF = SAMPLE_RATE // 2


def searches(model: Model, options: SourceOptions, most_rows: int, most_terms: int) -> Iterator[Sample]:
    """Batches of each size, whose rows have no list of their own, the same one, different ones, or a longer one."""
    common = Request(options.tables, options.decoding)
    lists = _rare_words(1), _rare_words(2), _rare_words(min(_LONGER_LIST, most_terms))
    first, second, longer = (options.request(Source("", terms=terms), model.tokenizer) for terms in lists)
    for doublings in range(most_rows.bit_length()):
        for requests in [common], [first], [first, second], [longer, first]:
            yield [(_silence(_BRIEF), requests[row % len(requests)]) for row in range(1 << doublings)]


def lone_clips(model: Model, options: SourceOptions, seconds: float) -> Iterator[Sample]:
    """A clip of each length to which those of up to `seconds` are padded."""
    most, samples = round(seconds * SAMPLE_RATE), 0
    while samples < most:
        samples = min(model.padded_length(samples + 1), most)
        yield [(_silence(samples), Request(options.tables, options.decoding))]


@contextlib.contextmanager
def recording() -> Iterator[Source]:
    """A short file with a term of its own, for which a reader must load all that it will ever need."""
    with tempfile.NamedTemporaryFile(prefix="jaxbias-") as file:
        with wave.open(file.name, "wb") as audio:
            audio.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
            audio.writeframes(bytes(2 * _BRIEF))
        yield Source(file.name, terms=_rare_words(1))


def _rare_words(count: int) -> list[str]:
    words = itertools.islice(word_frequencies("en"), _RARE_RANK, None)
    return list(itertools.islice((word for word in words if word.isascii() and word.isalpha()), count))


def _silence(samples: int) -> Window:
    return Window(np.zeros(samples, np.float32), voiced=True)

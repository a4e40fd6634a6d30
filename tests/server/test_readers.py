import types

import anyio
import numpy as np
import pytest

from jaxbias.audio.windows import Window
from jaxbias.engine.options import Request
from jaxbias.engine.reading import Cut, Opened
from jaxbias.engine.sources import Source
from jaxbias.server.limits import Limits, Refusal
from jaxbias.server.readers import Reading


def test_a_recording_whose_header_gives_no_length_is_refused_once_it_passes_the_limit():
    cuts = [[Cut(None, Window(np.zeros(16000), start, last=False))] for start in (0.0, 59.0, 60.0)]
    reader = types.SimpleNamespace(read=lambda _: iter([[Opened(Request(), [None], 0.0)], *cuts]))
    reading = Reading(reader, Source("live.webm"), Limits(minutes=1))
    assert len(anyio.run(reading.windows, 2)) == 2
    with pytest.raises(Refusal, match="--max-minutes"):
        anyio.run(reading.windows, 1)

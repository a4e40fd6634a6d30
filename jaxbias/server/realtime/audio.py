"""From the bytes of `input_audio_buffer.append` to samples."""

import base64
from collections.abc import Iterator
from typing import Any, cast

import av

from jaxbias.audio.reading import SAMPLE_RATE, Samples
from jaxbias.server.limits import Refusal
from jaxbias.server.realtime.settings import AudioFormat

_CODECS = {  # FFmpeg's name, the bytes of a sample, and the usual rate
    "audio/pcm": ("pcm_s16le", 2, 24000),
    "audio/pcmu": ("pcm_mulaw", 1, 8000),
    "audio/pcma": ("pcm_alaw", 1, 8000),
}


class AudioDecoder:
    """Follows one stream, which may be cut anywhere, even inside a sample."""

    def __init__(self, format: AudioFormat) -> None:
        name, self._width, rate = _CODECS[format.type]
        self._codec = cast(av.AudioCodecContext, av.CodecContext.create(name, "r"))
        self._codec.sample_rate, self._codec.layout = format.rate or rate, "mono"
        self._resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
        self._rest = b""

    def blocks(self, audio: Any) -> Iterator[Samples]:
        """The samples of the base64 text `audio`, at most a second at a time."""
        try:
            data = self._rest + base64.b64decode("".join(str.split(audio)), validate=True)
        except (TypeError, ValueError):
            raise Refusal("audio should be the samples' bytes, as base64 text", "audio", code="invalid_value") from None
        whole, step = len(data) - len(data) % self._width, self._codec.sample_rate * self._width
        self._rest = data[whole:]
        for first in range(0, whole, step):
            for frame in self._codec.decode(av.Packet(data[first : min(first + step, whole)])):
                yield from (cast(Samples, block.to_ndarray()[0]) for block in self._resampler.resample(frame))

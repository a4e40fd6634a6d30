"""Reads live audio: a pipe, a stream's URL, a device, or anything else that FFmpeg opens."""

import queue
import threading
import urllib.parse
from collections.abc import Mapping
from pathlib import Path

import av
import numpy as np

from jaxbias.audio.frames import Track, open_container
from jaxbias.audio.mixing import mix
from jaxbias.audio.reading import SAMPLE_RATE, Samples, resample
from jaxbias.errors import AudioError

_BLOCK = SAMPLE_RATE // 10
_MOST_BLOCKS = 1200  # Two minutes may wait, as while a model loads. Then the source has to.
_OPTIONS = {"analyzeduration": "500000", "rw_timeout": "60000000"}  # in microseconds: start soon, and never hang
_FLAGS = {"ar": "sample_rate", "ac": "ch_layout, such as mono or stereo"}


class Capture:
    """Reads in a thread from the start, since a live source does not wait.

    Args:
        source: "-" for standard input, a path, a URL, or the name of a device.
        format: FFmpeg's name for it, where that cannot be seen, such as "alsa" or "s16le".
        options: FFmpeg's, such as "sample_rate".

    Attributes:
        name: the source, without the secrets that a URL may hold.
    """

    def __init__(self, source: str, format: str | None, options: Mapping[str, str]) -> None:
        self.name = "standard input" if source == "-" else _without_secrets(source)
        if format and format not in av.formats_available:
            raise AudioError(f"this FFmpeg has no format {format!r}; pipe the audio in from a program that has")
        if flags := sorted(options.keys() & _FLAGS):  # FFmpeg would ignore them, and read at the wrong speed
            raise AudioError(f"{flags[0]} is a flag of the ffmpeg command and no option; give {_FLAGS[flags[0]]}")
        address = "pipe:0" if source == "-" else f"file:{source}" if Path(source).is_file() else source
        try:
            container = open_container(address, _OPTIONS | dict(options), format)
        except av.FFmpegError as error:
            remedy = "check it, and give --input-format for a device or for raw samples"
            raise AudioError(f"cannot open {self.name} ({error.strerror}); {remedy}") from None
        if not container.streams.audio:
            container.close()
            raise AudioError(f"{self.name} has no audio track; give a source with sound")
        self._blocks: queue.Queue[Samples] = queue.Queue(_MOST_BLOCKS)
        self._error: Exception | None = None
        self._is_over = False
        threading.Thread(target=self._read, args=[container], name="jaxbias_capture", daemon=True).start()

    def take(self, most_seconds: float) -> Samples | None:
        """What has arrived, after a brief wait for some. None at the end, which raises if the source broke off."""
        blocks, was_over = [np.zeros(0, np.float32)], self._is_over
        try:
            blocks.append(self._blocks.get(timeout=0.0 if was_over else _BLOCK / SAMPLE_RATE))
            while len(blocks) * _BLOCK <= most_seconds * SAMPLE_RATE:
                blocks.append(self._blocks.get_nowait())
        except queue.Empty:
            if was_over and len(blocks) == 1:
                if self._error:
                    raise self._error from None
                return None
        return np.concatenate(blocks)

    def stop(self) -> None:
        """Ends the audio after what has arrived. A signal handler may call it."""
        self._is_over = True

    def _read(self, container: av.container.InputContainer) -> None:
        try:
            with container:
                for block in resample(Track(container, container.streams.audio[0]).pieces()[1], _BLOCK):
                    if self._is_over:
                        break
                    if isinstance(block, np.ndarray):
                        self._blocks.put(block if block.ndim == 1 else mix(block)[0])
        except av.FFmpegError as error:
            self._error = OSError(f"{self.name} broke off ({error.strerror})")
        except Exception as error:
            self._error = error
        self._is_over = True


def _without_secrets(source: str) -> str:
    """Streams keep keys in their paths too, so a URL is known by its host alone."""
    scheme, is_url, _ = source.partition("://")
    try:
        return f"{scheme}://{urllib.parse.urlsplit(source).netloc.rpartition('@')[2]}" if is_url else source
    except ValueError:
        return f"the {scheme} address"

"""Reads any audio or video file as a stream of 16 kHz samples."""

import contextlib
import itertools
import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import numpy.typing as npt

from jaxbias.errors import AudioError

if TYPE_CHECKING:
    import av

SAMPLE_RATE = 16000
Samples = npt.NDArray[np.float32]  # [N], mono, at SAMPLE_RATE

_BLOCK = 2 * SAMPLE_RATE
_SEEK_MARGIN = 1.0  # seconds: seeks land roughly, and lossy decoders need a run-up
_MISSING_SECONDS = 0.5  # how far short of its header a file may fall; encoders' padding is less
_EXACT_LENGTHS = ("flac", "mov")  # other containers may estimate their length from the bit rate
_UNKNOWN_WAV_SIZE = 0x7FFF0000  # programs that write to a pipe give a size of at least this
_STRAY_TAGS = 8  # tags in the middle or at the end of an MP3 reach its decoder as bad packets


def load_audio(path: str | os.PathLike[str], track: int | None = None) -> Samples:
    """The whole of an audio or video file, at 16 kHz, with its channels averaged."""
    try:
        with Path(path).open("rb") as file, contextlib.closing(AudioFile(file, os.fspath(path), track)) as audio:
            return np.concatenate([np.zeros(0, np.float32), *audio.blocks()])
    except OSError as error:
        raise AudioError(f"cannot read {path} ({error.strerror}); check the path") from error


class AudioFile:
    """The first audio stream of an open file, from which any number of spans can be read, one after another.

    It takes an open file because FFmpeg would read a name such as "tcp:call.wav" as an address. Bad content raises
    AudioError. A failure of `file` itself passes through unchanged, so that the caller can try again.

    Attributes:
        channels: how many the stream has.
        seconds: its length according to the header, or None.
    """

    def __init__(self, file: BinaryIO, name: str, track: int | None = None) -> None:
        self._file, self._name, self._track = file, name, track
        self._open()
        self.channels: int = self._stream.codec_context.channels
        self.seconds = self._container.duration / 1e6 if self._container.duration else None

    def close(self) -> None:
        self._container.close()

    def blocks(
        self, *, offset: float = 0.0, duration: float | None = None, channel: int | None = None
    ) -> Iterator[Samples]:
        """Up to `duration` seconds from `offset` on, of one `channel` (the first is 0) or the average of all."""
        first = round(offset * SAMPLE_RATE)
        last = None if duration is None else first + round(duration * SAMPLE_RATE)
        with self._explained():
            start, frames = self._frames_from(offset)
            position = round(start * SAMPLE_RATE)
            for block in _resample(frames):
                wanted = block[max(first - position, 0) : None if last is None else max(last - position, 0)]
                position += len(block)
                if len(wanted):
                    yield self._to_mono(wanted, channel)
                if last is not None and position >= last:
                    return
        self._check_end(position / SAMPLE_RATE, offset)

    def _open(self) -> None:
        import av  # slow to import, and the speech gate does not need it

        self._file.seek(0)
        self._header = self._file.read(8)
        if not self._header:
            raise AudioError(f"{self._name} is empty; copy or record it again")
        self._file.seek(0)
        with self._explained():
            # With no protocol allowed, a playlist cannot make FFmpeg open other files or addresses.
            options = {"protocol_whitelist": "none"}
            # Tags are often not UTF-8. PyAV 19 lets that pass, and has dropped the option that earlier ones need.
            tags: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
            self._container = av.open(self._file, "r", container_options=options, **tags)
        streams = [stream for stream in self._container.streams.audio if stream.codec_context]
        if not streams:
            self.close()
            raise AudioError(f"{self._name} has no audio track; give a file with sound")
        if self._track is not None and not 0 <= self._track < len(streams):
            self.close()
            raise AudioError(f"{self._name} has no audio track {self._track}; choose one from 0 to {len(streams) - 1}")
        defaults = [stream for stream in streams if stream.disposition & av.stream.Disposition.default]
        self._stream = (defaults or streams)[0] if self._track is None else streams[self._track]
        self._origin: float | None = None  # the timestamp of the first sample, once anything has been read

    def _frames_from(self, offset: float) -> tuple[float, Iterator["av.AudioFrame"]]:
        """Frames that begin at or before `offset`, and the time at which they do."""
        import av

        if offset > 2 * _SEEK_MARGIN:
            if self._origin is None:
                next(self._decode(), None)
            origin = self._origin or 0.0
            with contextlib.suppress(av.FFmpegError):  # a file that cannot seek is read from its start
                self._container.seek(round((origin + offset - _SEEK_MARGIN) * av.time_base))
                frames = self._decode()
                frame = next(frames, None)
                if frame is not None and frame.time is not None and frame.time - origin <= offset:
                    return frame.time - origin, itertools.chain([frame], frames)
        if self._origin is not None:  # seeking to 0 would not skip an encoder's lead-in as opening does
            self.close()
            self._open()
        return 0.0, self._decode()

    def _decode(self) -> Iterator["av.AudioFrame"]:
        import av

        forgivable = _STRAY_TAGS if self._container.format.name == "mp3" else 0
        for packet in self._container.demux(self._stream):
            try:
                frames = packet.decode()
            except av.InvalidDataError:
                # A WAV file that stops in the middle of a sample ends in a packet too small to decode.
                if not (self._container.format.name == "wav" and packet.duration in (0, None)):
                    forgivable -= 1
                if forgivable < 0:
                    raise
                continue
            if frames and self._origin is None:
                self._origin = frames[0].time or 0.0
            yield from frames

    def _to_mono(self, block: npt.NDArray[np.float32], channel: int | None) -> Samples:
        """float32[N, C] to float32[N]. FFmpeg's own downmix weights the channels and drops some."""
        count = block.shape[1]
        if channel is not None and channel >= count:
            raise AudioError(f"{self._name} has no channel {channel}; choose one from 0 to {count - 1}")
        if not np.isfinite(block).all():
            raise AudioError(f"{self._name} holds samples that are not finite; export it again")
        if channel is not None or count == 1:
            return np.ascontiguousarray(block[:, channel or 0])
        return sum(block.T[1:], block.T[0]) / np.float32(count)

    def _check_end(self, end: float, offset: float) -> None:
        promised = self._promised_seconds(end)
        if end < promised - _MISSING_SECONDS:
            raise AudioError(
                f"{self._name} is cut short: it holds {end:.2f} s of the {promised:.2f} s in its header; copy it "
                f"again, or name what is there in a manifest row with a duration below {end:.2f}"
            )
        if offset and offset >= end:
            raise AudioError(f"{self._name} ends at {end:.2f} s, before the offset {offset:g}; give it in seconds")

    def _promised_seconds(self, end: float) -> float:
        if self._container.format.name.startswith(_EXACT_LENGTHS):
            return float((self._stream.duration or 0) * (self._stream.time_base or 0))
        if self._header.startswith(b"RIFF") and (bit_rate := self._stream.codec_context.bit_rate):
            # FFmpeg hides a WAV header that overstates
            (size,) = struct.unpack("<I", self._header[4:])
            if size < _UNKNOWN_WAV_SIZE:
                return end + (size + 8 - self._container.size) * 8 / bit_rate
        return 0.0

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        import av

        try:
            yield
        except av.FFmpegError as error:
            raise AudioError(
                f"{self._name} is damaged or is not audio ({error.strerror}); check that it plays, or copy it again"
            ) from error


def _resample(frames: Iterator["av.AudioFrame"]) -> Iterator[npt.NDArray[np.float32]]:
    """Blocks of float32[N, C] at SAMPLE_RATE. The rate and the channels may change midway, as in joined MP3s."""
    import av

    for _, run in itertools.groupby(frames, lambda frame: (frame.sample_rate, frame.format.name, frame.layout.name)):
        resampler = av.AudioResampler(format="flt", rate=SAMPLE_RATE, frame_size=_BLOCK)
        for frame in itertools.chain(run, [None]):  # None flushes
            for block in resampler.resample(frame):
                yield np.asarray(block.to_ndarray(), np.float32).reshape(block.samples, -1)

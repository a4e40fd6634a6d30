"""Decodes a stream into frames, with a hole wherever sound is missing, so that what follows keeps its time."""

import re
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

import av

_JITTER = 0.1  # seconds by which the timestamps of a whole recording may stray from its samples
_RAGGED_END = 0.5  # seconds of damage that cutting a file may leave

# Containers that store times. In the others, FFmpeg only counts the packets that it finds.
_CLOCKED = ("asf", "avi", "flac", "flv", "matroska", "mov", "mpeg", "mxf", "nut", "ogg", "rm", "wtv")
_LARGEST_FRAME = 1729  # bytes, in an MP3, whose decoder passes over a stretch of zeros without complaint
_RESET_BACK, _RESET_FORWARD = 1.0, 3600.0  # seconds: a larger jump is a new clock, as where recordings were joined
_TAG = re.compile(rb"ID3[\2-\4]\0.(?P<size>[\0-\x7f]{4})|^(TAG|APETAGEX|LYRICSBEGIN)(?!.*ID3)", re.DOTALL)


class Hole(NamedTuple):
    """Missing sound. It is `damaged` if the file has bytes for it, and otherwise was never recorded."""

    seconds: float
    damaged: bool = False


Piece = av.AudioFrame | Hole


def open_container(
    source: str | BinaryIO, options: dict[str, str], format: str | None = None
) -> av.container.InputContainer:
    """Tags are often not UTF-8. PyAV 19 lets that pass, and has dropped the option that earlier ones need."""
    tags: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
    return av.open(source, "r", format=format, container_options=options, **tags)


class Track:
    """One audio stream of a container.

    Attributes:
        clocked: whether the container stores times. If not, the length of a hole is a guess.
        origin: the timestamp at which a player shows 0, once a frame has been decoded.
        reached: the timestamp at which the last packet of the stream ends, once that has been read.
    """

    def __init__(self, container: av.container.InputContainer, stream: av.AudioStream) -> None:
        self.container, self.stream = container, stream
        self.bit_rate: int = stream.codec_context.bit_rate or 0  # decoding overwrites it with that of a frame
        self.origin: float | None = None
        self.reached = 0.0
        self.clocked = container.format.name.startswith(_CLOCKED)
        self._tag_end = 0

    def pieces(self) -> tuple[float | None, Iterator[Piece]]:
        """The time of the next frame, as a player shows it (None if it has none), and all from that frame on."""
        decoded = self._decode()
        first = next(decoded, None)
        if not isinstance(first, av.AudioFrame):
            return None, iter(())
        time = first.time
        if self.origin is None:
            time = time or 0.0
            self.origin = self._origin_before(time)
        return None if time is None else time - self.origin, self._on_the_clock(first, decoded)

    def likely_seconds(self) -> float:
        """The length in the header, where that is seldom wrong and is this track's own; otherwise 0."""
        name, length = self.container.format.name, (self.container.duration or 0) / av.time_base
        if name == "mp3" and 0 < 1.01 * (self.container.size or 0) < length * self.bit_rate / 8:  # so it is no estimate
            return length
        if name.startswith("matroska") and len(self.container.streams) == 1:
            return length - (self.origin or 0.0)
        return 0.0

    def exact_seconds(self) -> float:
        """The length of an Ogg stream. Its last timestamp also counts the encoder's lead-in, which is not played."""
        lead_in = self.stream.codec_context.delay / self.stream.sample_rate
        return max(float((self.stream.duration or 0) * (self.stream.time_base or 0)) - lead_in, 0.0)

    def _origin_before(self, time: float) -> float:
        """A player counts from the start of the first stream, which may be the picture."""
        played = [*self.container.streams.audio, *self.container.streams.video]
        starts = [
            float(stream.start_time * stream.time_base)
            for stream in played
            if stream.start_time is not None and stream.time_base
            if not stream.disposition & av.stream.Disposition.attached_pic
        ]
        earliest = min(starts, default=time)
        return earliest if self.clocked and _JITTER < time - earliest < _RESET_FORWARD else time

    def _on_the_clock(self, first: av.AudioFrame, rest: Iterator[Piece]) -> Iterator[Piece]:
        """Adds a hole wherever the timestamps run ahead of the samples. No sound is dropped where they lag."""
        yield first
        if not self.clocked or first.time is None:
            yield from rest
            return
        due = first.time + first.samples / first.sample_rate
        length = self.container.duration
        end = (length + (self.container.start_time or 0)) / av.time_base + _RESET_BACK if length else float("inf")
        for piece in rest:
            if isinstance(piece, Hole):
                due += piece.seconds
            else:
                if (time := piece.time) is not None and not -_RESET_BACK <= time - due <= _JITTER:
                    if 0 < time - due < _RESET_FORWARD and time < end:
                        yield Hole(time - due)
                    due = time
                due += piece.samples / piece.sample_rate
            yield piece

    def _decode(self) -> Iterator[Piece]:
        """Begins with a frame. A little damage at either end is only where the file was cut, and makes no hole."""
        largest = _LARGEST_FRAME if self.container.format.name == "mp3" else float("inf")
        started, lost, failure, last = False, None, None, None
        for packet in self.container.demux(self.stream):
            try:
                frames, broken = packet.decode(), packet.size > largest
            except av.FFmpegError as error:
                frames, broken, failure = [], True, error
            if broken and (seconds := self._lost_seconds(packet)) is not None:
                lost = (lost or 0.0) + seconds
            if packet.size:
                last = packet
            if frames:
                if started and lost is not None:
                    yield Hole(lost, damaged=True)
                started, lost = True, None
                yield from frames
        if failure and not started and self.origin is None:
            raise failure
        if started and lost and lost > _RAGGED_END:
            yield Hole(lost, damaged=True)
        if last is not None and last.pts is not None:
            self.reached = float((last.pts + (last.duration or 0)) * last.time_base)

    def _lost_seconds(self, packet: av.Packet) -> float | None:
        """How much sound a bad packet stands for, or None if it is a tag between or after the frames of an MP3."""
        if self.container.format.name != "mp3" or not self.bit_rate:
            return float((packet.duration or 0) * packet.time_base)
        position = packet.pos or 0
        if tag := _TAG.search(bytes(packet)[:256]):  # a picture in a tag comes as many bad packets
            size = sum(byte << 7 * place for place, byte in enumerate(reversed(tag["size"] or b"")))
            self._tag_end = position + tag.end() + size
        return None if position < self._tag_end else packet.size * 8 / self.bit_rate

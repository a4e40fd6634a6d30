"""Reads any audio or video file as a stream of 16 kHz samples, in which a sample's place is the time a player shows."""

import bisect
import contextlib
import itertools
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import numpy.typing as npt

from jaxbias.audio.chains import links_of
from jaxbias.audio.chunks import has_whole_boxes, surplus_bytes
from jaxbias.audio.mixing import mix
from jaxbias.errors import AudioError

if TYPE_CHECKING:  # PyAV is slow to import, and the speech gate does not need it
    import av

    from jaxbias.audio.frames import Hole, Piece

SAMPLE_RATE = 16000
Samples = npt.NDArray[np.float32]  # [N], mono, at SAMPLE_RATE

_BLOCK = 2 * SAMPLE_RATE
_SEEK_MARGIN = 1.0  # seconds: seeks land roughly, and lossy decoders need a run-up
_MISSING_SECONDS = 0.5  # less than this goes unremarked; encoders' padding is less
_EXACT_LENGTHS = ("flac", "mov")  # other containers may estimate their length from the bit rate

logger = logging.getLogger(__name__)


def load_audio(path: str | os.PathLike[str], track: int | None = None) -> Samples:
    """The whole of an audio or video file, at 16 kHz, with its channels averaged.

    `track` chooses among several audio tracks, counting from 0. By default it is the one that a player plays.
    """
    try:
        with Path(path).open("rb") as file, contextlib.closing(AudioFile(file, os.fspath(path), track)) as audio:
            return np.concatenate([np.zeros(0, np.float32), *audio.blocks()])
    except OSError as error:
        raise AudioError(f"cannot read {path} ({error.strerror}); check the path") from error


class AudioFile:
    """One audio track of an open file, from which any number of spans can be read, one after another.

    It takes an open file because FFmpeg would read a name such as "tcp:call.wav" as an address. Sound that is missing
    or damaged becomes silence, with a warning, and content that cannot be used raises AudioError. A failure of `file`
    itself passes through unchanged, so that the caller can try again.

    Attributes:
        channels: how many the track has.
        seconds: its length according to the header, or None.
    """

    def __init__(self, file: BinaryIO, name: str, track: int | None = None) -> None:
        self._file, self._name, self._number = file, name, track
        self._warned: set[str] = set()
        file.seek(0)
        if not file.read(1):
            raise AudioError(f"{name} is empty; copy or record it again")
        self._surplus = surplus_bytes(file)
        self._links = links_of(file)
        self._open(0)
        self.channels: int = self._track.stream.codec_context.channels
        self.seconds = self._container.duration / 1e6 if self._container.duration else None
        self._starts = [0.0]  # the second at which each link begins
        if len(self._links) > 1:
            self._measure_links()
        if self._surplus > 0 and self._container.format.name == "wav":
            self.seconds = (self._container.size or 0) * 8 / self._track.bit_rate if self._track.bit_rate else None
            self._warn("holds more than its header says, as when a recorder stops suddenly; all of it is read")
        elif self._surplus > 0:
            self._warn("holds more than its header says, and the rest is not read; repair it in an audio editor")

    def close(self) -> None:
        self._container.close()

    def blocks(
        self, *, offset: float = 0.0, duration: float | None = None, channel: int | None = None
    ) -> Iterator[Samples]:
        """Up to `duration` seconds from `offset` on, of one `channel` (the first is 0) or the average of all."""
        first = round(offset * SAMPLE_RATE)
        last = None if duration is None else first + round(duration * SAMPLE_RATE)
        holes: list[tuple[float, Hole]] = []
        with self._explained():
            start, pieces = self._pieces_from(offset)
            position = round(start * SAMPLE_RATE)
            for block in resample(pieces):
                if not isinstance(block, np.ndarray):
                    if position and position / SAMPLE_RATE + block.seconds >= offset:  # a late start is no fault
                        holes.append((position / SAMPLE_RATE, block))
                    continue
                wanted = block[max(first - position, 0) : None if last is None else max(last - position, 0)]
                position += len(block)
                if len(wanted):
                    yield self._to_mono(wanted, channel)
                if last is not None and position >= last:
                    break
            else:
                self._check_end(position / SAMPLE_RATE, offset)
        self._report(holes)

    def _measure_links(self) -> None:
        """The links of a chain play one after another. One that cannot be opened, as where a copy ends, is left out."""
        self.seconds = self._track.exact_seconds()
        while (link := len(self._starts)) < len(self._links):
            try:
                self._reopen(link)
            except AudioError:
                self._warn(f"is damaged near {self.seconds:.0f} s, and later times may be off")
                del self._links[link]
            else:
                self._starts.append(self.seconds)
                self.seconds += self._track.exact_seconds()
                self.channels = max(self.channels, self._track.stream.codec_context.channels)
        self._reopen(0)

    def _reopen(self, link: int) -> None:
        self.close()
        self._open(link)

    def _open(self, link: int) -> None:
        from jaxbias.audio.frames import Track, open_container

        self._link = link
        self._links[link].seek(0)
        with self._explained():
            # With no protocol allowed, a playlist cannot make FFmpeg open other files or addresses.
            options = {"protocol_whitelist": "none", **({"ignore_length": "1"} if self._surplus > 0 else {})}
            self._container = open_container(self._links[link], options)
        try:
            self._track = Track(self._container, self._choose_stream())
        except AudioError:
            self.close()
            raise

    def _choose_stream(self) -> "av.AudioStream":
        import av

        streams, number = self._container.streams.audio, self._number
        readable = [stream for stream in streams if stream.codec_context]
        if not readable:
            raise AudioError(f"{self._name} has no audio track; give a file with sound")
        if number is None:
            return max(readable, key=lambda stream: bool(stream.disposition & av.stream.Disposition.default))
        if not (0 <= number < len(streams) and streams[number].codec_context):
            choices = [f"{streams.index(stream)} ({stream.language or 'und'})" for stream in readable]
            choices = [choice.removesuffix(" (und)") for choice in choices]
            raise AudioError(f"{self._name} has no audio track {number}; choose {' or '.join(choices)}")
        return streams[number]

    def _pieces_from(self, offset: float) -> tuple[float, Iterator["Piece"]]:
        """Frames and holes that begin at or before `offset`, and the time at which they do."""
        link = bisect.bisect(self._starts, offset) - 1
        if link != self._link:
            self._reopen(link)
        start, pieces = self._pieces_in_link(offset - self._starts[link])
        return self._starts[link] + start, itertools.chain(pieces, self._pieces_after(link))

    def _pieces_after(self, link: int) -> Iterator["Piece"]:
        for later in range(link + 1, len(self._links)):
            self._reopen(later)
            yield from self._pieces_in_link(0.0)[1]

    def _pieces_in_link(self, offset: float) -> tuple[float, Iterator["Piece"]]:
        """The same for the open link alone, by its own clock."""
        import av

        from jaxbias.audio.frames import Hole

        if offset > 2 * _SEEK_MARGIN:
            if self._track.origin is None:
                self._track.pieces()
            with contextlib.suppress(av.FFmpegError):  # a file that cannot seek is read from its start
                self._container.seek(round(((self._track.origin or 0.0) + offset - _SEEK_MARGIN) * av.time_base))
                start, pieces = self._track.pieces()
                if start is not None and start <= offset:
                    return start, pieces
        if self._track.origin is not None:  # seeking to 0 would not skip an encoder's lead-in as opening does
            self._reopen(self._link)
        start, pieces = self._track.pieces()
        return 0.0, itertools.chain([Hole(start)] if start else [], pieces)

    def _to_mono(self, block: npt.NDArray[np.float32], channel: int | None) -> Samples:
        """float32[N, C] to float32[N]. Silence comes as float32[N]."""
        count = block.shape[1] if block.ndim == 2 else self.channels
        if count == 1 and (channel or 0) < self.channels:
            channel = 0  # a mono stretch plays on every channel
        if channel is not None and channel >= count:
            raise AudioError(f"{self._name} has no channel {channel}; choose one from 0 to {count - 1}")
        if block.ndim == 1:
            return block
        if not np.isfinite(block).all():
            raise AudioError(f"{self._name} holds samples that are not finite; export it again")
        if channel is not None or count == 1:
            return np.ascontiguousarray(block[:, channel or 0])
        samples, cancelled = mix(block)
        if cancelled:
            self._warn("has channels that cancel each other, as when one is inverted; they are mixed so as not to")
        return samples

    def _check_end(self, end: float, offset: float) -> None:
        """A length that is sure makes a short file an error, and one that is likely makes it a warning."""
        container, stream, origin = self._container, self._track.stream, self._track.origin or 0.0
        promised = 0.0
        if container.format.name.startswith(_EXACT_LENGTHS):
            stop = float(((stream.start_time or 0) + (stream.duration or 0)) * (stream.time_base or 0))
            promised = end + stop - max(self._track.reached, origin + end)
        elif self._surplus < 0 and self._track.bit_rate:
            promised = end - self._surplus * 8 / self._track.bit_rate
        # FFmpeg misjudges the length of a fragmented MP4 whose sound starts late or ends early.
        is_mp4 = container.format.name.startswith("mov")
        if end < promised - _MISSING_SECONDS and not (is_mp4 and has_whole_boxes(self._file)):
            raise AudioError(
                f"{self._name} is cut short: it holds {end:.2f} s of the {promised:.2f} s in its header; copy it "
                f"again, or name what is there in a manifest row with a duration below {end:.2f}"
            )
        if offset and offset >= end:
            raise AudioError(f"{self._name} ends at {end:.2f} s, before the offset {offset:g}; give it in seconds")
        if end < (likely := self._track.likely_seconds()) - 2 * _MISSING_SECONDS:
            self._warn(f"holds only {end:.1f} s of the {likely:.1f} s in its header; copy it again if you can")

    def _report(self, holes: list[tuple[float, "Hole"]]) -> None:
        if any(hole.damaged for _, hole in holes):
            fault = "is damaged"
        elif any(hole.seconds > _MISSING_SECONDS for _, hole in holes):
            fault = "has a gap in its sound"
        else:
            return
        times = list(dict.fromkeys(f"{time:.0f} s" for time, _ in holes))
        places = ", ".join(times[:5]) + (" and later" if len(times) > 5 else "")
        seconds = sum(hole.seconds for _, hole in holes)
        doubt = "" if self._track.clocked else ", and later times may be off"
        self._warn(f"{fault} near {places}; {seconds:.2f} s are read as silence{doubt}")

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            logger.warning("%s %s", self._name, message)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        import av

        try:
            yield
        except av.FFmpegError as error:
            raise AudioError(
                f"{self._name} is damaged or is not audio ({error.strerror}); check that it plays, or copy it again"
            ) from error


def resample(pieces: Iterator["Piece"], size: int = _BLOCK) -> Iterator["npt.NDArray[np.float32] | Hole"]:
    """Blocks of float32[N, C] at SAMPLE_RATE, with N up to `size`. A hole is passed on, and then its silence[N].

    The rate and the channels may change midway, as in joined MP3s.
    """
    import av

    def kind(piece: Any) -> tuple[int, str, str] | None:
        return (piece.sample_rate, piece.format.name, piece.layout.name) if isinstance(piece, av.AudioFrame) else None

    runs: Iterator[tuple[Any, Iterator[Any]]] = itertools.groupby(pieces, kind)
    for key, run in runs:
        if key is None:
            for hole in run:
                yield hole
                for left in range(round(hole.seconds * SAMPLE_RATE), 0, -size):
                    yield np.zeros(min(left, size), np.float32)
            continue
        resampler = av.AudioResampler(format="flt", rate=SAMPLE_RATE, frame_size=size)
        for frame in itertools.chain(run, [None]):  # None flushes
            for block in resampler.resample(frame):
                yield np.asarray(block.to_ndarray(), np.float32).reshape(block.samples, -1)

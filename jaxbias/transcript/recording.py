"""The one way from a recording's windows to its transcript, for jobs, the server and streams.

It knows no engine, so its owner may decode in a loop, in callbacks or in a coroutine:

    while windows:
        windows = [retry for window in windows for retry in recording.add(window, decode(window))]
    transcript = recording.finish()
"""

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from jaxbias.audio import SAMPLE_RATE
from jaxbias.audio.windows import Window, quietest
from jaxbias.transcript import Draft, Transcript, Word, joining
from jaxbias.transcript.diarizing import Embedded, diarize
from jaxbias.transcript.records import Span

MIN_GAP_SECONDS = 2.0
RETRIES = 2

_MARGIN_SECONDS = 0.5  # word times are rough, so a retry takes in a little of the words on each side


class Drafted(Protocol):
    """A window's draft, its long stretches without words, and perhaps its voices, all timed from its start."""

    @property
    def draft(self) -> Draft: ...

    @property
    def pauses(self) -> list[Span]: ...

    @property
    def voices(self) -> Embedded | None: ...


@dataclasses.dataclass
class _Heard:
    """A decoded window, without its samples.

    Attributes:
        gaps: each stretch of speech without words, and its retries by their starts, as they come in.
    """

    start: float
    end: float
    drafted: Drafted
    gaps: dict[Span, dict[float, "_Heard"]]


class Recording:
    """Takes one channel's windows in any order. `offset` is added to every time that it gives.

    If the windows come with their voices, the words get speakers: `speaker_count` of them, or as many as are found.
    """

    def __init__(self, offset: float = 0.0, speaker_count: int | None = None) -> None:
        self._offset, self._speaker_count = offset, speaker_count
        self._voices: list[Embedded] = []
        self._windows: dict[float, _Heard] = {}
        self._has_last = False
        self._retries: dict[Window, tuple[dict[float, _Heard], int]] = {}  # where each belongs, and its round

    def add(self, window: Window, drafted: Drafted) -> list[Window]:
        """Takes what was heard in `window`, without opening its draft. Returns further windows to decode and add."""
        pauses = [(round(window.start + start, 3), round(window.start + end, 3)) for start, end in drafted.pauses]
        gaps = [gap for gap in pauses if window.has_speech(*gap)]
        heard = _Heard(window.start, window.end, drafted, {gap: {} for gap in gaps})
        if voices := drafted.voices:
            self._voices.append(voices._replace(spans=voices.spans + window.start + self._offset))
        into, rounds = self._retries.pop(window, (self._windows, 0))
        into[window.start] = heard
        self._has_last |= window.last and not rounds
        cuts = {cut: gap for gap in gaps if rounds < RETRIES for cut in _other_cuts(window, gap)}
        self._retries |= {cut: (heard.gaps[gap], rounds + 1) for cut, gap in cuts.items()}
        return list(cuts)

    @property
    def complete(self) -> bool:
        if self._retries or not self._has_last:
            return False
        windows = _in_order(self._windows)
        return windows[0].start == 0 and all(left.end > right.start for left, right in itertools.pairwise(windows))

    def join(self) -> tuple[Draft, list[Span]]:
        """The whole recording's draft, and the stretches of speech that still have no words."""
        draft = _join(_in_order(self._windows))
        suspects = [gap for window in self._windows.values() for gap in _all_gaps(window)]
        words = draft.plain.words() if suspects else []
        left = [span for gap, is_final in suspects for span in wordless(words, gap) if is_final or span == gap]
        gaps = [(start + self._offset, end + self._offset) for start, end in merged(left)]
        return joining.shifted(draft, self._offset), gaps

    def finish(self, punctuate: Callable[[str], str] | None = None) -> Transcript:
        """The transcript of the windows so far, for which the guard reads all their text."""
        draft, gaps = self.join()
        return diarize(dataclasses.replace(finish(draft, punctuate), gaps=gaps), self._voices, self._speaker_count)


def finish(draft: Draft, punctuate: Callable[[str], str] | None, part: slice = slice(None)) -> Transcript:
    """`draft.finish`, except that a punctuator that fails costs only the punctuation."""
    try:
        return draft.finish(punctuate=punctuate, part=part)
    except Exception as error:  # One that is not the punctuator's is raised again here.
        return dataclasses.replace(draft.finish(part=part), punctuation_error=str(error) or type(error).__name__)


def wordless(words: Sequence[Word], span: Span) -> list[Span]:
    """The long stretches of `span` without words; all of it, however short, if it has none."""
    within = [word for word in words if word.end > span[0] and word.start < span[1]]
    edges = zip([span[0], *(word.end for word in within)], [*(word.start for word in within), span[1]], strict=True)
    return [(start, end) for start, end in edges if end - start >= MIN_GAP_SECONDS or not within]


def _other_cuts(window: Window, gap: Span) -> list[Window]:
    """The gap on its own. If that is nearly the same window again, its two halves."""
    stretch = window.between(gap[0] - _MARGIN_SECONDS, gap[1] + _MARGIN_SECONDS)
    count = len(stretch.samples)
    if count < 0.8 * len(window.samples):
        return [stretch]
    cut = stretch.start + quietest(stretch.samples, count // 3, 2 * count // 3) / SAMPLE_RATE
    margin = min(2 * _MARGIN_SECONDS, count / SAMPLE_RATE / 6)
    return [stretch.between(stretch.start, cut + margin), stretch.between(cut - margin, stretch.end)]


def _in_order(windows: dict[float, _Heard]) -> list[_Heard]:
    return [windows[start] for start in sorted(windows)]


def _join(windows: Sequence[_Heard]) -> Draft:
    seams = [(left.end + right.start) / 2 for left, right in itertools.pairwise(windows)]
    return joining.join([_patched(window) for window in windows], seams)


def _patched(window: _Heard) -> Draft:
    """The window's draft, with the words of its retries in its gaps."""
    rest = joining.shifted(joining.with_fractions_apart(window.drafted.draft), window.start)
    drafts: list[Draft] = []
    seams: list[float] = []
    for (start, end), retries in window.gaps.items():
        if retries and (patch := _join(_in_order(retries))).plain.text:
            drafts += [joining.split(rest, start)[0], patch]
            seams += [start, end]
            rest = joining.split(rest, end)[1]
    return joining.join([*drafts, rest], seams)


def _all_gaps(window: _Heard) -> Iterator[tuple[Span, bool]]:
    """Each gap at any depth, and whether it was left without a retry."""
    for gap, retries in window.gaps.items():
        yield gap, not retries
        for retry in retries.values():
            yield from _all_gaps(retry)


def merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            start, end = merged[-1][0], max(merged.pop()[1], end)
        merged.append((start, end))
    return merged

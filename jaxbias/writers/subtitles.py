"""SRT and WebVTT, in cues that can be read: two short lines, broken where the speech breaks."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import regex

from jaxbias.io.terminal import width
from jaxbias.transcript.passages import Passage, ends_sentence, merge, pauses, runs
from jaxbias.vocabulary.sentences import ends_in_abbreviation, ends_in_stop
from jaxbias.writers.escaping import srt_text, vtt_text
from jaxbias.writers.layout import Layout

MIN_SECONDS = 1.0

_CLAUSE_END = regex.compile(r"[\p{Terminal_Punctuation}—][\p{Pe}\p{Pf}\"']*\s*$")
_CLAUSE_BONUS = 0.25  # a break after a comma may be this share of the text further from the middle


class Cue(NamedTuple):
    """`label` names the voice, if that differs from the cue before. It counts towards the width of the first line."""

    passage: Passage
    end: float
    label: str
    lines: list[str]


def srt(pieces: Sequence[Passage], layout: Layout) -> str:
    return "".join(
        f"{number}\n{_timing(cue, ',')}\n{srt_text(cue.label)}{_body(cue, srt_text)}\n\n"
        for number, cue in enumerate(cues(pieces, layout), 1)
    )


def vtt(pieces: Sequence[Passage], layout: Layout) -> str:
    """Every cue has its voice, which players do not show."""
    blocks = ["WEBVTT\n\n"]
    for cue in cues(pieces, layout, labelled=False):
        voice = "" if cue.passage.voice is None else f"<v {vtt_text(cue.passage.voice)}>"
        blocks.append(f"{_timing(cue, '.')}\n{voice}{_body(cue, vtt_text)}\n\n")
    return "".join(blocks)


def cues(pieces: Sequence[Passage], layout: Layout, *, labelled: bool = True) -> list[Cue]:
    """In order of their starts. A short cue lingers, but never into the next of its channel."""
    parts: list[Sequence[Passage]] = []
    for run in runs((piece for piece in pieces if piece.words), _ends_cue):
        changes = labelled and not (parts and parts[-1][0].voice == run[0].voice)
        parts += _fitted(run, run[0].label if changes else "", layout)
    parts.sort(key=lambda part: part[0].start)
    found: list[Cue] = []
    next_start: dict[int | None, float] = {}
    for place, part in reversed(list(enumerate(parts))):
        passage = merge(part)
        label = passage.label if labelled and not (place and parts[place - 1][0].voice == passage.voice) else ""
        end = min(max(passage.end, passage.start + MIN_SECONDS), next_start.get(passage.channel, math.inf))
        # Another channel may have come between two parts of a sentence, and then the label has no room kept for it.
        lines = _lines(part, label, layout.cue_width) or _lines(part, "", layout.cue_width) or [passage.text]
        found.append(Cue(passage, max(end, passage.start + 0.001), label, lines))
        next_start[passage.channel] = passage.start
    return found[::-1]


def _ends_cue(run: list[Passage], following: Passage) -> bool:
    return pauses(run, following) or (following.start - run[0].start >= MIN_SECONDS and ends_sentence(run, following))


def _fitted(run: Sequence[Passage], label: str, layout: Layout) -> Iterator[Sequence[Passage]]:
    """Halves `run` until each part fits a cue, or is a single word or term. The first part has the `label`."""
    if len(run) == 1 or (run[-1].end - run[0].start <= layout.cue_seconds and _lines(run, label, layout.cue_width)):
        yield run
    else:
        cut = _breaks(run)[0]
        yield from _fitted(run[:cut], label, layout)
        yield from _fitted(run[cut:], "", layout)


def _lines(run: Sequence[Passage], label: str, columns: int) -> list[str]:
    """One or two lines that hold `run` after `label`; none if it is too long."""
    whole = merge(run).text
    if width(label + whole) <= columns:
        return [whole]
    if width(whole) <= 2 * columns + 1:
        for cut in _breaks(run):
            first, second = merge(run[:cut]).text, merge(run[cut:]).text
            if max(width(label + first), width(second)) <= columns and not _binds(run[cut - 1], run[cut]):
                return [first, second]
    return []


def _breaks(run: Sequence[Passage]) -> list[int]:
    """The places between pieces, best first: near the middle, at the end of a clause, at a pause, not beside "vs."."""
    ends = list(itertools.accumulate(len(piece.text) for piece in run))

    def cost(cut: int) -> float:
        before, after = run[cut - 1], run[cut]
        off_centre = abs(ends[cut - 1] / ends[-1] - 0.5)
        if _binds(before, after):
            return off_centre + 1
        if ends_in_abbreviation(after.text):
            return off_centre + _CLAUSE_BONUS
        clause = _CLAUSE_BONUS if _CLAUSE_END.search(before.text) else 0
        return off_centre - max(clause, (after.start - before.end) / 4)

    return sorted(range(1, len(run)), key=cost)


def _binds(before: Passage, after: Passage) -> bool:
    """Whether a break between the two would look like the end of a sentence, and be none."""
    return ends_in_stop(before.text) and not ends_sentence([before], after)


def _body(cue: Cue, escape: Callable[[str], str]) -> str:
    return "\n".join(escape(" ".join(line.split())) for line in cue.lines)


def _timing(cue: Cue, point: str) -> str:
    def stamp(time: float) -> str:
        seconds, thousandths = divmod(round(time * 1000), 1000)
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{point}{thousandths:03}"

    return f"{stamp(cue.passage.start)} --> {stamp(cue.end)}"

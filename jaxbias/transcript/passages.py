"""Cuts a transcript into passages, which writers lay out and reviews replace, and puts passages together again."""

import bisect
import dataclasses
import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import regex

from jaxbias.transcript.records import Edit, Transcript, Word
from jaxbias.vocabulary import sentences

PAUSE_SECONDS = 1.0  # ends a turn, and a subtitle

_PARAGRAPH_PAUSE = 2.0  # seconds, after a sentence; twice this anywhere
_PARAGRAPH_WORDS = 50  # from here on the end of a sentence ends the paragraph, and at three times this any word does
_PARTS = regex.compile(r"(\W*)(.*?)(\W*)$", regex.DOTALL)


@dataclasses.dataclass(frozen=True)
class Passage:
    """A stretch of one channel's text, with the space after it.

    Attributes:
        offset: where it starts in the transcript's text.
        words: those of the transcript that stand in it.
        edits: likewise. Their offsets count from the start of the transcript's text.
        suggestions: likewise.
        stop: where it ends in the transcript's text, even once its own has been cleaned.
    """

    text: str
    offset: int
    words: Sequence[Word]
    edits: Sequence[Edit]
    suggestions: Sequence[Edit]
    stop: int = 0

    @property
    def start(self) -> float:
        return self.words[0].start if self.words else 0.0

    @property
    def end(self) -> float:
        return self.words[-1].end if self.words else 0.0

    @property
    def channel(self) -> int | None:
        return self.words[0].channel if self.words else None

    @property
    def voice(self) -> str | None:
        """Who speaks: the speaker if that is known, or else the channel."""
        speaker = self.words[0].speaker if self.words else None
        return speaker or (None if self.channel is None else f"Channel {self.channel}")

    @property
    def label(self) -> str:
        return "" if self.voice is None else f"[{self.voice}] "

    @property
    def plain(self) -> str:
        """The text with its edits undone."""
        return undo(self.text, self.edits, self.offset)

    @property
    def accepted(self) -> str:
        """The text with its suggestions made."""
        text = self.text
        for offer in reversed(self.suggestions):
            start = offer.offset - self.offset
            text = text[:start] + offer.after + text[start + len(offer.before) :]
        return text


class Choice(NamedTuple):
    """A piece with an edit or a suggestion: its place in the text, and how it reads now and after each verdict."""

    start: int
    end: int
    text: str
    accepted: str
    rejected: str


def word_offsets(transcript: Transcript) -> list[int]:
    """Where each word starts in the transcript's text."""
    text, offsets, end = transcript.text, [], 0
    for word in transcript.words:
        offsets.append(text.index(word.text, end))
        end = offsets[-1] + len(word.text)
    return offsets


def pieces(transcript: Transcript) -> list[Passage]:
    """The text, cut before each word except inside an edit or a suggestion. The pieces add up to the text."""
    text, words, edits, suggestions = transcript.text, transcript.words, transcript.edits, transcript.suggestions
    spans = [(edit.offset, edit.after) for edit in edits] + [(s.offset, s.before) for s in suggestions]
    inside = {place for offset, standing in spans for place in range(offset + 1, offset + len(standing))}
    cuts = [(0, 0)]  # in characters and in words
    cuts += [(start, count) for count, start in enumerate(word_offsets(transcript)) if count and start not in inside]
    starts = [start for start, _ in cuts]
    made, offered = _by_piece(edits, starts), _by_piece(suggestions, starts)
    return [
        Passage(text[start:end], start, words[first:last], made.get(start, ()), offered.get(start, ()), end)
        for (start, first), (end, last) in itertools.pairwise([*cuts, (len(text), len(words))])
        if start < end or start in made
    ]


def choices(transcript: Transcript) -> list[Choice]:
    changed = [piece for piece in pieces(transcript) if piece.edits or piece.suggestions]
    return [Choice(piece.offset, piece.stop, piece.text, piece.accepted, piece.plain) for piece in changed]


def runs(passages: Iterable[Passage], ends: Callable[[list[Passage], Passage], bool]) -> list[list[Passage]]:
    """Groups neighbours until the voice changes or `ends(group, next)`."""
    groups: list[list[Passage]] = []
    for passage in passages:
        last = groups[-1][-1] if groups else None
        if not last or (last.channel, last.voice) != (passage.channel, passage.voice) or ends(groups[-1], passage):
            groups.append([])
        groups[-1].append(passage)
    return groups


def pauses(run: list[Passage], following: Passage) -> bool:
    return following.start - run[-1].end >= PAUSE_SECONDS


def split_marks(text: str) -> tuple[str, str, str]:
    """What stands before the words of `text`, the words, and the marks and space after them."""
    lead, words, tail = _PARTS.findall(text)[0]
    return lead, words, tail


def ends_sentence(run: Sequence[Passage], following: Passage) -> bool:
    """A mark ends no sentence if a small letter follows it, as in "Yahoo! said", unless a term wrote that letter."""
    carries_on = following.text[:1].islower() and not following.edits
    return not carries_on and sentences.ends_sentence(run[-1].text)


def ends_paragraph(run: list[Passage], following: Passage) -> bool:
    words, pause = len(run) / _PARAGRAPH_WORDS, (following.start - run[-1].end) / _PARAGRAPH_PAUSE
    return words >= 3 or pause >= 2 or (max(words, pause) >= 1 and ends_sentence(run, following))


def merge(run: Sequence[Passage]) -> Passage:
    """Neighbours as one passage, without the space after it."""
    words, edits = [word for part in run for word in part.words], [edit for part in run for edit in part.edits]
    suggestions = [suggestion for part in run for suggestion in part.suggestions]
    return Passage("".join(part.text for part in run).rstrip(), run[0].offset, words, edits, suggestions, run[-1].stop)


def assemble(passages: Iterable[Passage]) -> Transcript:
    """The transcript whose text is `passages`, one after the other."""
    words: list[Word] = []
    texts, edits, suggestions, offset = [], [], [], 0
    for passage in passages:
        texts.append(passage.text)
        words += passage.words
        edits += [edit.moved(offset - passage.offset) for edit in passage.edits]
        suggestions += [edit.moved(offset - passage.offset) for edit in passage.suggestions]
        offset += len(passage.text)
    text = "".join(texts)
    return Transcript(text, undo(text, edits), words, edits, [], suggestions)


def interleave(channels: Mapping[int, Transcript]) -> Transcript:
    """One text, in which each sentence or stretch between pauses stands whole at the time that it starts."""
    remarks = [
        _on_channel(merge(run), channel)
        for channel, transcript in sorted(channels.items())
        for run in runs(pieces(transcript), lambda run, after: ends_sentence(run, after) or pauses(run, after))
    ]
    remarks.sort(key=lambda remark: remark.start)
    spaced = [dataclasses.replace(remark, text=f"{remark.text} ") for remark in remarks[:-1]]
    wordiest_first = sorted(channels.values(), key=lambda each: -len(each.words))
    return dataclasses.replace(
        assemble(spaced + remarks[-1:]),
        language=next((each.language for each in wordiest_first if each.language), None),
        gaps=sorted(gap for each in wordiest_first for gap in each.gaps),
        punctuation_error=next((each.punctuation_error for each in wordiest_first if each.punctuation_error), None),
    )


def undo(text: str, edits: Iterable[Edit], offset: int = 0) -> str:
    """`text` as it was before `edits`. It starts at `offset` in the transcript's text."""
    parts, place = [], 0
    for edit in edits:
        parts += [text[place : edit.offset - offset], edit.before]
        place = edit.offset - offset + len(edit.after)
    return "".join(parts) + text[place:]


def _by_piece(edits: Iterable[Edit], starts: Sequence[int]) -> dict[int, list[Edit]]:
    found: dict[int, list[Edit]] = {}
    for edit in edits:
        found.setdefault(starts[bisect.bisect(starts, edit.offset) - 1], []).append(edit)
    return found


def _on_channel(passage: Passage, channel: int) -> Passage:
    words = [dataclasses.replace(word, channel=channel) for word in passage.words]
    edits = [dataclasses.replace(edit, channel=channel) for edit in passage.edits]
    suggestions = [dataclasses.replace(edit, channel=channel) for edit in passage.suggestions]
    return Passage(passage.text, passage.offset, words, edits, suggestions)

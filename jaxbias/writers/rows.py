"""The output row: made from transcripts, and read back as the pieces that the other formats lay out."""

import bisect
import dataclasses
import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import regex

from jaxbias.transcript.records import Edit, Transcript

OutputRow = Mapping[str, Any]

PAUSE_SECONDS = 1.0  # ends a turn, and a subtitle

_SENTENCE_END = regex.compile(r"(?<!\b(?:Mrs?|Ms|Dr|St|\p{Lu}))\p{Sentence_Terminal}[\p{Pe}\p{Pf}\"']*\s*$")


@dataclasses.dataclass(frozen=True)
class Passage:
    """A stretch of one channel's text, with the space after it.

    Attributes:
        offset: where it starts in the row's text.
        words: those of the row that stand in it.
        edits: likewise. Their offsets count from the start of the row's text.
        suggestions: likewise.
    """

    text: str
    offset: int
    words: Sequence[OutputRow]
    edits: Sequence[OutputRow]
    suggestions: Sequence[OutputRow]

    @property
    def start(self) -> float:
        return self.words[0]["start"] if self.words else 0.0

    @property
    def end(self) -> float:
        return self.words[-1]["end"] if self.words else 0.0

    @property
    def channel(self) -> int | None:
        return self.words[0].get("channel") if self.words else None

    @property
    def label(self) -> str:
        return "" if self.channel is None else f"[Channel {self.channel}] "

    @property
    def ends_sentence(self) -> bool:
        return bool(_SENTENCE_END.search(self.text))


def row_fields(
    transcripts: Transcript | Mapping[int, Transcript], gaps: Iterable[tuple[float, float]] = ()
) -> dict[str, Any]:
    """What an output row adds to its input, from one transcript or from one for each channel."""
    if isinstance(transcripts, Mapping):
        fields = _interleave({channel: row_fields(transcript) for channel, transcript in transcripts.items()})
    else:
        fields = {
            "pred_text": transcripts.text,
            "plain_text": transcripts.plain_text,
            "words": [
                {"text": word.text, "start": word.start, "end": word.end, "confidence": round(word.confidence, 3)}
                for word in transcripts.words
            ],
            "edits": [_edit_fields(edit) for edit in transcripts.edits],
            "suggestions": [_edit_fields(edit) for edit in transcripts.suggestions],
            "language": transcripts.language,
        }
    if spans := [{"start": round(start, 3), "end": round(end, 3)} for start, end in sorted(gaps)]:
        fields["gaps"] = spans
    return fields


def pieces(row: OutputRow) -> list[Passage]:
    """The row's text, cut before each word except inside an edit or a suggestion. The pieces add up to the text."""
    text, words, edits, suggestions = row["pred_text"], row["words"], row["edits"], row.get("suggestions", ())
    spans = [(edit["offset"], edit["after"]) for edit in edits] + [(s["offset"], s["before"]) for s in suggestions]
    inside = {place for offset, standing in spans for place in range(offset + 1, offset + len(standing))}
    cuts, end = [(0, 0)], 0  # in characters and in words
    for count, word in enumerate(words):
        start = text.index(word["text"], end)
        if count and start not in inside:
            cuts.append((start, count))
        end = start + len(word["text"])
    starts = [start for start, _ in cuts]
    made, offered = _by_piece(edits, starts), _by_piece(suggestions, starts)
    return [
        Passage(text[start:end], start, words[first:last], made.get(start, ()), offered.get(start, ()))
        for (start, first), (end, last) in itertools.pairwise([*cuts, (len(text), len(words))])
        if start < end or start in made
    ]


def runs(passages: Iterable[Passage], ends: Callable[[list[Passage], Passage], bool]) -> list[list[Passage]]:
    """Groups neighbours until the channel changes or `ends(group, next)`."""
    groups: list[list[Passage]] = []
    for passage in passages:
        if not groups or groups[-1][-1].channel != passage.channel or ends(groups[-1], passage):
            groups.append([])
        groups[-1].append(passage)
    return groups


def pauses(run: list[Passage], following: Passage) -> bool:
    return following.start - run[-1].end >= PAUSE_SECONDS


def merge(run: Sequence[Passage]) -> Passage:
    """Neighbours as one passage, without the space after it."""
    words, edits = [word for part in run for word in part.words], [edit for part in run for edit in part.edits]
    suggestions = [suggestion for part in run for suggestion in part.suggestions]
    return Passage("".join(part.text for part in run).rstrip(), run[0].offset, words, edits, suggestions)


def turns(row: OutputRow) -> list[Passage]:
    """What each channel says until another speaks: all the text, if the channels were not split."""
    return [merge(run) for run in runs(pieces(row), lambda *_: False)]


def _edit_fields(edit: Edit) -> dict[str, Any]:
    return {
        "term": edit.term,
        "before": edit.before,
        "after": edit.after,
        "start": edit.start,
        "end": edit.end,
        "offset": edit.offset,
        "confidence": None if edit.confidence is None else round(float(edit.confidence), 3),
    }


def _by_piece(edits: Iterable[OutputRow], starts: Sequence[int]) -> dict[int, list[OutputRow]]:
    found: dict[int, list[OutputRow]] = {}
    for edit in edits:
        found.setdefault(starts[bisect.bisect(starts, edit["offset"]) - 1], []).append(edit)
    return found


def _interleave(channels: Mapping[int, OutputRow]) -> dict[str, Any]:
    """One text, in which each sentence or stretch between pauses stands whole at the time that it starts."""
    remarks = [
        (channel, merge(run))
        for channel, row in sorted(channels.items())
        for run in runs(pieces(row), lambda run, following: run[-1].ends_sentence or pauses(run, following))
    ]
    remarks.sort(key=lambda remark: remark[1].start)
    words, edits, suggestions, offset = [], [], [], 0
    for channel, remark in remarks:
        words += [{**word, "channel": channel} for word in remark.words]
        shift = offset - remark.offset
        edits += [{**edit, "offset": edit["offset"] + shift, "channel": channel} for edit in remark.edits]
        suggestions += [{**edit, "offset": edit["offset"] + shift, "channel": channel} for edit in remark.suggestions]
        offset += len(remark.text) + 1
    text = " ".join(remark.text for _, remark in remarks)
    wordiest_first = sorted(channels.values(), key=lambda row: -len(row["words"]))
    return {
        "pred_text": text,
        "plain_text": _undo(text, edits),
        "words": words,
        "edits": edits,
        "suggestions": suggestions,
        "language": next((row["language"] for row in wordiest_first if row["language"]), None),
    }


def _undo(text: str, edits: Iterable[OutputRow]) -> str:
    parts, place = [], 0
    for edit in edits:
        parts += [text[place : edit["offset"]], edit["before"]]
        place = edit["offset"] + len(edit["after"])
    return "".join(parts) + text[place:]

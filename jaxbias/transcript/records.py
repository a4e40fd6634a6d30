"""A finished transcript, and its form in a row. Times are in seconds, or in frames if their length is not known."""

import dataclasses
import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

OutputRow = Mapping[str, Any]
Span = tuple[float, float]

REVIEW_VERSION = 2  # of the file that a page saves
WORD_KINDS = ("accept", "reject", "retype", "undo")  # of decisions
MARK_KINDS = ("finish", "reopen")
DECISION_KINDS = (*WORD_KINDS, *MARK_KINDS, "speaker")


@dataclasses.dataclass(frozen=True, slots=True)
class Word:
    """A word with its punctuation. In a script without spaces, every character is one.

    Attributes:
        confidence: the model's own probability, without any bonus, of the word's least likely token.
        channel: its number, if the channels were transcribed apart.
        speaker: who says it, if that is known.
    """

    text: str
    start: float
    end: float
    confidence: float
    channel: int | None = None
    speaker: str | None = None

    def to_row(self) -> dict[str, Any]:
        fields = {"text": self.text, "start": self.start, "end": self.end, "confidence": round(self.confidence, 3)}
        return fields | _present(channel=self.channel, speaker=self.speaker)


@dataclasses.dataclass(frozen=True, slots=True)
class Edit:
    """One change to the plain text. To undo it, put `before` in place of `text[offset : offset + len(after)]`.

    Attributes:
        term: the written form of the term behind it. None, without the guard, for a change that holds no term.
        confidence: the probability that the change is right. None without the guard.
        channel: as for a word.
        reviewer: whether a person made or accepted it.
    """

    term: str | None
    before: str
    after: str
    start: float
    end: float
    offset: int
    confidence: float | None = dataclasses.field(default=None, compare=False)
    channel: int | None = None
    reviewer: bool = False

    def moved(self, characters: int) -> "Edit":
        return dataclasses.replace(self, offset=self.offset + characters)

    def to_row(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in ("term", "before", "after", "start", "end", "offset")}
        fields["confidence"] = None if self.confidence is None else round(float(self.confidence), 3)
        return fields | _present(channel=self.channel, reviewer=self.reviewer or None)


@dataclasses.dataclass(frozen=True, order=True)
class Decision:
    """What became of the whole words from `start` to `end` of the model's text.

    Attributes:
        time: when it was made, in milliseconds since 1970.
        kind: "accept" or "reject" for the edit or suggestion there, "retype", or "undo" for the model's own words.
            "finish" and "reopen" are about the whole recording, and have an empty span.
            "speaker" leaves the words as they are, and says who speaks them.
        text: what was typed.
    """

    time: int
    start: int
    end: int
    kind: str
    text: str = ""

    def __post_init__(self) -> None:
        numbers = all(type(number) is int for number in (self.time, self.start, self.end))
        if not (numbers and isinstance(self.text, str)):
            raise ValueError("time, start and end must be whole numbers, and text a string")
        if self.kind not in DECISION_KINDS:
            raise ValueError(f"its kind is {self.kind!r}, and must be one of {', '.join(DECISION_KINDS)}")
        if not (self.start == self.end == 0 if self.kind in MARK_KINDS else 0 <= self.start < self.end):
            raise ValueError(f"{self.kind} cannot have the span from {self.start} to {self.end}")


class Replacement(NamedTuple):
    """In a corrected transcript, `count` words from `place` on stand where the model's words `were`."""

    place: int
    count: int  # type: ignore[assignment]
    were: Sequence[Word]


class ReviewLog(NamedTuple):
    """All the `decisions` so far, and the model's own edits, suggestions and words that they changed."""

    decisions: list[Decision]
    edits: list[Edit]
    suggestions: list[Edit]
    words: list[Replacement]

    @classmethod
    def from_row(cls, fields: Any) -> "ReviewLog | None":
        """None for anything else, since a manifest may have a `review` field of its own."""
        if not (isinstance(fields, dict) and fields.keys() >= set(cls._fields)):
            return None
        return cls(
            [Decision(**decision) for decision in fields["decisions"]],
            [Edit(**edit) for edit in fields["edits"]],
            [Edit(**edit) for edit in fields["suggestions"]],
            [Replacement(w["place"], w["count"], [Word(**word) for word in w["were"]]) for w in fields["words"]],
        )

    def to_row(self) -> dict[str, Any]:
        return {
            "decisions": [dataclasses.asdict(decision) for decision in self.decisions],
            "edits": [edit.to_row() for edit in self.edits],
            "suggestions": [edit.to_row() for edit in self.suggestions],
            "words": [each._asdict() | {"were": [word.to_row() for word in each.were]} for each in self.words],
        }


@dataclasses.dataclass(frozen=True)
class Transcript:
    """What was said in one clip or recording.

    Attributes:
        text: the transcript.
        plain_text: what the model writes with no list. Undoing `edits`, last first, gives exactly this.
        words: those of `text`, in order.
        edits: in order, never overlapping.
        tokens: the ids that the biased search chose, before the guard.
        suggestions: changes that were too doubtful to make, in order. Here `offset` is where `before` starts in
            `text`. They overlap neither an edit nor each other.
        language: the code of the language, as it was given or as the plain text shows it. None if that tells nothing.
        gaps: the stretches that sound like speech but gave no words.
        punctuation_error: why the text has no punctuation, if that was asked for and failed.
        review: what a person has changed, if anything.
        marks: for each character of `text`, its token's start, end and log-probability. Only a fresh result has them.
    """

    text: str
    plain_text: str
    words: list[Word]
    edits: list[Edit]
    tokens: list[int]
    suggestions: list[Edit] = dataclasses.field(default_factory=list)
    language: str | None = None
    gaps: list[Span] = dataclasses.field(default_factory=list)
    punctuation_error: str | None = None
    review: ReviewLog | None = None
    marks: Sequence[tuple[float, float, float]] = dataclasses.field(default=(), compare=False, repr=False)

    @classmethod
    def from_row(cls, row: OutputRow) -> "Transcript":
        """The transcript in an output row of any release. A row keeps no `tokens`."""
        return cls(
            text=row["pred_text"],
            plain_text=row["plain_text"],
            words=[Word(**word) for word in row["words"]],
            edits=[Edit(**edit) for edit in row["edits"]],
            tokens=[],
            suggestions=[Edit(**edit) for edit in row.get("suggestions", ())],
            language=row.get("language"),
            gaps=[(gap["start"], gap["end"]) for gap in row.get("gaps", ())],
            punctuation_error=row.get("punctuation_error"),
            review=ReviewLog.from_row(row.get("review")),
        )

    def to_row(self) -> dict[str, Any]:
        """The fields that an output row adds to its input."""
        return {
            "pred_text": self.text,
            "plain_text": self.plain_text,
            "words": [word.to_row() for word in self.words],
            "edits": [edit.to_row() for edit in self.edits],
            "suggestions": [edit.to_row() for edit in self.suggestions],
            "language": self.language,
        } | _present(
            gaps=[{"start": round(start, 3), "end": round(end, 3)} for start, end in self.gaps] or None,
            punctuation_error=self.punctuation_error,
            review=self.review and self.review.to_row(),
        )

    @property
    def decisions(self) -> list[Decision]:
        return self.review.decisions if self.review else []

    @property
    def is_finished(self) -> bool:
        """Whether a person has marked it as reviewed."""
        marks = [decision for decision in self.decisions if decision.kind in MARK_KINDS]
        return bool(marks) and max(marks).kind == "finish"

    @property
    def digest(self) -> str:
        """Stands for the text that the model wrote, with the list and without it. A review leaves it as it is."""
        texts = f"{self.unreviewed().text}\0{self.plain_text}"
        return hashlib.blake2b(texts.encode(errors="surrogatepass"), digest_size=12).hexdigest()

    def unreviewed(self) -> "Transcript":
        """This transcript as the model made it, to which pages and reviews always refer. Speakers keep their names."""
        if not (log := self.review):
            return self
        text, words = self.plain_text, list(self.words)
        for edit in log.edits:
            text = text[: edit.offset] + edit.after + text[edit.offset + len(edit.before) :]
        for place, count, were in reversed(log.words):
            nearest = self.words[place : place + 1] or self.words[-1:]  # Speakers may have been labelled since.
            speaker = nearest[0].speaker if nearest else None
            words[place : place + count] = [dataclasses.replace(w, speaker=speaker or w.speaker) for w in were]
        edits, suggestions = log.edits, log.suggestions
        return dataclasses.replace(self, text=text, words=words, edits=edits, suggestions=suggestions, review=None)


def _present(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}

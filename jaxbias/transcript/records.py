"""A finished transcript. Times are in seconds, or in frames if the length of a frame is not known."""

import dataclasses


@dataclasses.dataclass(frozen=True, slots=True)
class Word:
    """A word with its punctuation. In a script without spaces, every character is one.

    Attributes:
        confidence: the model's own probability, without any bonus, of the word's least likely token.
    """

    text: str
    start: float
    end: float
    confidence: float


@dataclasses.dataclass(frozen=True, slots=True)
class Edit:
    """One change to the plain text. To undo it, put `before` in place of `text[offset : offset + len(after)]`.

    Attributes:
        term: the written form of the term behind it. None, without the guard, for a change that holds no term.
        confidence: the probability that the change is right. None without the guard.
    """

    term: str | None
    before: str
    after: str
    start: float
    end: float
    offset: int
    confidence: float | None = dataclasses.field(default=None, compare=False)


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
    """

    text: str
    plain_text: str
    words: list[Word]
    edits: list[Edit]
    tokens: list[int]
    suggestions: list[Edit] = dataclasses.field(default_factory=list)
    language: str | None = None

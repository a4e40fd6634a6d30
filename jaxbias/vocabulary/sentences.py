"""Where a sentence ends, in a transcript or a document."""

import regex

# These patterns match backwards from a place, so their cost does not grow with the text before it.
_STOP = regex.compile(r"(?r)\p{Sentence_Terminal}[\p{Pe}\p{Pf}\p{Pi}\"']*\s*")
_OPENING_MARKS = regex.compile(r"(?r)[\s\p{Ps}\p{Pi}\"'¿¡]*")
_ABBREVIATION = regex.compile(
    r"""(?r)(?<![\w'’&-]) (?:
        (?!I)\p{Lu} | (?:\p{L}{1,2}\.)+\p{L}  # an initial, or a dotted form such as "e.g."
        | (?<!\d\s)ms | Ms | (?i:mrs?|dr|st|vs)  # Models without capitals write these too.
        | Mx|Prof|Mt|Ft|[JS]r|Rev|Hon|Gen|Gov|Sen|Rep|Capt|Col|Lt|Sgt|Messrs|Mme|Mlle|Sra|Hr|Fr|Nr|Fig|Vol
        | v|cf|ca|approx|bzw
    ) \.\s*""",
    regex.VERBOSE,
)


def ends_sentence(text: str, end: int | None = None) -> bool:
    """Whether a sentence ends with `text[:end]`."""
    return ends_in_stop(text, end) and not ends_in_abbreviation(text, end)


def opens_sentence(text: str, place: int) -> bool:
    """Whether the word at `place` is the first of its sentence."""
    before = _OPENING_MARKS.match(text, 0, place).start()
    return not before or (ends_sentence(text, before) and any(map(str.isspace, text[before:place])))


def ends_in_stop(text: str, end: int | None = None) -> bool:
    """Whether `text[:end]` ends in a mark that can end a sentence, perhaps with closing quotes and space after it."""
    return bool(_STOP.match(text, 0, end))


def ends_in_abbreviation(text: str, end: int | None = None) -> bool:
    """Whether `text[:end]` ends in a short form that a name or a number usually follows, such as "Dr." or "vs."."""
    return bool(_ABBREVIATION.match(text, 0, end))

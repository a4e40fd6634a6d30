"""Written forms: wherever a term was heard, it is written as its list has it."""

from collections.abc import Iterator

from jaxbias.tables import VocabTables
from jaxbias.transcript.timed import Change, TimedText
from jaxbias.vocabulary.folding import fold, fold_char
from jaxbias.vocabulary.frequency import is_ordinary
from jaxbias.vocabulary.spellings import Origin, Spelling


def written_forms(text: TimedText, tables: VocabTables, *, guessed_case: bool) -> Iterator[Change]:
    """A change for each term in `text`, even if it is right as it stands, in one pass.

    `guessed_case` says that the capitals are a punctuation model's, which knows nothing of "kubectl".
    """
    for start, end, spelling in tables.matcher.find(text.text):
        if not spelling.term.suppressed:
            heard = text[start:end]
            written = _write(heard.text, spelling, tables, guessed_case)
            yield Change(
                start, end, heard if written == heard.text else heard.respelled(written), spelling.term.written
            )


def is_ordinary_word(text: str, tables: VocabTables) -> bool:
    return text.isalpha() and is_ordinary(text, tables.language)


def _write(heard: str, spelling: Spelling, tables: VocabTables, guessed_case: bool) -> str:
    written, form = spelling.term.written, spelling.form
    if spelling.origin is Origin.READING and spelling.key != fold(written):
        return written
    unmistakable = not (form.islower() or form.istitle() or form.isupper())  # YouTube
    if not unmistakable and is_ordinary_word(heard, tables) and (heard != form or heard.islower()):
        return heard  # "us" is not the US, nor "will" Will
    if written != written.lower() or (guessed_case and tables.shows_case):
        return written
    return written.upper() if heard.isupper() else _in_the_case_of(heard, written)


def _in_the_case_of(heard: str, written: str) -> str:
    """`written` with a capital for each letter that has one in `heard`."""
    if heard.islower():
        return written
    # The "and" of "Q and A" has no letters in "q&a".
    heard = " ".join(word for word in heard.replace("-", " ").split() if _letters(word) in _letters(written)) or heard
    letters, after, cased = [fold_char(char) for char in heard], 0, []
    for char in written:
        if found := fold_char(char) in letters[after:]:
            after = letters.index(fold_char(char), after) + 1
        cased.append(char.upper() if found and heard[after - 1].isupper() else char)
    return "".join(cased)


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, fold(text)))

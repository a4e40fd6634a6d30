"""Written forms: how a term stands in the transcript, given how the model wrote it."""

import regex

from jaxbias.tables import VocabTables
from jaxbias.transcript.guard.candidates import Candidate
from jaxbias.transcript.guard.evidence import Context
from jaxbias.vocabulary.endings import inflect
from jaxbias.vocabulary.folding import fold, fold_char
from jaxbias.vocabulary.sentences import opens_sentence
from jaxbias.vocabulary.spellings import Origin, Spelling

_ONLY_WORDS = regex.compile(r"[\p{L}\p{M}'’ \-]+[.!?]?").fullmatch


def written_as(candidate: Candidate, context: Context, guessed_case: bool = False) -> str:
    """The words that `candidate` would put into the text."""
    heard, opens = candidate.heard, opens_sentence(context.plain.text, candidate.start)
    if guessed_case:
        heard = heard.capitalize() if candidate.before[0].isupper() else heard.lower()
    written = written_form(heard, candidate.spelling, context.tables, opens, guessed_case)
    return inflect(written, candidate.ending, context.language)


def written_form(heard: str, spelling: Spelling, tables: VocabTables, opens: bool, guessed_case: bool = False) -> str:
    """The term as it is written where the model has `heard`, which `opens` a sentence or not.

    `guessed_case` says that the capitals are a punctuation model's, which knows nothing of "kubectl".
    """
    written = spelling.written
    if written != written.lower() or (tables.shows_case and not _ONLY_WORDS(written)):
        return written
    if tables.has_mostly_capitals or (guessed_case and tables.shows_case):
        return written[0].upper() + written[1:] if opens and heard[:1].isupper() else written
    if spelling.origin is Origin.READING and spelling.key != fold(written):
        return written
    return written.upper() if heard.isupper() else _with_the_capitals_of(heard, written)


def in_the_case_of(words: str, form: str) -> str:
    """`form` as a model would write it in place of `words`: all in capitals, all without, or word by word."""
    is_one_word = " " not in words or not (" " in form or form.isalpha())  # as "Q & A" is for "q&a"
    if words.isupper() and len(words) > 3 and is_one_word:
        return form.upper()
    models, parts = words.split(), form.split(" ")
    models = (
        models if len(models) == len(parts) else [max(models, key=len) if words[0].islower() else words] * len(parts)
    )
    cased = (
        model if model.lower() == part else part[0].upper() + part[1:] if model[0].isupper() else part.lower()
        for model, part in zip(models, parts, strict=True)
    )
    return " ".join(cased)


def _with_the_capitals_of(heard: str, written: str) -> str:
    """`written` with a capital for each letter that has one in `heard`."""
    if heard.islower():
        return written
    spelt = (word for word in heard.split() if not word.islower() or fold(word) in fold(written))
    heard = " ".join(spelt)  # without words for signs, as in "Q and A"
    letters, after, cased = [fold_char(char) for char in heard], 0, []
    for char in written:
        if found := fold_char(char) in letters[after:]:
            after = letters.index(fold_char(char), after) + 1
        cased.append(char.upper() if found and heard[after - 1].isupper() else char)
    return "".join(cased)

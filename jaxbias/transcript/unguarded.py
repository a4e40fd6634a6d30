"""Without the guard: the biased text as it is, with its terms in their written forms."""

from collections.abc import Iterator

from jaxbias.tables import VocabTables
from jaxbias.transcript.guard.alignment import align
from jaxbias.transcript.guard.written import written_form
from jaxbias.transcript.timed import PUNCTUATION, Change, TimedText
from jaxbias.vocabulary.frequency import is_ordinary
from jaxbias.vocabulary.sentences import opens_sentence
from jaxbias.vocabulary.spellings import Origin


def unguarded_changes(plain: TimedText, biased: TimedText, tables: VocabTables | None) -> list[Change]:
    """The changes that turn `plain` into `biased`, whatever they are."""
    if plain.text == biased.text:
        return []
    old, new = align(plain, biased)
    twins = sorted(old.twins.items())[:-1]
    shared = [((old.starts[i], old.ends[i]), (new.starts[j], new.ends[j])) for i, j in twins]
    spans = [(a, b) for a, b in shared if plain.text[slice(*a)] == biased.text[slice(*b)]]
    matches = tables.matcher.find(biased.text) if tables else []
    changes, i, j = [], 0, 0
    for (i_end, i_next), (j_end, j_next) in [*spans, ((len(plain), 0), (len(biased), 0))]:
        before, after = plain.text[i:i_end], biased.text[j:j_end]
        if before != after:
            lead = _shared_margin(before, after)
            trail = _shared_margin(before[lead:][::-1], after[lead:][::-1])
            term = next((match.term.written for match in matches if match.start < j_end and match.end > j), None)
            changes.append(Change(i + lead, i_end - trail, biased[j + lead : j_end - trail], term))
        i, j = i_next, j_next
    return changes


def written_forms(text: TimedText, tables: VocabTables, language: str, guessed_case: bool) -> Iterator[Change]:
    """A change for each term in `text`. Only the commonest words are not recased: "us" is not the US."""
    for start, end, spelling, _ in tables.matcher.find(text.text):
        heard = text[start:end]
        is_word = spelling.origin is not Origin.READING and heard.text.isalpha() and is_ordinary(heard.text, language)
        if not (spelling.term.suppressed or is_word):
            written = written_form(heard.text, spelling, tables, opens_sentence(text.text, start), guessed_case)
            yield Change(start, end, heard.respelled(written), spelling.term.written)


def _shared_margin(first: str, second: str) -> int:
    """How much space and punctuation both start with."""
    margin = first[: len(first) - len(first.lstrip(PUNCTUATION + " "))]
    return max(size for size in range(len(margin) + 1) if second.startswith(margin[:size]))

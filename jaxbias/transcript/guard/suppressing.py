"""Takes out the suppressed terms that the biased search avoided. The user asked for that, so nothing judges it."""

import itertools
from collections.abc import Iterator

from jaxbias.tables import VocabTables
from jaxbias.transcript.guard.alignment import align, new_matches, stands_for
from jaxbias.transcript.timed import PUNCTUATION, Change, TimedText
from jaxbias.vocabulary.spellings import SENTENCE_MARKS


def suppressions(plain: TimedText, biased: TimedText, tables: VocabTables) -> list[Change]:
    if not tables.suppresses or plain.text == biased.text:
        return []
    old, new = align(plain, biased)
    changes, gone = [], []
    for match, places in new_matches(old, tables.matcher):
        if not match.term.suppressed:
            continue
        span = old.span(places)
        if instead := stands_for(places, old, new):
            heard = biased[new.span(instead)]
            changes.append(
                Change(span.start, span.stop, plain[span].respelled(heard.text, heard.score), match.term.written)
            )
        else:
            gone.append((span, match.term.written))
    return [change._replace(confidence=1.0) for change in [*changes, *_deletions(plain.text, gone)]]


def _deletions(text: str, gone: list[tuple[slice, str]]) -> Iterator[Change]:
    """Takes out each run of these words, with the space and the marks that it would leave stranded."""
    start = None
    for (span, term), following in itertools.zip_longest(gone, gone[1:]):
        start = span.start if start is None else start
        if following and not text[span.stop : following[0].start].strip(PUNCTUATION + " "):
            continue
        last = start  # where the text before it ends
        while last and text[last - 1].isspace():
            last -= 1
        if not last or text[last - 1] in ".!?":  # it opens a sentence
            end = next((end for end in range(span.stop, len(text)) if text[end] not in SENTENCE_MARKS + " "), None)
            yield Change(last if end is None else start, end or len(text), TimedText(), term)
        else:
            stranded = text[last - 1] == "," and text[span.stop : span.stop + 1] in SENTENCE_MARKS
            yield Change(last - stranded, span.stop, TimedText(), term)
        start = None

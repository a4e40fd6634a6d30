"""Whether a list is the one that a job of version 1 was made with.

Such a job holds only a fingerprint of the terms that it used. It skipped some terms that can be written today, and
took bullets, glosses and unknown headings for parts of terms. So the list is read again as it was read then, and the
fingerprint decides. A wrong guess can only refuse the right list; it cannot let another pass.
"""

import contextlib
import dataclasses
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from jaxbias.errors import InputError
from jaxbias.jobs.version1.list_files import fold
from jaxbias.tables import Progressive, VocabTables, compile_vocabulary
from jaxbias.vocabulary.term import Term

_SETTING = re.compile(r"([\d,]+) terms \((\w+)\)")
_SAYABLE = set('0123456789&.,:;!?/_()[]"“”«»®™–—')  # an automatic reading might do without these
_MOST_GUESSES = 500


def is_same_list(setting: str, tables: VocabTables, rule: str | Progressive, sources: Iterable[Sequence[Term]]) -> bool:
    """`setting` is the job's --vocab, and `sources` are the ways to read the list that `tables` were compiled from."""
    if not (stored := _SETTING.fullmatch(setting)):
        return False
    if _fingerprint(tables, tables.terms).startswith(stored[2]):
        return True
    count = int(stored[1].replace(",", ""))
    chars = set(fold(b"".join(text + b" " for text in tables.tokenizer.texts).decode(errors="surrogateescape")))
    for source in sources:
        for terms in itertools.islice(_usable(source, count, chars), _MOST_GUESSES):
            with contextlib.suppress(InputError):
                if tables.rule != "spelling":  # the fingerprint covers these rules' tokens too
                    tables = compile_vocabulary(terms, tables.tokenizer, rule=rule, language=tables.language)
                if _fingerprint(tables, terms).startswith(stored[2]):
                    return True
    return False


def _usable(terms: Sequence[Term], count: int, chars: set[str]) -> Iterator[list[Term]]:
    """Each choice of `count` terms that version 1 may have kept, if its model could write `chars`."""
    kept, doubtful, typed = list[Term](), [], set[str]()
    for term in terms:
        forms = [fold(form).strip() for form in (term.written, *term.readings)]
        lacking = [{char for char in form if not _can_write(char, chars)} for form in forms]
        if all(lacking) and not lacking[0] <= _SAYABLE:
            continue
        if all(lacking) or not typed.isdisjoint(forms):
            doubtful.append(len(kept))
        kept.append(term)
        typed.update(forms)
    for dropped in map(set, itertools.combinations(doubtful, len(kept) - count) if len(kept) >= count else ()):
        yield [term for place, term in enumerate(kept) if place not in dropped]


def _can_write(char: str, chars: set[str]) -> bool:
    return char in chars or chars.issuperset(chr(0xDC00 + byte) for byte in char.encode())


def _fingerprint(tables: VocabTables, terms: Sequence[Term]) -> str:
    return dataclasses.replace(tables, terms=tuple(Term(t.written, t.readings, t.weight) for t in terms)).fingerprint

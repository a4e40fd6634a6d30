"""The list files of open toolkits. Each weight is divided by the value that its tool counts as ordinary."""

import re
from typing import Any

from jaxbias.errors import VocabularyError
from jaxbias.vocabulary.lists.entries import (
    NUMBER,
    Entries,
    ListFile,
    find,
    items,
    lines,
    make_term,
    option,
    parse_number,
    required,
)
from jaxbias.vocabulary.term import Term


def nemo_ctc_term(line: str) -> Term:
    """written_reading_reading, where the written form is usually repeated as a reading."""
    written, *readings = line.split("_")
    return make_term(written, [reading for reading in readings if reading.lower() != written.lower()])


def sherpa_term(line: str) -> Term:
    """Words or pieces, then an optional `:score`. Lines of the keyword spotter add `#threshold` and `@written`."""
    words = line.split()
    options: dict[str, str] = {}
    while len(words) > 1 and re.fullmatch(rf":.+|#{NUMBER}|@.+", words[-1]):
        option = words.pop()
        options[option[0]] = option[1:]
    if any(word.startswith(":") for word in words):
        raise VocabularyError(f"{line!r} has a misplaced score; write it last, as in 'TERM :2.5'")
    phrase = "".join(words).replace("▁", " ") if "▁" in line else " ".join(words)
    score = parse_number(options.get(":")) or None  # 0 means the default
    return make_term(options.get("@", phrase), [phrase] if "@" in options else [], score, unit=1.5)


def funasr_entries(source: ListFile) -> Entries:
    """Phrases and their weights, as lines, a JSON object or a request. The Python models' files have no weights."""
    if source.text().lstrip().startswith("{"):
        content = source.json()
        hotwords = find(content, "hotwords", content)
        yield from items([*hotwords.items()] if isinstance(hotwords, dict) else None, "an object named 'hotwords'")
        return
    for place, line in lines(source):
        *words, last = line.split()
        yield place, (" ".join(words), last) if words and re.fullmatch(NUMBER, last) else (line, None)


def funasr_term(hotword: tuple[str, Any]) -> Term:
    phrase, weight = hotword
    return make_term(phrase, weight=weight, unit=20)


def fluidaudio_entries(source: ListFile) -> Entries:
    """JSON, or lines of `term: alias, alias` and `# comments`."""
    if re.search(r'\A\s*\{|"terms"\s*:', source.text()):
        return items(find(source.json(), "terms"), "an array named 'terms'")
    parted = ((place, line.partition(":")) for place, line in lines(source) if not line.startswith("#"))
    return ((place, {"text": text, "aliases": aliases.split(",")}) for place, (text, _, aliases) in parted)


def fluidaudio_term(item: Any) -> Term | None:
    """A weight above 6 means the default, 4.5, and one of 0 or less drops the term."""
    term = make_term(required(item, "text"), option(item, "aliases"), option(item, "weight"), unit=4.5)
    if term.weight is None or term.weight > 6 / 4.5:
        return Term(term.written, term.readings)
    return term if term.weight > 0 else None

"""The list files of other speech tools. Each weight is divided by the value that its tool counts as ordinary."""

import itertools
import re
import urllib.parse
from collections.abc import Iterator
from typing import Any

from jaxbias.errors import VocabularyError
from jaxbias.vocabulary.lists.entries import Entries, ListFile, items, lines, make_term, parse_number
from jaxbias.vocabulary.lists.sheets import SheetRow, csv_rows, find_separator, under_header
from jaxbias.vocabulary.term import MAX_FORM_LENGTH, Term

_NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)"
_AWS_FIELDS = {"phrase": "written", "soundslike": "readings", "displayas": "display", "ipa": "ipa"}
_DOTTED_LETTERS = re.compile(r"\b(?:[^\W\d]\.)+")
_GOOGLE_CLASS = re.compile(r"(\$\{[^}]{1,200}\}|\$[A-Z_]{2,})")

# Signs that a plain list is really in another format, and the share of its lines that must show them.
_OTHER_FORMATS = {
    "sherpa-onnx": (rf"\s:{_NUMBER}$|^▁", 0.0),
    "deepgram": (rf"\b(keywords|keyterm)=|[^\d\s]:{_NUMBER}$", 0.0),
    "nemo-ctc": (r"(?i)^([^_]+)_\1(_|$)", 0.0),
    "aws": (r"(?i)^(phrase|soundslike|ipa|displayas)([\t,](phrase|soundslike|ipa|displayas))+$", 0.0),
    "csv": (r'(?i)(^|[\t,;])"?written"?([\t,;]|$)(?<!^written)', 0.0),
    "tsv": (r"\t", 0.0),
    "json": (r'^[\[{]\s*($|["{])', 0.0),
    "fluidaudio": (r"^# |\w: \w", 0.3),
    "funasr": (rf".\s{_NUMBER}$", 0.6),
}
_LOOK_ALIKES = {  # by the remedy
    **{f"if the format is {name}, give --vocab-format": sign for name, sign in _OTHER_FORMATS.items()},
    "if it holds several, give each a line": (r"[,;].+[,;].", 0.3),
    "remove any bullets, numbering, quotes or commas around the terms": (r'^([-*•–]|\d+[.)])\s|^"[^"]+"$|[,;]$', 0.3),
}


def plain_lines(source: ListFile) -> Entries:
    """The lines of a plain list. Formats cannot be told apart safely, so a likeness to one is only a warning."""
    entries = lines(source)
    top = list(itertools.islice(entries, 1000))
    for remedy, (sign, share) in _LOOK_ALIKES.items():
        search = re.compile(sign).search
        alike = [(place, line) for place, line in top if search(line[:MAX_FORM_LENGTH])]
        if alike and len(alike) > share * (len(top) + 1):
            place, line = alike[0]
            source.warn(f"{place}, {line[:60]!r}, is read as one term; {remedy}")
            break
    return itertools.chain(top, entries)


def nemo_ctc_term(line: str) -> Term:
    """written_reading_reading, where the written form is usually repeated as a reading."""
    written, *readings = line.split("_")
    return make_term(written, [reading for reading in readings if reading.lower() != written.lower()])


def sherpa_term(line: str) -> Term:
    """Words or pieces, then an optional `:score`. Lines of the keyword spotter add `#threshold` and `@written`."""
    words = line.split()
    options: dict[str, str] = {}
    while len(words) > 1 and re.fullmatch(rf":.+|#{_NUMBER}|@.+", words[-1]):
        option = words.pop()
        options[option[0]] = option[1:]
    if any(word.startswith(":") for word in words):
        raise VocabularyError(f"{line!r} has a misplaced score; write it last, as in 'TERM :2.5'")
    phrase = "".join(words).replace("▁", " ") if "▁" in line else " ".join(words)
    score = parse_number(options.get(":")) or None  # 0 means the default
    return make_term(options.get("@", phrase), [phrase] if "@" in options else [], score, unit=1.5)


def funasr_entries(source: ListFile) -> Entries:
    """Phrases and their weights, as lines or as the server's JSON object. The Python models' files have no weights."""
    if source.text().lstrip().startswith("{"):
        yield from items(list(source.json().items()), "an object")
        return
    for place, line in lines(source):
        *words, last = line.split()
        yield place, (" ".join(words), last) if words and re.fullmatch(_NUMBER, last) else (line, None)


def funasr_term(hotword: tuple[str, Any]) -> Term:
    phrase, weight = hotword
    return make_term(phrase, weight=weight, unit=20)


def aws_entries(source: ListFile) -> Entries:
    """The rows of a table, or the phrases of the older form, which has no header."""
    text = source.text()
    if separator := find_separator(text, _aws_field):
        return under_header(csv_rows(text, separator), _aws_field, source)
    return ((place, SheetRow(["written"], [cell])) for place, cells in csv_rows(text, ",") for cell in cells if cell)


def aws_term(row: SheetRow) -> Term:
    """In a phrase, hyphens part the words, a period follows each spelled letter, and ".-s" is a plural."""
    phrase = re.sub(r"\.-s\b", ".s", row.value("written"))
    joined = _DOTTED_LETTERS.sub(lambda letters: letters[0].replace(".", ""), phrase).replace("-", " ")
    spoken = [_spaced_letters(form.replace("-", " ")) for form in (phrase, *row.values("readings"))]
    term = make_term(row.value("display") or joined, spoken)
    return Term(term.written, [reading for reading in term.readings if reading != term.written])


def google_entries(source: ListFile) -> Entries:
    """The phrases of every set, alone or in a v1 or v2 request, with inline custom classes filled in."""
    objects = list(_objects(source.json()))
    classes = {
        f"${{{name}}}": [Term(_field(item, "value")).written for _, item in items(found.get("items"), "'items'")]
        for found in objects
        if (name := found.get("customClassId") or found.get("custom_class_id"))
    }
    sets = [found for found in objects if "phrases" in found] or [{}]  # an empty set is refused below
    for number, phrase_set in enumerate(sets, 1):
        for place, phrase in items(phrase_set.get("phrases"), "an array named 'phrases'"):
            value, boost = _field(phrase, "value"), _option(phrase, "boost") or phrase_set.get("boost")
            parts = _GOOGLE_CLASS.split(value) if isinstance(value, str) and len(value) <= MAX_FORM_LENGTH else []
            if unknown := [name for name in parts[1::2] if name not in classes]:
                source.warn(f"{value!r} is left out, since the file does not list the words of {unknown[0]}")
                continue
            filled = itertools.product(*(classes.get(part, [part]) for part in parts))
            yield from ((f"set {number}, {place}", (text, boost)) for text in (filled if parts else [value]))


def google_term(phrase: tuple[Any, Any]) -> Term:
    """Google has no default boost; 10 is the middle of its range. It suppresses nothing, and 0 is no boost given."""
    value, boost = phrase
    term = make_term("".join(value) if isinstance(value, tuple) else value, weight=boost, unit=10)
    return term if term.weight and term.weight > 0 else Term(term.written)


def speechmatics_entries(source: ListFile) -> Entries:
    return items(_find(source.json(), "additional_vocab"), "an array named 'additional_vocab'")


def speechmatics_term(item: Any) -> Term:
    term = make_term(_field(item, "content"), _option(item, "sounds_like"))
    return Term(term.written, [_spaced_letters(reading) for reading in term.readings])


def deepgram_entries(source: ListFile) -> Entries:
    """The `keywords` and `keyterm` parameters of a query string, or bare keywords, one a line."""
    for place, line in lines(source):
        if not re.search(r"(^|[?&])[a-z_]+=|key(words|term)=", line):
            yield place, ("keywords", line)
        for name, value in re.findall(r"\b(keywords|keyterm)=([^&]+)", line):
            yield place, (name, urllib.parse.unquote_plus(value))


def deepgram_term(parameter: tuple[str, str]) -> Term:
    name, value = parameter
    word, colon, weight = value.rpartition(":")
    weighted = name == "keywords" and colon and re.fullmatch(_NUMBER, weight.strip())
    return make_term(word, weight=weight) if weighted else make_term(value)


def assemblyai_entries(source: ListFile) -> Entries:
    """The API's array of `from` and `to`, or the Python SDK's object keyed by the written form."""
    spellings = _find(source.json(), "custom_spelling")
    if isinstance(spellings, dict):
        spellings = [{"to": written, "from": readings} for written, readings in spellings.items()]
    return items(spellings, "an array named 'custom_spelling'")


def assemblyai_term(item: Any) -> Term:
    return make_term(_field(item, "to"), _option(item, "from"))


def fluidaudio_entries(source: ListFile) -> Entries:
    """JSON, or lines of `term: alias, alias` and `# comments`."""
    if re.search(r'\A\s*\{|"terms"\s*:', source.text()):
        return items(_find(source.json(), "terms"), "an array named 'terms'")
    parted = ((place, line.partition(":")) for place, line in lines(source) if not line.startswith("#"))
    return ((place, {"text": text, "aliases": aliases.split(",")}) for place, (text, _, aliases) in parted)


def fluidaudio_term(item: Any) -> Term | None:
    """A weight above 6 means the default, 4.5, and one of 0 or less drops the term."""
    term = make_term(_field(item, "text"), _option(item, "aliases"), _option(item, "weight"), unit=4.5)
    if term.weight is None or term.weight > 6 / 4.5:
        return Term(term.written, term.readings)
    return term if term.weight > 0 else None


def _aws_field(heading: str) -> str | None:
    return _AWS_FIELDS.get("".join(heading.lower().split()))


def _spaced_letters(text: str) -> str:
    """`text` with "Q.P.X." as "Q P X", and "Q.P.X.s" as "Q P Xs"."""
    return _DOTTED_LETTERS.sub(lambda letters: letters[0][:-1].replace(".", " "), text)


def _objects(content: Any) -> Iterator[dict[str, Any]]:
    """Every object in a JSON document, outermost first."""
    queue = [content]
    for value in queue:
        if isinstance(value, dict):
            yield value
            queue.extend(value.values())
        elif isinstance(value, list):
            queue.extend(value)


def _find(content: Any, key: str) -> Any:
    """The value of `key` wherever a request holds it, or else the whole document, as people save that part alone."""
    return next((found[key] for found in _objects(content) if key in found), content)


def _field(item: Any, key: str) -> Any:
    """`item[key]`; a bare string stands for an object with that key alone."""
    if isinstance(item, dict) and key not in item:
        raise VocabularyError(f"an entry has the keys {list(item)[:9]} but not {key!r}; check it and --vocab-format")
    return item[key] if isinstance(item, dict) else item


def _option(item: Any, key: str) -> Any:
    return item.get(key) if isinstance(item, dict) else None

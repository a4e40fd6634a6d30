"""The vocabularies of cloud services, alone or in a whole request. Weights are divided by the ordinary one."""

import itertools
import re
import urllib.parse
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
    objects,
    option,
    required,
)
from jaxbias.vocabulary.lists.headings import Headings
from jaxbias.vocabulary.lists.sheets import SheetRow, csv_rows, find_separator, under_header
from jaxbias.vocabulary.term import MAX_FORM_LENGTH, Term

_AWS = Headings({"written": "phrase", "readings": "sounds like", "display": "display as", "remark": "ipa"})
_DOTTED_LETTERS = re.compile(r"\b(?:[^\W\d]\.)+")
_GOOGLE_CLASS = re.compile(r"(\$\{[^}]{1,200}\}|\$[A-Z_]{2,})")
_DEEPGRAM_KEYS = ("keywords", "keyterm", "keyterms", "replace")
_URL = re.compile(r"""(['"])((?:http|ws)s?://.*?)\1|((?:http|ws)s?://.*)""")
_ASSEMBLYAI_KEYS = ("keyterms_prompt", "keyterms", "word_boost", "custom_spelling")
_ASSEMBLYAI_SETTINGS = ("audio_url", "speech_model", "speech_models", "language_code", "sample_rate", "boost_param")
_ASSEMBLYAI_BOOSTS = {"low": 0.5, "high": 1.5}


def aws_entries(source: ListFile) -> Entries:
    """The rows of a table, or the phrases of the older form, which has no header, or of a request."""
    if _is_json(source):
        content = source.json()
        phrases = items(find(content, "Phrases", content), "an array named 'Phrases'")
        return ((place, SheetRow(["written"], [make_term(phrase).written])) for place, phrase in phrases)
    text = source.text()
    if separator := find_separator(text, _AWS):
        return under_header(csv_rows(text, separator), _AWS, source)
    return ((place, SheetRow(["written"], [cell])) for place, cells in csv_rows(text, ",") for cell in cells if cell)


def aws_term(row: SheetRow) -> Term:
    """In a phrase, hyphens part the words, a period follows each spelled letter, and ".-s" is a plural."""
    phrase = re.sub(r"\.-s\b", ".s", row.value("written"))
    joined = _DOTTED_LETTERS.sub(lambda letters: letters[0].replace(".", ""), phrase).replace("-", " ")
    spoken = [_spaced_letters(form.replace("-", " ")) for form in (phrase, *row.values("readings"))]
    term = make_term(row.value("display") or joined, spoken)
    return Term(term.written, [reading for reading in term.readings if reading != term.written])


def google_entries(source: ListFile) -> Entries:
    """The phrases of every set or speech context, alone or in a v1 or v2 request, with inline classes filled in."""
    parts_of_request = list(objects(source.json()))
    classes: dict[str, list[str]] = {}
    for found in parts_of_request:
        name = option(found, "custom_class_id") or found.get("name")  # v1 and v2
        if name and "items" in found:
            words = [Term(required(item, "value")).written for _, item in items(found["items"], "'items'")]
            classes |= {f"${{{name}}}": words, f"${{{str(name).rpartition('/')[2]}}}": words}
        stored = option(found, "phrase_set_references") or option(found, "phrase_set")
        if stored and not isinstance(stored, dict):
            source.warn(f"the stored phrase set {stored!r:.200} is left out; export it, and give that file too")
    sets = [found for found in parts_of_request if "phrases" in found] or [{}]  # an empty set is refused below
    for number, phrase_set in enumerate(sets, 1):
        for place, phrase in items(phrase_set.get("phrases"), "an array named 'phrases'"):
            value, boost = required(phrase, "value"), option(phrase, "boost") or phrase_set.get("boost")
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
    content = source.json()
    if find(content, "replacements"):
        source.warn("its 'replacements' are not read; give a term the words that it replaces as 'sounds_like'")
    return items(find(content, "additional_vocab", content), "an array named 'additional_vocab'")


def speechmatics_term(item: Any) -> Term:
    term = make_term(required(item, "content"), option(item, "sounds_like"))
    return Term(term.written, [_spaced_letters(reading) for reading in term.readings])


def deepgram_entries(source: ListFile) -> Entries:
    """The parameters in JSON, a query string, a URL or a curl command; or bare keywords, one a line."""
    if _is_json(source):
        yield from _named_arrays(source.json(), _DEEPGRAM_KEYS, "keywords")
        return
    is_command = re.search(r"^\W*curl\s", source.text(), re.MULTILINE)
    for place, line in lines(source):
        if url := _URL.search(line):
            line = url[2] or url[3]
        elif not (is_command or re.search(r"(^|[?&])[a-z_]+=|key(words|term)=", line)):
            yield place, ("keywords", line)
        for name, value in re.findall(rf"\b({'|'.join(_DEEPGRAM_KEYS)})=([^&]+)", line):
            yield place, (name, urllib.parse.unquote_plus(value))


def deepgram_term(parameter: tuple[str, Any]) -> Term:
    """A keyword may end in a colon and its weight. A replacement is a reading, a colon and the written form."""
    name, value = parameter
    before, colon, after = make_term(value).written.rpartition(":")
    if name == "replace":
        if not (colon and after):
            raise VocabularyError(f"replace={value} deletes words, which no term does; remove it")
        return make_term(after, [before])
    weighted = name == "keywords" and colon and re.fullmatch(NUMBER, after.strip())
    return make_term(before, weight=after) if weighted else make_term(value)


def assemblyai_entries(source: ListFile) -> Entries:
    """Key terms, boosted words and spellings. The Python SDK's spellings are an object keyed by the written form."""
    content = source.json()
    is_request = any(
        option(found, key) is not None
        for found in objects(content)
        for key in (*_ASSEMBLYAI_KEYS, *_ASSEMBLYAI_SETTINGS)
    )
    request = {key: find(content, key) for key in _ASSEMBLYAI_KEYS} if is_request else {"custom_spelling": content}
    if isinstance(spellings := request["custom_spelling"], dict):
        request["custom_spelling"] = [{"to": written, "from": readings} for written, readings in spellings.items()]
    weight = _ASSEMBLYAI_BOOSTS.get(str(find(content, "boost_param")).strip().lower())
    for place, (name, item) in _named_arrays(request, _ASSEMBLYAI_KEYS):
        yield place, (item, weight if name == "word_boost" else None)


def assemblyai_term(entry: tuple[Any, float | None]) -> Term:
    item, weight = entry
    return make_term(required(item, "to"), option(item, "from"), weight)


def _named_arrays(content: Any, keys: tuple[str, ...], bare: str = "") -> Entries:
    """The items under `keys`, each after its key. A lone value counts as an array, and a bare array is under `bare`."""
    arrays = {key: value for key in keys if (value := find(content, key)) is not None}
    if not arrays and not (bare and isinstance(content, list)):
        raise VocabularyError(f"it holds none of {', '.join(map(repr, keys))}; check the file and --vocab-format")
    for key, array in (arrays or {bare: content}).items():
        for place, item in items([array] if isinstance(array, str) else array, f"an array named {key!r}"):
            yield f"{key}, {place}", (key, item)


def _is_json(source: ListFile) -> bool:
    return source.text().lstrip().startswith(("{", "["))


def _spaced_letters(text: str) -> str:
    """`text` with "Q.P.X." as "Q P X", and "Q.P.X.s" as "Q P Xs"."""
    return _DOTTED_LETTERS.sub(lambda letters: letters[0][:-1].replace(".", " "), text)

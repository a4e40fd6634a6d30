"""What the fields of a request ask for. Each is honoured or refused, and none is taken for a path or an address."""

import contextlib
import dataclasses
import functools
import json
import logging
import re
from collections.abc import Iterator, Mapping, Sequence

from jaxbias.engine.sources import Source, SourceOptions
from jaxbias.errors import InputError
from jaxbias.models import Model
from jaxbias.server.limits import Limits, Refusal, too_large
from jaxbias.server.prompts import prompt_terms, typed_terms
from jaxbias.tables import find_problems
from jaxbias.vocabulary.folding import fold
from jaxbias.vocabulary.language import parse_language
from jaxbias.vocabulary.lists import terms_from_json
from jaxbias.vocabulary.term import Term
from jaxbias.writers import Layout

Fields = Mapping[str, Sequence[str]]  # the values that are not blank, by the field's name without a final []

_CHOICES = {
    "response_format": ("json", "text", "srt", "vtt", "verbose_json", "diarized_json"),
    "timestamp_granularities": ("segment", "word"),
    **dict.fromkeys(("stream", "clean", "paragraphs"), ("false", "true", "0", "1")),
    "chunking_strategy": ("auto",),
    "include": ("logprobs",),
}
_OTHERS = ("model", "language", "languages", "prompt", "keywords", "terms", "temperature", "speaker_count")
_UNSUPPORTED = {  # by how the field's name begins
    "known_speaker_": "this server tells speakers apart, but does not recognise them; leave the field out",
    "chunking_strategy[": "this server cuts long recordings at pauses by itself; give auto, or leave the field out",
    "terms[": "a form cannot keep nested terms apart; give the list as JSON text, as json.dumps makes it",
}

logger = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Form:
    """A request's fields, checked.

    Attributes:
        format: the `response_format`.
        granularities: which of "segment" and "word" are timed.
        logprobs: whether each token's log-probability is given.
        stream: whether text is sent as it comes.
        language: the code of what is spoken, if the request says.
        terms: the request's own, from all of its fields.
        layout: whether the text is clean, and in paragraphs.
        speaker_count: how many speak, if the request says.
    """

    format: str
    granularities: Sequence[str]
    logprobs: bool
    stream: bool
    language: str | None
    terms: Sequence[Term]
    layout: Layout
    speaker_count: int | None

    @property
    def finds_speakers(self) -> bool:
        return self.format == "diarized_json" or self.speaker_count is not None

    def source(self, path: str) -> Source:
        return Source(path, language=self.language, terms=[vars(term) for term in self.terms])


def read_form(fields: Fields, model: Model, options: SourceOptions, limits: Limits) -> Form:
    _check_names(fields)
    _check_temperature(fields)
    chosen = {name: _chosen(fields, name) for name in _CHOICES}
    format, timed = (chosen["response_format"] or ["json"])[-1], chosen["timestamp_granularities"] or ["segment"]
    stream, clean, paragraphs = (chosen[name][-1:] in (["true"], ["1"]) for name in ("stream", "clean", "paragraphs"))
    if stream and format not in ("json", "text", "diarized_json"):
        if "whisper-1" not in fields.get("model", ()):  # For that model OpenAI ignores the flag, so apps leave it on.
            raise Refusal(f"a stream cannot be {format}; give json, text or diarized_json", "stream")
        stream = False
    language = _language(fields, model)
    spoken = language or options.decoding.language or (options.tables.language if options.tables else "en")
    terms, layout = _terms(fields, spoken, model, limits), Layout(paragraphs, clean)
    return Form(format, timed, bool(chosen["include"]), stream, language, terms, layout, _speaker_count(fields))


def _check_names(fields: Fields) -> None:
    for name in fields:
        if start := next(filter(name.startswith, _UNSUPPORTED), None):
            raise Refusal(_UNSUPPORTED[start], name.partition("[")[0][:40], code="unsupported_parameter")
        if name not in (*_CHOICES, *_OTHERS):
            _warn_of_unknown(name[:40])


@functools.lru_cache(64)
def _warn_of_unknown(name: str) -> None:
    """Apps add fields for other servers, and their users cannot take those out."""
    logger.warning("requests have the field %r, which is not part of the API and is not used", name)


def _check_temperature(fields: Fields) -> None:
    for value in fields.get("temperature", ()):
        with contextlib.suppress(ValueError):
            if 0 <= float(value) <= 1:
                continue
        raise Refusal(f"the temperature is {value[:40]!r}; give a number from 0 to 1", "temperature")


def _speaker_count(fields: Fields) -> int | None:
    for value in fields.get("speaker_count", ())[-1:]:
        if not re.fullmatch("[1-9][0-9]?|100", value.strip()):
            raise Refusal(f"speaker_count is {value[:40]!r}; give a whole number from 1 to 100", "speaker_count")
        return int(value)
    return None


def _chosen(fields: Fields, name: str) -> list[str]:
    values = [value.strip().lower() for value in fields.get(name, ())]
    for value in values:
        if value not in _CHOICES[name]:
            raise Refusal(f"{name} is {value[:40]!r}; give one of {', '.join(_CHOICES[name])}", name)
    return values


def _language(fields: Fields, model: Model) -> str | None:
    """Of several possible languages, the model hears which is spoken."""
    name, codes = "language" if "language" in fields else "languages", set()
    with _blamed(name):
        for value in {value.strip().lower()[:40] for value in fields.get(name, ())} - {"auto"}:
            model.decoder.speaking(code := parse_language(value))
            codes.add(code)
    return codes.pop() if len(codes) == 1 else None


def _terms(fields: Fields, language: str, model: Model, limits: Limits) -> list[Term]:
    """A term of `terms` that cannot be used is an error. One of `keywords` or `prompt` is a hint, and is left out."""
    with _blamed("terms"):
        items = [item for value in fields.get("terms", ()) for item in _listed(value)]
        terms = terms_from_json(items, "terms", strict=True)
        _check_size(terms, "terms", limits)
        if problems := find_problems(terms, model.tokenizer):
            raise InputError(problems[0].message)
    if len(prompt := "\n".join(fields.get("prompt", ()))) > limits.characters:
        raise too_large(f"the prompt passes the limit of {limits.characters:,} characters", "prompt", "--max-terms")
    if len(keywords := fields.get("keywords", ())) > limits.terms:
        raise too_large(f"{len(keywords):,} keywords pass the limit of {limits.terms:,}", "keywords", "--max-terms")
    merged = {fold(term.written): term for term in terms}
    for name, hints in (
        ("keywords", typed_terms(keywords)),
        ("prompt", prompt_terms(prompt, language)),
    ):
        for hint in hints:
            merged.setdefault(fold(hint.written), hint)
        _check_size([*merged.values()], name, limits)
    if len(merged) == len(terms):
        return terms
    unusable = dict(find_problems([*merged.values()], model.tokenizer))
    return [term for place, term in enumerate(merged.values()) if place not in unusable]


def _listed(value: str) -> list:
    remedy = 'give a JSON list, such as ["Valjean", {"written": "kubectl"}]'
    try:
        items = json.loads(value.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"the terms are not valid JSON ({error}); {remedy}") from None
    if not isinstance(items, list):
        raise InputError(f"the terms are {value[:40]!r}; {remedy}")
    return items


def _check_size(terms: Sequence[Term], name: str, limits: Limits) -> None:
    forms = [form for term in terms for form in (term.written, *term.readings, *term.never)]
    if len(forms) > limits.terms:
        raise too_large(f"{len(forms):,} terms and readings pass the limit of {limits.terms:,}", name, "--max-terms")
    if sum(map(len, forms)) > limits.characters:
        raise too_large(f"the terms pass the limit of {limits.characters:,} characters", name, "--max-terms")


@contextlib.contextmanager
def _blamed(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise Refusal(str(error), name) from None

"""The terms of a prompt. Apps fill that field with a list, with prose, or with some of each."""

import collections
import contextlib
from collections.abc import Iterable, Iterator

import regex

from jaxbias.errors import VocabularyError
from jaxbias.server.notes import read_note
from jaxbias.vocabulary.documents import terms_in
from jaxbias.vocabulary.documents.lexicon import FUNCTION_WORD
from jaxbias.vocabulary.frequency import zipf
from jaxbias.vocabulary.language import detect_language, is_in_other_script
from jaxbias.vocabulary.lists import term_from_json
from jaxbias.vocabulary.lists.entries import tidy
from jaxbias.vocabulary.sentences import ends_sentence
from jaxbias.vocabulary.term import Term

_LONGEST_ITEM, _LONGEST_LONE_ITEM = 5, 3  # in words
_LIST_SHARE = 0.75  # A sentence is a list if this share of its items look like terms.

SEPARATOR = regex.compile(r"[;|\t\n；，、]|,(?!\d{3}\b)|(?<!\d),")  # of a list's items

_SENTENCE_GAP = regex.compile(r"\s+(?=\p{Lu})|(?<=[。！？])")  # where a sentence may end
_LEAD_IN = regex.compile(r"(?:^|\.\s)([^:：\n.]{1,200})(?::(?:\s|$)|：)", regex.MULTILINE)
_CONJUNCTION = regex.compile(r"(?:^|\s)(?:and|or|und|oder|et|ou|y|и)\s")
_FINAL_MARK = regex.compile(r"(?<!\.\p{L})[.。]{1,3}$")  # "S.W.I.F.T." keeps its own.
_QUOTED = regex.compile(r"^'(.+)'$")
_CODE_OR_ADDRESS = regex.compile(r"[\[\]{}<>=`]|\*\*|~~|^\*|://")
_SMALL_WORD = regex.compile(r"\b[\p{Ll}\p{Lo}]\w*")
_QUOTES = '"“”„«»`[] '


def prompt_terms(prompt: str, language: str) -> list[Term]:
    """The items of the prompt's lists as they were typed, and then the names and rare words of the rest.

    Each sentence is read in its own language. `language` is that of the speech, and serves where they do not tell.
    """
    listed, remarks, rest = read_note(prompt)
    usual, prose = _language_of("\n".join([*remarks, rest]), language), collections.defaultdict(list)
    for remark in remarks:
        prose[_language_of(remark, usual)].append(remark)
    for sentence in _sentences(rest):
        items, others = _items_and_prose(sentence, written_in := _language_of(sentence, usual))
        listed += items
        prose[written_in] += others
    found = (term for code, texts in prose.items() if texts for term in terms_in("\n\n".join(texts), code))
    return [*typed_terms(item for item in listed if not _CODE_OR_ADDRESS.search(item)), *found]


def typed_terms(items: Iterable[str]) -> Iterator[Term]:
    """Those of `items` that can be terms."""
    for item in items:
        with contextlib.suppress(VocabularyError):
            yield term_from_json(item)


def _language_of(text: str, expected: str) -> str:
    """A list of foreign names sounds foreign too, so another language must show in the script or the little words."""
    words = _SMALL_WORD.findall(text)
    if not words or (guess := detect_language(text)) is None or guess == expected:
        return expected
    theirs, ours = (sum(zipf(word, code) >= FUNCTION_WORD for word in words) for code in (guess, expected))
    return guess if theirs > ours or is_in_other_script(text, expected) else expected


def _items_and_prose(sentence: str, language: str) -> tuple[list[str], list[str]]:
    lead_ins, items = _LEAD_IN.findall(sentence), _items(_LEAD_IN.sub("\n", sentence))
    clauses = [item for item in items if not _looks_like_term(item, language)]
    is_lone = len(items) == 1 and not lead_ins
    is_remark = is_lone and (ends_sentence(sentence) or len(sentence.split()) > _LONGEST_LONE_ITEM)
    if is_remark or len(clauses) > (1 - _LIST_SHARE) * len(items):
        return [], [sentence]
    opening = items[:1] if items[:1] == clauses[:1] else []  # as in "We will talk about Zelvora, etcd, ..."
    listed = [item for item in items[len(opening) :] if len(item.split()) <= _LONGEST_ITEM]
    return listed, lead_ins + (items if is_lone else clauses)  # A lone item may be terms with spaces between them.


def _sentences(text: str) -> list[str]:
    parted = _SENTENCE_GAP.sub(lambda gap: "\n\n" if ends_sentence(text, gap.start()) else gap[0], text)
    return regex.split(r"\n\s*\n", parted)


def _items(text: str) -> list[str]:
    lines = [tidy(line) for line in text.splitlines()]
    items = SEPARATOR.split(_FINAL_MARK.sub("", "\n".join(lines).rstrip()))
    if len(items) > 1 and items[-1] not in lines:  # The last two of a sentence may be joined by a word.
        items[-1:] = _CONJUNCTION.split(items[-1], 1)
    return [_QUOTED.sub(r"\1", item.strip().strip(_QUOTES)) for item in items if any(map(str.isalnum, item))]


def _looks_like_term(item: str, language: str) -> bool:
    """Little words make a clause, unless they stand in a name such as "Bank of Kigali" or "Will Okafor"."""
    words = item.split()
    little = [zipf(word.strip(".!?"), language) >= FUNCTION_WORD and not word[1:].isupper() for word in words]
    is_name = words[0][0].isupper() and words[-1][0].isupper() and all(w[0].isupper() or len(w) <= 3 for w in words)
    is_phrase = little == [False, True, False]  # such as "point of sale"
    return len(words) <= _LONGEST_ITEM and (
        not any(little) or is_phrase or (is_name and (len(words) == 1 or not all(little)))
    )

"""Finds the names in a text. Where a capital says nothing, the rest of the text decides, and then the dictionary."""

import collections
import itertools
from collections.abc import Iterator, Sequence

import regex

from jaxbias.vocabulary.documents.lexicon import Lexicon
from jaxbias.vocabulary.documents.stop_words import (
    AMOUNTS,
    APPEALS,
    INSTITUTIONS,
    LEGAL_FORMS,
    NEVER_TERMS,
    OFFICES,
    PARTICLES,
)
from jaxbias.vocabulary.documents.words import DocumentWord
from jaxbias.vocabulary.frequency import ORDINARY

_GRAMMAR = 6.3  # on the Zipf scale: above "new" and "first", which start many names
_USUAL, _RARE, _OBSCURE = 5.2, 3.7, 3.0
_CAPITALISED = regex.compile(r"\p{Lu}[\p{Ll}\p{M}]*(?:[-']\p{L}[\p{Ll}\p{M}]*)*")
_PERIOD = regex.compile(r"(?:[QH][1-4]|[1-4][QH]|FY|CY)(?:[-']?(?:FY)?\d\d(?:\d\d)?)?", regex.IGNORECASE)
_QUANTITY = regex.compile(r"\d[\d.-]*(?:\p{Ll}[\p{Ll}\d.-]*|[KMB]|[KMGT](?:B|W|Wh|Hz)|[AP]M)?|[vx]?[\d.]+x?\d*")
_MODEL_NUMBER = regex.compile(r"(?!19\d\d|20\d\d)\d{1,4}(?:\.\d)?")
_SURE_MODEL = regex.compile(r"\w*\p{Ll}\p{Lu}\w* \S+|\p{Lu}+ \d+(?!00)\d\d")


class Usage:
    """How a text writes its words where it has the choice."""

    def __init__(self, words: Sequence[DocumentWord], lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self._spellings = collections.defaultdict[str, collections.Counter[str]](collections.Counter)
        self._pairs = collections.Counter[tuple[str, str]]()
        self._before = collections.defaultdict[str, collections.Counter[str]](collections.Counter)
        for word, following in itertools.pairwise([*words, None]):
            if word and following and not following.text.islower():
                self._before[following.text.lower()][word.text.lower() if following.joined else ""] += 1
            if word and self.is_chosen(word):
                self._spellings[word.text.lower()][word.text] += 1
                if following and following.joined and not word.text.islower() and not following.text.islower():
                    self._pairs[word.text.lower(), following.text.lower()] += 1

    def is_chosen(self, word: DocumentWord) -> bool:
        """Whether its case is the writer's choice, and not the rule for a sentence, a heading or a German noun."""
        if word.text.isupper() and len(word.text) > 1:
            return not (word.in_title and (len(word.text) > 5 or self.lexicon.is_common(word.text)))
        if not _is_capitalised(word.text):
            return True
        return not (word.opens or word.in_title or self.lexicon.is_capital_noun(word.text))

    def usual(self, word: str) -> str | None:
        """Its most frequent spelling where there was a choice."""
        spellings = self._spellings.get(word.lower())
        return max(spellings, key=lambda spelling: (spellings[spelling], spelling)) if spellings else None

    def together(self, first: str, second: str) -> int:
        """How often `first` has a capital by choice, and `second` follows it and is not in lower case."""
        return self._pairs[first.lower(), second.lower()]

    def only_after(self, first: str, second: str) -> int:
        """How often `second` has a capital, if that is always straight after `first`. Otherwise 0."""
        before = self._before[second.lower()]
        return before[first.lower()] if len(before) == 1 else 0


def mentions(words: Sequence[DocumentWord], usage: Usage) -> Iterator[list[str]]:
    """Each name as its words, and each other word alone in the case that it would have inside a sentence."""
    named = _named(words, usage)
    at = 0
    while at < len(words):
        if named[at]:
            end = at + 1
            while step := _continuation(words, named, at, end, usage):
                end += step
            name = [_spelling(word, usage) for word in words[at:end]]
            if end < len(words) and words[end].joined and _is_among(words[end].text, OFFICES):
                while name and usage.lexicon.is_common(name[-1]):  # "Zulip Senior Product Manager" leaves "Zulip"
                    name.pop()
            if len(name) > 2:  # a speaker may say a name twice, but "Duran Duran" is one
                name = [word for word, _ in itertools.groupby(name)]
            if name:
                yield name
            at = end
        else:
            text = words[at].text
            if _may_be_term(text):
                yield [text if usage.lexicon.is_capital_noun(text) and _is_capitalised(text) else text.lower()]
            at += 1


def _named(words: Sequence[DocumentWord], usage: Usage) -> list[bool]:
    """Which words are names or parts of names."""
    lexicon = usage.lexicon
    able: list[bool] = []
    for word in words:
        able.append(_may_be_name(word, usage, follows_name=word.joined and able[-1]))
    alone = [can and _is_name_alone(word, usage) for can, word in zip(able, words, strict=True)]
    named = list(alone)
    for at, (first, second) in enumerate(itertools.pairwise(words)):
        if not (able[at] and able[at + 1] and second.joined):
            continue
        stands_alone = not (first.joined and able[at - 1]) and not (any(able[at + 2 : at + 3]) and words[at + 2].joined)
        if usage.together(first.text, second.text) or (
            stands_alone and _is_full_name(first.text, second.text, alone[at], alone[at + 1], usage)
        ):
            named[at] = named[at + 1] = True
        elif named[at] and _is_among(second.text, INSTITUTIONS):
            named[at + 1] = True
        elif alone[at + 1] and not lexicon.is_function_word(first.text):
            # "Mark Hansen" and "Capital One" start with their first word, and "Ask Kaitlyn" does not.
            needs_it = usage.is_chosen(second) and lexicon.is_common(second.text) and not lexicon.is_name(second.text)
            named[at] |= lexicon.is_name(first.text) or (needs_it and not lexicon.is_capital_noun(first.text))
        elif alone[at] and not lexicon.is_function_word(second.text):
            named[at + 1] |= lexicon.is_name(second.text)
        elif all(lexicon.is_name(word.text) and not lexicon.is_function_word(word.text) for word in (first, second)):
            named[at] = named[at + 1] = True
    for at in _before_legal_forms(words, able, lexicon):
        named[at] = True
    return named


def _is_full_name(first: str, second: str, first_is_name: bool, second_is_name: bool, usage: Usage) -> bool:
    """Whether a name and an ordinary word are one name, although a cell or a sentence's start explains the capital.

    The second must never come without the first. "Credit Suisse" and "Deane Dray" pass, but not "Zulip Migration".
    """
    lexicon, count = usage.lexicon, usage.only_after(first, second)
    if not (count and _is_capitalised(first) and _is_capitalised(second)) or lexicon.capitalises_nouns:
        return False
    if second_is_name and not first_is_name:
        is_noun = lexicon.is_base_form(first) and first.lower() not in APPEALS and lexicon.zipf(first) < _USUAL
        return is_noun and lexicon.zipf(second) < _RARE
    may_be_surname = lexicon.zipf(second) < (ORDINARY if lexicon.is_name(first) or count > 2 else _OBSCURE)
    return first_is_name and may_be_surname and not usage.usual(second) and lexicon.is_base_form(second)


def _before_legal_forms(words: Sequence[DocumentWord], able: list[bool], lexicon: Lexicon) -> Iterator[int]:
    """The places of up to three words before "Inc." or "GmbH", which name a company however ordinary they are."""
    for end, word in enumerate(words):
        if _is_among(word.text, LEGAL_FORMS):
            for at in reversed(range(max(end - 3, 0), end)):
                if not (able[at] and words[at + 1].joined) or lexicon.is_function_word(words[at].text):
                    break
                yield at


def _is_name_alone(word: DocumentWord, usage: Usage) -> bool:
    if usage.is_chosen(word):
        return True
    if usual := usage.usual(word.text):
        return not usual.islower() and not usage.lexicon.is_function_word(word.text)
    return not usage.lexicon.is_common(word.text)


def _continuation(words: Sequence[DocumentWord], named: list[bool], start: int, end: int, usage: Usage) -> int:
    """How many more words belong to the name `words[start:end]`, up to and with the next capitalised one."""
    lexicon, last = usage.lexicon, words[end - 1].text
    ahead = list(itertools.takewhile(lambda word: word.joined, words[end : end + 3]))
    may_end_sentence = last.count(".") > 1 and lexicon.zipf(last) >= ORDINARY  # as "U.S." often does
    if not ahead or last[0].isdigit() or may_end_sentence:
        return 0
    if named[end]:
        return 1
    if _MODEL_NUMBER.fullmatch(ahead[0].text) and not any(
        word.text.lower() in AMOUNTS for word in words[end - 1 : end + 2]
    ):
        # "iPhone 17" and "RTX 5090" are models. "Falcon 9" may be chance, unless it comes again.
        is_model = _SURE_MODEL.fullmatch(f"{last} {ahead[0].text}")
        return int(bool(is_model) or usage.together(last, ahead[0].text) > 1)
    length = next((index for index in range(len(ahead)) if named[end + index]), 0)
    links = [word.text.lower() for word in ahead[:length]]
    # A name that is no more than "Bank" goes on with "of America". "Kaitlyn of Zulip" is two names.
    is_ordinary = all(lexicon.is_common(word.text) for word in words[start:end])
    is_person = end - start > 1 and (lexicon.is_name(last) or lexicon.zipf(last) < _OBSCURE)
    unfinished = _is_among(last, INSTITUTIONS) or (is_ordinary and not is_person)
    if links == ["&"]:
        return 2
    if links == ["and"] and not any(word.text == "&" for word in ahead):  # an "&" binds closer, and "and" then lists
        plain = [word for word in (last, ahead[1].text) if _is_capitalised(word) and lexicon.is_common(word)]
        return 2 if end - start == 1 and len(plain) == 2 and not any(map(lexicon.is_name, plain)) else 0
    if links and PARTICLES.issuperset(links) and (unfinished or not any(map(lexicon.is_function_word, links))):
        return length + 1
    return 0


def _spelling(word: DocumentWord, usage: Usage) -> str:
    """A name in a heading is spelled as the sentences spell it."""
    usual = None if usage.is_chosen(word) else usage.usual(word.text)
    if usual and not usual.islower():
        return usual
    lexicon = usage.lexicon
    shouted = word.text.isupper() and not usage.is_chosen(word)
    return word.text.title() if shouted and (lexicon.is_name(word.text) or lexicon.is_common(word.text)) else word.text


def _is_among(word: str, stop_words: frozenset[str]) -> bool:
    return word[0].isupper() and word.lower() in stop_words


def _may_be_name(word: DocumentWord, usage: Usage, *, follows_name: bool) -> bool:
    """A name may end with "One", but not start with "The" or "If". Of such words only "Will" is somebody."""
    if word.text.lower() == word.text or not _may_be_term(word.text):
        return False
    is_grammar = _is_capitalised(word.text) and usage.lexicon.zipf(word.text) >= _GRAMMAR and word.text != "Will"
    return not is_grammar or follows_name


def _may_be_term(word: str) -> bool:
    return word.lower().rstrip(".") not in NEVER_TERMS and not _PERIOD.fullmatch(word) and not _QUANTITY.fullmatch(word)


def _is_capitalised(word: str) -> bool:
    """Whether it has just the capitals that a heading would give it."""
    return bool(_CAPITALISED.fullmatch(word))

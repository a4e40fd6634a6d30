"""Keeps the mentions that a model may get wrong, and ranks them by how rare they are and how often they come."""

import collections
import math
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from jaxbias.vocabulary import japanese
from jaxbias.vocabulary.documents.lexicon import Lexicon
from jaxbias.vocabulary.documents.lines import text_paragraphs
from jaxbias.vocabulary.documents.mentions import Usage, mentions
from jaxbias.vocabulary.documents.nouns import nouns_in
from jaxbias.vocabulary.documents.words import words_of
from jaxbias.vocabulary.folding import fold
from jaxbias.vocabulary.frequency import ORDINARY, is_ordinary
from jaxbias.vocabulary.language import parse_language
from jaxbias.vocabulary.term import MAX_FORM_LENGTH, Term

Kind = Literal["name", "acronym", "code", "word"]

_LONGEST_COMPOUND = 20  # in kanji and kana
_FULL_NAME = 1.6  # the least need of a person's name, however plain, as its spelling matters to its bearer
_LONGEST_NAME = 7  # in words; a longer run of capitals is the title of something
# On the Zipf scale: words that a model seldom writes unprompted, words that it may misspell, and words that it knows.
_OBSCURE, _RARE, _FAMILIAR = 2.5, 3.5, 4.0


class RankedTerm(NamedTuple):
    written: str
    mentions: int
    kind: Kind

    @property
    def readings(self) -> list[str]:
        """Models cannot write the signs of "C++" and "C#", so those need to be spelled out."""
        spoken = self.written.replace("+", " plus").replace("#", " sharp")
        return [spoken] if spoken != self.written else []


def terms_in(text: str, language: str = "en") -> list[Term]:
    """The names, acronyms, codes and rare words of some prose, best first. One sentence is enough."""
    language = parse_language(language)
    return [Term(term.written, term.readings) for term in rank_terms(text_paragraphs(text, language), language)]


def rank_terms(paragraphs: Iterable[str], language: str = "en") -> list[RankedTerm]:
    """All the terms of a text, best first. The order of the paragraphs makes no difference."""
    lexicon, paragraphs = Lexicon(language), list(paragraphs)
    words = [word for paragraph in paragraphs for word in words_of(paragraph, lexicon)]
    whole = collections.Counter(" ".join(mention) for mention in mentions(words, Usage(words, lexicon)))

    # People say "Moreau" where a document has only "Kaitlyn Moreau", so the rare words of a name are terms too.
    spellings = collections.defaultdict[str, collections.Counter[str]](collections.Counter)
    alone = collections.Counter[str]()
    for written, count in whole.items():
        spellings[fold(written)][written] += count
        alone[fold(written)] += count
        for part in written.split() if " " in written else ():
            if not part.islower() and not lexicon.is_common(part) and lexicon.zipf(part) < _FAMILIAR:
                spellings[fold(part)][part] += count

    scored = []
    for key, counts in spellings.items():
        written = max(counts, key=lambda spelling: (counts[spelling], spelling))
        term = RankedTerm(written, counts.total(), _kind(written, lexicon))
        if need := _need(term, lexicon):
            scored.append((-(need**2) * (1 + math.log(alone[key]) if alone[key] else 0.4), key, term))
    if japanese.is_read(language):
        scored += _scored_nouns(paragraphs, lexicon)
    return [term for _, _, term in sorted(scored)]


def _scored_nouns(paragraphs: list[str], lexicon: Lexicon) -> Iterator[tuple[float, str, RankedTerm]]:
    """The terms in kanji and kana. As with common words, a compound of familiar ones must come again to count."""
    nouns = [noun for paragraph in paragraphs for noun in nouns_in(paragraph)]
    names = {noun.text for noun in nouns if noun.is_name}
    for written, count in collections.Counter(noun.text for noun in nouns).items():
        term = RankedTerm(written, count, "name" if written in names else "word")
        rarest = min(lexicon.zipf(word.text) for word in japanese.words_in(written))
        if not 1 < len(written) <= _LONGEST_COMPOUND or lexicon.zipf(written) >= (
            ORDINARY if written in names else _RARE
        ):
            continue
        if written in names or rarest < _RARE or count > 1:
            need = (
                _rarity(lexicon.zipf(written))
                if written in names
                else max(_rarity(rarest) / 2, _need_of_common_words(term))
            )
            yield -(need**2) * (1 + math.log(count)), written, term


def _kind(written: str, lexicon: Lexicon) -> Kind:
    if any(map(str.isdigit, written)):
        return "code"
    if " " in written:
        return "name"
    if written.removesuffix("s").isupper() and len(written.removesuffix("s")) > 1:
        return "acronym"
    return "word" if written.lower() == written or lexicon.is_capital_noun(written) else "name"


def _need(term: RankedTerm, lexicon: Lexicon) -> float:
    """How much a model needs to be told the term, from 3 for an unknown name down to 0 for one that stays out."""
    words = term.written.split()
    if len(words) > _LONGEST_NAME or len(term.written) > MAX_FORM_LENGTH or not any(map(str.isalpha, term.written)):
        return 0
    if is_ordinary(term.written.rstrip("."), lexicon.language):
        return 0
    if len(words) > 1:
        return _need_of_phrase(term, lexicon)
    return _need_of_word(term, lexicon) if term.kind == "word" else _need_of_name(term, lexicon)


def _need_of_phrase(term: RankedTerm, lexicon: Lexicon) -> float:
    own = [lexicon.zipf(word) for word in term.written.split() if word[0].isalpha() and not lexicon.is_common(word)]
    if lexicon.capitalises_nouns and term.mentions == 1 and min(own, default=ORDINARY) >= ORDINARY:
        return 0  # two nouns may have met by chance
    need = 0.5 + _rarity(min(own)) if own else _need_of_common_words(term)
    words = term.written.split()
    may_be_person = len(words) == 2 and all(map(str.istitle, words)) and lexicon.is_name(words[0])
    return max(need, _FULL_NAME * may_be_person)


def _need_of_common_words(term: RankedTerm) -> float:
    """Only coming again and again tells "Capital One" from "Annual Report"."""
    return min(0.3 + 0.2 * term.mentions, 1.5)


def _need_of_name(term: RankedTerm, lexicon: Lexicon) -> float:
    word, frequency = term.written, lexicon.zipf(term.written)
    if len(word) == 3 and word[1] == "&":  # the word lists lack "Q&A" and "R&D", which are not rare
        frequency = _FAMILIAR
    if len(word) < 2 or (len(word) == 2 and frequency >= _RARE):
        return 0
    if term.kind == "name" and word.istitle() and lexicon.is_common(word):  # listing it takes the word's lower case
        return _need_of_common_words(term) if frequency < (_FAMILIAR if term.mentions > 1 else _RARE) else 0
    if lexicon.capitalises_nouns and frequency >= _RARE and lexicon.is_name(word):  # it may be a noun after all
        return 0
    is_lesser = len(word) <= 3 or word.islower() or lexicon.is_name(word)  # it misfires, is seldom said, or is known
    return _rarity(frequency) * (0.7 if is_lesser else 1)


def _need_of_word(term: RankedTerm, lexicon: Lexicon) -> float:
    word, frequency = term.written, lexicon.zipf(term.written)
    if len(word) < 4 or "'" in word:
        return 0
    if lexicon.is_common(word):
        return _rarity(frequency) / 5 if frequency < _OBSCURE - (term.mentions == 1) / 2 else 0
    if frequency >= 3 or (term.mentions < 3 and lexicon.is_misspelt(word)):
        return 0
    return _rarity(frequency) / 2


def _rarity(frequency: float) -> float:
    return min(max(ORDINARY - frequency, 0.1), 3)

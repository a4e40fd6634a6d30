"""The nouns of Japanese, where a part of speech must tell what capitals tell in other scripts."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from jaxbias.vocabulary.japanese import RUN, Morpheme, words_in

_NO_CONTENT = {"数詞", "副詞可能", "助動詞語幹"}  # numbers, and nouns of grammar such as "today" and "when"


class Noun(NamedTuple):
    text: str
    is_name: bool


def nouns_in(paragraph: str) -> Iterator[Noun]:
    """Each compound whole, and the names and loanwords within it alone, as people say those too."""
    for run in RUN.findall(paragraph):
        for are_nouns, group in itertools.groupby(words_in(run), _is_noun):
            if are_nouns:
                yield from _compound(list(group))


def _compound(words: list[Morpheme]) -> Iterator[Noun]:
    while words and words[-1].tags[0] == "接頭辞":  # a prefix of what follows
        words.pop()
    people = [place for place, word in enumerate(words) if word.tags[2] == "人名"]
    if people and (len(people) > 1 or all(word.tags[0] == "接尾辞" for word in words[people[-1] + 1 :])):
        words = words[people[0] : people[-1] + 1]  # without an office, or a suffix such as "Mr"
    if words := list(itertools.dropwhile(lambda word: word.tags[0] == "接尾辞", words)):
        yield Noun("".join(word.text for word in words), any(map(_is_name, words)))
    yield from (Noun(word.text, True) for word in words if len(words) > 1 and _is_name(word))


def _is_noun(word: Morpheme) -> bool:
    is_in_hiragana = all("ぁ" <= char <= "ゖ" for char in word.text)  # as grammar and polite affixes are
    return (
        word.tags[0] in ("名詞", "接頭辞", "接尾辞")
        and _NO_CONTENT.isdisjoint(word.tags)
        and (_is_name(word) or not is_in_hiragana)
    )


def _is_name(word: Morpheme) -> bool:
    return word.tags[1] == "固有名詞" or not word.is_known

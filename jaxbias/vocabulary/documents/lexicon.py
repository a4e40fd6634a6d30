"""What a language's word lists say about a word, apart from any document."""

import string
from collections.abc import Iterator

from jaxbias.vocabulary.frequency import dictionary, word_frequencies, zipf

FUNCTION_WORD = 5.7  # from this Zipf frequency on, words hold sentences together: with, will, our

_NOUN_ENDINGS = "e", "en", "n", "er", "es", "nen"
_NOUN_SUFFIXES = "ung", "heit", "keit", "schaft", "tum", "ität", "ismus", "ing", "chef", "ware", "zentrum"
_SHORTEST_PART = 4  # of a compound noun
_WELL_SPELLED = 3.0  # a slip of the finger is one letter away from a word of at least this Zipf frequency


class Lexicon:
    """The frequencies of a language's words, and its dictionary, which has names with their capitals."""

    def __init__(self, language: str) -> None:
        self.language = language
        self._frequencies = word_frequencies(language)
        self._lemmas = dictionary(language)
        self.capitalises_nouns = language in ("de", "lb")

    def zipf(self, word: str) -> float:
        """Of the word or of the word that it is a form of, whichever is more frequent."""
        lemma = self._lemmas.get(word) or self._lemmas.get(word.lower(), word)
        return max(zipf(word.rstrip("."), self.language), zipf(lemma, self.language))

    def is_common(self, word: str) -> bool:
        """Whether it has a meaning that is not a name, as "backlog" and "mark" have."""
        lower = word.lower()
        if not self._lemmas:
            return zipf(word, self.language) >= 4
        if "-" in word:
            return all(map(self.is_common, word.split("-")))
        return self._lemmas.get(lower, "").islower() or self.is_capital_noun(word) or self.is_function_word(word)

    def is_base_form(self, word: str) -> bool:
        """Whether it has no ending, as "adjusted", "results" and "actually" have."""
        lower = word.lower()
        return self._lemmas.get(lower, lower) == lower and not lower.endswith(("ly", "ing", "ed"))

    def is_function_word(self, word: str) -> bool:
        return zipf(word, self.language) >= FUNCTION_WORD and not self._is_only_capitalised(word)

    def is_name(self, word: str) -> bool:
        """Whether the dictionary has it as a name, as it has "Europe" and "Mark"."""
        return word.capitalize() in self._lemmas and not self.is_capital_noun(word)

    def is_capital_noun(self, word: str) -> bool:
        """Whether it is a noun that the language gives a capital. Nouns take endings that names do not."""
        if not self.capitalises_nouns:
            return False
        word = word.rpartition("-")[2]
        if word.capitalize() in self._lemmas:
            return self._is_declined(word.capitalize()) or word.endswith(_NOUN_SUFFIXES)
        splits = range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1)
        return any(self._is_declined(word[at:].capitalize()) and self._starts_compounds(word[:at]) for at in splits)

    def is_misspelt(self, word: str) -> bool:
        """Whether it is one slip away from a word that is at least ten times as frequent."""
        least = 10 ** (max(_WELL_SPELLED, zipf(word, self.language) + 1) - 9)
        return any(self._frequencies.get(other, 0) >= least for other in _one_slip_from(word.lower()))

    def _is_only_capitalised(self, word: str) -> bool:
        return word.capitalize() in self._lemmas and word.lower() not in self._lemmas

    def _is_declined(self, noun: str) -> bool:
        lemma = self._lemmas.get(noun)
        if lemma is None:
            return False
        forms = lemma[:-1] + "en", *(lemma + ending for ending in _NOUN_ENDINGS)
        return noun not in (lemma, lemma + "s") or any(self._lemmas.get(form) == lemma != form for form in forms)

    def _starts_compounds(self, start: str) -> bool:
        stems = start, start.removesuffix("s"), start + "en"
        return any(stem.capitalize() in self._lemmas or stem.lower() in self._lemmas for stem in stems)


def _one_slip_from(word: str) -> Iterator[str]:
    """A slip seldom hits the first letter."""
    letters = {*string.ascii_lowercase, *word, ""}
    for at in range(1, len(word) + 1):
        head, tail = word[:at], word[at:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in letters:
            yield head + letter + tail
            yield head + letter + tail[1:]

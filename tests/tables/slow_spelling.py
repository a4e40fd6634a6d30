"""The spelling rule worked out on strings, by trying every suffix. It shares no code with the tables."""

import functools
import re


class SlowSpelling:
    """Credit under a list of lower-case ASCII `terms` of weight 1."""

    def __init__(self, terms):
        self.worth = {term + ending: len(term) for term in terms for ending in ("'", "'s")}
        self.worth |= {term: len(term) for term in terms}
        self.advance = {}
        for form, worth in self.worth.items():
            for size in range(1, len(form) + 1):
                self.advance[form[:size]] = max(self.advance.get(form[:size], 0), min(size, worth))
        self.open = functools.cache(self._open)

    def credit(self, text, *, ended=False):
        """All that `text` has been given: kept for whole terms, and advanced for a match that may go on."""
        text = re.sub(" +", " ", text.lower().replace("-", " "))
        kept = sum(
            self._completion(text[:place]) for place, char in enumerate(text) if not char.isalpha() and char != "'"
        )
        return kept + (self._completion(text) if ended else self._potential(text))

    def _open(self, text):
        """The ends of `text` that start at a word edge and begin some term, longest first."""
        starts = (word.start() for word in re.finditer(r"[a-z][a-z']*", text))
        return [text[start:] for start in starts if text[start:] in self.advance]

    def _banked(self, match):
        return sum(self._completion(match[:place]) for place, char in enumerate(match) if char == " ")

    def _completion(self, text):
        whole = next((match for match in self.open(text) if match in self.worth), None)
        return max(self.worth[whole] - self._banked(whole), 0) if whole else 0

    def _potential(self, text):
        return max([0, *(self.advance[match] - self._banked(match) for match in self.open(text))])

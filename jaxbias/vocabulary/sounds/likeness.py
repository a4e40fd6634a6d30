"""How alike some words that a model wrote and a term sound."""

from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from jaxbias.vocabulary.folding import fold
from jaxbias.vocabulary.sounds.phonemes import clear_differences, similarity
from jaxbias.vocabulary.sounds.pronouncing import pronounce, sounds_of_all


class Likeness(NamedTuple):
    sound: float  # from 0 to 1
    weakest: float  # the same, for the word of the term that fares worst
    consonants_apart: int = 0
    vowels_apart: int = 0

    @property
    def is_homophone(self) -> bool:
        return not (self.consonants_apart or self.vowels_apart)


SAME = Likeness(1.0, 1.0)


def likenesses(texts: Sequence[str], forms: Sequence[str], language: str) -> list[Likeness]:
    """Of each text with the nearest way to say its form. In a script that has no sounds, letters stand in for them."""
    words = list({word for text in (*texts, *forms) for word in text.split()})
    said, found = dict(zip(words, pronounce(words, language), strict=True)), []
    for text, form, ways in zip(texts, forms, sounds_of_all(forms, language), strict=True):
        if (sound := "".join(map(said.__getitem__, text.split()))) and ways:
            alike, way = max((similarity(sound, way), way) for way in ways)
            weakest = _weakest([said[word] for word in form.split()], sound) if " " in form and alike < 1 else alike
            found.append(Likeness(alike, weakest, *clear_differences(sound, way)))
        else:
            letters = fold(text.replace(" ", "")), fold(form)
            alike = Levenshtein.normalized_similarity(*letters)
            found.append(Likeness(alike, alike, Levenshtein.distance(*letters)))
    return found


def _weakest(words: list[str], sound: str) -> float:
    """The least similarity of one of a phrase's `words` with the part of `sound` that lines up with it."""
    whole, scores, done, taken = "".join(words), [], 0, 0
    blocks = Levenshtein.opcodes(whole, sound)
    for word in filter(None, words):
        done += len(word)
        block = next(block for block in blocks if block.src_end >= done)
        reached = len(sound) if done == len(whole) else min(block.dest_start + done - block.src_start, block.dest_end)
        scores.append(similarity(word, sound[taken:reached]) if reached > taken else 0.0)
        taken = reached
    return min(scores, default=0.0)

"""How words and terms sound, and which terms sound like a stretch of speech. NumPy only."""

from jaxbias.vocabulary.sounds.dictionary import neighbours
from jaxbias.vocabulary.sounds.index import SoundIndex
from jaxbias.vocabulary.sounds.likeness import likenesses
from jaxbias.vocabulary.sounds.phonemes import similarity
from jaxbias.vocabulary.sounds.pronouncing import pronounce, respellings, sounds_of, sounds_of_all

__all__ = [
    "SoundIndex",
    "likenesses",
    "neighbours",
    "pronounce",
    "respellings",
    "similarity",
    "sounds_of",
    "sounds_of_all",
]

"""Restores punctuation and capitals for speech models that write neither."""

from jaxbias.punctuation.bare import split_texts
from jaxbias.punctuation.punctuator import Punctuator, load_punctuator

__all__ = ["Punctuator", "load_punctuator", "split_texts"]

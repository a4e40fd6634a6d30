"""Restores punctuation and capitals for speech models that write neither."""

from jaxbias.transcript.punctuation.punctuator import Punctuator, is_punctuated, load_punctuator

__all__ = ["Punctuator", "is_punctuated", "load_punctuator"]

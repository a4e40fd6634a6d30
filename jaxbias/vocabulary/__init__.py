"""Terms, their spellings, list files and the text matcher. Text only."""

from jaxbias.vocabulary.lists import load_vocabulary
from jaxbias.vocabulary.term import Term

__all__ = ["Term", "load_vocabulary"]

"""Compiles a list of terms into arrays. NumPy only, until a search asks for them."""

from jaxbias.tables.compiling import RULES, compile_vocabulary, find_problems
from jaxbias.tables.token_rules import Progressive
from jaxbias.tables.vocab_tables import VocabTables

__all__ = ["RULES", "Progressive", "VocabTables", "compile_vocabulary", "find_problems"]

"""Lists of terms, as people have them: text, spreadsheets, JSON and the files of other speech tools."""

from jaxbias.vocabulary.lists.entries import term_from_json
from jaxbias.vocabulary.lists.loading import FORMATS, Listing, Problem, load_vocabulary, read_lists

__all__ = ["FORMATS", "Listing", "Problem", "load_vocabulary", "read_lists", "term_from_json"]

"""Lists of terms, as people have them: text, spreadsheets, JSON and the files of other speech tools."""

from jaxbias.vocabulary.lists.entries import term_from_json, terms_from_json
from jaxbias.vocabulary.lists.headings import FIELDS
from jaxbias.vocabulary.lists.listing import Finding, Listing
from jaxbias.vocabulary.lists.loading import FORMATS, load_vocabulary, read_lists
from jaxbias.vocabulary.lists.selection import Where

__all__ = [
    "FIELDS",
    "FORMATS",
    "Finding",
    "Listing",
    "Where",
    "load_vocabulary",
    "read_lists",
    "term_from_json",
    "terms_from_json",
]

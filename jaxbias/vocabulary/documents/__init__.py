"""Terms from documents: files become paragraphs, paragraphs words, words mentions, and mentions a ranked list."""

from jaxbias.vocabulary.documents.ranking import RankedTerm, rank_terms, terms_in
from jaxbias.vocabulary.documents.reading import is_document, read_document

__all__ = ["RankedTerm", "is_document", "rank_terms", "read_document", "terms_in"]

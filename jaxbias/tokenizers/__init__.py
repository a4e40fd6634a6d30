"""One small interface, `Tokenizer`, and one reader for each container."""

from jaxbias.tokenizers.loading import load_tokenizer
from jaxbias.tokenizers.tokenizer import Tokenizer

__all__ = ["Tokenizer", "load_tokenizer"]

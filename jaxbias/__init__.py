"""Custom vocabulary for speech recognition, in JAX. Names load on first use, so text-only work never starts JAX."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jaxbias.audio import load_audio
    from jaxbias.engine.batch import decode_batch
    from jaxbias.engine.searching import decode_tokens
    from jaxbias.engine.stream import Stream
    from jaxbias.errors import InputError
    from jaxbias.jobs.transcribing import transcribe
    from jaxbias.models import load_model
    from jaxbias.punctuation.punctuator import Punctuator, load_punctuator
    from jaxbias.search import EncoderOutput, Transducer
    from jaxbias.tables import Progressive, VocabTables, compile_vocabulary
    from jaxbias.tokenizers import Tokenizer, load_tokenizer
    from jaxbias.transcript import Edit, Transcript, Word
    from jaxbias.vocabulary import Term, load_vocabulary

__all__ = [
    "Edit",
    "EncoderOutput",
    "InputError",
    "Progressive",
    "Punctuator",
    "Stream",
    "Term",
    "Tokenizer",
    "Transcript",
    "Transducer",
    "VocabTables",
    "Word",
    "compile_vocabulary",
    "decode_batch",
    "decode_tokens",
    "load_audio",
    "load_model",
    "load_punctuator",
    "load_tokenizer",
    "load_vocabulary",
    "transcribe",
]

_HOMES = {
    "audio": ("load_audio",),
    "engine.stream": ("Stream",),
    "jobs.transcribing": ("transcribe",),
    "engine.batch": ("decode_batch",),
    "engine.searching": ("decode_tokens",),
    "errors": ("InputError",),
    "models": ("load_model",),
    "search": ("EncoderOutput", "Transducer"),
    "tables": ("Progressive", "VocabTables", "compile_vocabulary"),
    "tokenizers": ("Tokenizer", "load_tokenizer"),
    "transcript": ("Edit", "Transcript", "Word"),
    "punctuation.punctuator": ("Punctuator", "load_punctuator"),
    "vocabulary": ("Term", "load_vocabulary"),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"jaxbias.{home}"), name)
    raise AttributeError(f"module 'jaxbias' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

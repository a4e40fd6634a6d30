"""The tables file: a NumPy .npz with no pickle, holding the arrays of `Packed` and a JSON header."""

import dataclasses
import io
import json
import os
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxbias.errors import TablesError
from jaxbias.io import storage
from jaxbias.tables.packed import Packed
from jaxbias.tables.strength import RULES
from jaxbias.tables.token_rules import Progressive, TokenSequence
from jaxbias.tokenizers import Tokenizer
from jaxbias.vocabulary.frequency import word_frequencies
from jaxbias.vocabulary.term import Term

FORMAT, VERSION = "jaxbias-tables", 2  # version 1 lacks the progressive rule's options and the terms' `never`
MAX_BYTES = 1 << 30  # unpacked; the largest list allowed needs far less


class Contents(NamedTuple):
    terms: tuple[Term, ...]
    tokenizer: Tokenizer
    rule: str
    language: str
    packed: Packed
    sequences: tuple[TokenSequence, ...]
    progressive: Progressive | None


def identify(contents: Contents) -> str:
    """What a fingerprint is made of. Jobs store those, so it stays the header of version 1."""
    header = _header(contents) | {"version": 1}
    del header["progressive"]
    return json.dumps(header)


def _header(contents: Contents) -> dict[str, Any]:
    tokenizer = contents.tokenizer
    return {
        "format": FORMAT,
        "version": VERSION,
        "rule": contents.rule,
        "language": contents.language,
        "terms": [[t.written, t.readings, t.weight, *[t.never] * bool(t.never)] for t in contents.terms],
        "sequences": contents.sequences,
        "pieces": tokenizer.pieces,
        "texts": [text.hex() for text in tokenizer.texts],
        "blank_id": tokenizer.blank_id,
        "tokenizer_fingerprint": tokenizer.fingerprint,
        "progressive": contents.progressive and dataclasses.asdict(contents.progressive),
    }


def write(path: str | os.PathLike[str], contents: Contents) -> None:
    header = np.frombuffer(json.dumps(_header(contents)).encode(), np.uint8)
    try:
        np.savez_compressed(file := io.BytesIO(), header=header, **vars(contents.packed))
        storage.write(os.fspath(path), [file.getvalue()])
    except OSError as error:
        raise TablesError(str(error)) from error


def read(path: str | os.PathLike[str]) -> Contents:
    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise TablesError(f"cannot read {path} ({error.strerror}); check the path") from error
    try:
        with file:
            if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > MAX_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_BYTES:,} bytes")
            file.seek(0)
            with np.load(file, allow_pickle=False) as arrays:
                header = json.loads(arrays["header"].tobytes())
                if header["format"] != FORMAT or header["version"] not in (1, VERSION):
                    raise TablesError(
                        f"{path} has the format {header['format']!r}, version {header['version']!r}, and this jaxbias "
                        f"reads {FORMAT!r} up to version {VERSION}; upgrade jaxbias, or compile the list again"
                    )
                packed = Packed(*(arrays[field.name] for field in dataclasses.fields(Packed)))
        return _checked(header, packed)
    except TablesError:
        raise
    except Exception as error:  # zip, zlib, NumPy and JSON each fail in several ways, and all mean the same
        raise TablesError(f"{path} is damaged or is not a tables file ({error}); compile the list again") from error


def _checked(header: dict[str, Any], packed: Packed) -> Contents:
    """Raises ValueError unless every index is in range: under jit a bad one would be clamped without a word."""
    tokenizer = Tokenizer(tuple(header["pieces"]), tuple(map(bytes.fromhex, header["texts"])), header["blank_id"])
    width, states, entries = len(tokenizer), len(packed.choice), len(packed.tokens)
    expected = {  # dtype, shape, and the bound on the values of an index
        "potential": (np.float32, (states,), None),
        "completion": (np.float32, (states,), None),
        "closes": (np.bool_, (width,), None),
        "inert": (np.bool_, (width,), None),
        "shared_targets": (np.int32, (2, width), states),
        "shared_gains": (np.float32, (2, width), None),
        "choice": (np.int32, (states,), 2),
        "offsets": (np.int32, (states + 1,), entries + 1),
        "tokens": (np.int32, (entries,), width),
        "targets": (np.int32, (entries,), states),
        "gains": (np.float32, (entries,), None),
    }
    for name, (dtype, shape, bound) in expected.items():
        values = getattr(packed, name)
        if values.dtype != dtype or values.shape != shape:
            raise ValueError(f"{name} is {values.dtype}{list(values.shape)}, not {np.dtype(dtype)}{list(shape)}")
        if not (np.isfinite(values) if bound is None else (values >= 0) & (values < bound)).all():
            raise ValueError(f"{name} holds a value out of range")
    counts = np.diff(packed.offsets)
    if packed.offsets[0] or packed.offsets[-1] != entries or counts.min() < 0 or counts.max() > width:
        raise ValueError("offsets are out of order")
    if tokenizer.fingerprint != header["tokenizer_fingerprint"] or len(tokenizer.texts) != width:
        raise ValueError("its tokenizer does not match its fingerprint")
    if not all(isinstance(piece, str) for piece in tokenizer.pieces):
        raise ValueError("a piece of its tokenizer is not text")
    if tokenizer.blank_id is not None and not (isinstance(tokenizer.blank_id, int) and 0 <= tokenizer.blank_id < width):
        raise ValueError("its blank is no token")
    if header["rule"] not in RULES:
        raise ValueError(f"its rule is {header['rule']!r}")
    word_frequencies(header["language"])
    terms = tuple(Term(*fields) for fields in header["terms"])
    sequences = tuple(TokenSequence(tuple(tokens), float(weight)) for tokens, weight in header["sequences"])
    if not all(isinstance(token, int) and 0 <= token < width for tokens, _ in sequences for token in tokens):
        raise ValueError("a sequence holds an id that is no token")
    options = Progressive(**header["progressive"]) if header.get("progressive") else None
    return Contents(terms, tokenizer, header["rule"], header["language"], packed, sequences, options)

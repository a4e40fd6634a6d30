"""Lists of one term a line."""

import itertools

from jaxbias.errors import VocabularyError
from jaxbias.vocabulary.lists import pasted
from jaxbias.vocabulary.lists.entries import NUMBER, TOO_MANY, Entries, ListFile, lines
from jaxbias.vocabulary.term import MAX_TERMS

# Signs that a plain list is really in another format, and the share of its lines that must show them.
_OTHER_FORMATS = {
    "sherpa-onnx": (rf"\s:{NUMBER}$|^▁", 0.0),
    "deepgram": (rf"\b(keywords|keyterm)=|[^\d\s]:{NUMBER}$", 0.0),
    "nemo-ctc": (r"(?i)^([^_]+)_\1(_|$)", 0.0),
    "aws": (r"(?i)^(phrase|soundslike|ipa|displayas)([\t,](phrase|soundslike|ipa|displayas))+$", 0.0),
    "csv": (r'(?i)(^|[\t,;])"?written"?([\t,;]|$)(?<!^written)|^"?(term|word|phrase|name)s?"?[,;]', 0.0),
    "tsv": (r"\t", 0.0),
    "json": (r'^[\[{]\s*($|["{])', 0.0),
    "fluidaudio": (r"\w: \w", 0.3),
    "funasr": (rf".\s{NUMBER}$", 0.6),
}


def plain_lines(source: ListFile) -> Entries:
    """The lines of a plain list. Formats cannot be told apart safely, so a likeness to one is only a warning."""
    typed = dict(itertools.islice(lines(source), MAX_TERMS + 1))
    if len(typed) > MAX_TERMS:
        raise VocabularyError(TOO_MANY)
    entries = [entry for entry in zip(typed, pasted.without_markers([*typed.values()]), strict=True) if entry[1]]
    top = entries[: pasted.EXAMINED_LINES]
    likenesses = (
        pasted.one_term(alike, f"if the format is {name}, give --vocab-format")
        for name, (sign, share) in _OTHER_FORMATS.items()
        if (alike := pasted.showing(sign, share, top))
    )
    for warning in [*itertools.islice(likenesses, 1)] or pasted.doubts(top, lone=len(top) == 1):
        source.warn(warning)
    return iter(entries)

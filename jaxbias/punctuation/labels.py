"""What a classifier's labels mean. In every scheme, a label gives a word's case and the mark that follows it."""

import dataclasses
import enum
from collections.abc import Mapping, Sequence

from jaxbias.errors import ModelError
from jaxbias.vocabulary.sentences import ends_sentence

_MARKS = ".,?!:;…—-"  # what may trail a word without being part of it


def wants_capital_after(word: str) -> bool:
    """Not after an ellipsis. Case says nothing here, as a punctuator has just set it: "plan B." ends a sentence."""
    return ends_sentence(word.lower()) and not word.endswith("..")


class Case(enum.Enum):
    """The values are RUPunct's names."""

    UNCHANGED = "LOWER"
    CAPITAL = "UPPER"
    ALL_CAPITALS = "UPPER_TOTAL"


@dataclasses.dataclass(frozen=True)
class Label:
    case: Case
    mark: str

    def apply(self, word: str) -> str:
        match self.case:
            case Case.UNCHANGED:
                return word + self.mark
            case Case.CAPITAL:
                return recased(word, word.capitalize()) + self.mark
            case Case.ALL_CAPITALS:
                stem = word.removesuffix("'s")
                return recased(stem, stem.upper()) + word[len(stem) :] + self.mark


def recased(word: str, wanted: str) -> str:
    """`wanted`, unless the change of case would respell `word`, as ß to SS does."""
    return wanted if len(wanted) == len(word) and wanted.casefold() == word.casefold() else word


@dataclasses.dataclass(frozen=True)
class Scheme:
    """A family of models: its labels, and how its authors read them."""

    labels: Mapping[str, Label]
    reads_last_token: bool = False  # of a word; otherwise the first
    keeps_accents: bool = False  # whatever tokenizer.json says: й is not и

    def label(self, name: str) -> Label | None:
        """None for an unknown label. A known case with an unknown mark (UPPER_X) still gives its case."""
        if name in self.labels:
            return self.labels[name]
        return self.labels.get(name.rpartition("_")[0] + "_O")


_RUPUNCT_MARKS = {
    "O": "",
    "PERIOD": ".",
    "COMMA": ",",
    "QUESTION": "?",
    "VOSKL": "!",
    "DVOETOCHIE": ":",
    "PERIODCOMMA": ";",
    "DEFIS": "-",
    "MNOGOTOCHIE": "...",
    "QUESTIONVOSKL": "?!",
    "TIRE": "—",
}
RUPUNCT = Scheme(
    {
        # The authors' decoding sets a dash off with a space only after a capitalised word.
        f"{case.value}_{name}": Label(case, " —" if name == "TIRE" and case is not Case.UNCHANGED else mark)
        for case in Case
        for name, mark in _RUPUNCT_MARKS.items()
    },
    keeps_accents=True,
)

_FELFLARE_ORDER = ("OU", "OO", ".O", "!O", ",O", ".U", "!U", ",U", ":O", ";O", ":U", "'O", "-O", "?O", "?U")
FELFLARE = Scheme(
    {name: Label(Case.CAPITAL if name[1] == "U" else Case.UNCHANGED, name[0].strip("O")) for name in _FELFLARE_ORDER}
)

FULLSTOP = Scheme({name: Label(Case.UNCHANGED, name.strip("0")) for name in "0.,?-:"}, reads_last_token=True)


def recognise(names: Sequence[str]) -> tuple[Scheme, list[Label | None]]:
    """The scheme that knows most of a model's labels, and what each of them means in it."""
    if list(names) == [f"LABEL_{index}" for index in range(len(_FELFLARE_ORDER))]:
        names = _FELFLARE_ORDER  # that model's names are kept in its authors' code
    for scheme in (RUPUNCT, FELFLARE, FULLSTOP):
        if 2 * sum(name in scheme.labels for name in names) > len(names):
            return scheme, [scheme.label(name) for name in names]
    raise ModelError(
        f"the labels {', '.join(names[:6])}{', ...' * (len(names) > 6)} are not those of a punctuation model; "
        "use one with the labels of RUPunct (LOWER_COMMA), felflare (,O) or fullstop (0 . ,)"
    )


def read_labels(text: str) -> list[tuple[str, Label]]:
    """Takes punctuated text apart: each word, bare and in lower case, with the label that it had.

    Dashes and ellipses count as no mark, because transcripts use them for words that break off.
    """
    labelled = []
    for written in text.split():
        written = written.strip('"“”«»()[]')
        word = written.rstrip(_MARKS + '"”»)]')
        if not word:
            continue
        marks = written[len(word) :].replace("...", "")
        mark = next((mark for mark in reversed(marks) if mark in ".,?!:;"), "")
        letters = "".join(filter(str.isalpha, word))
        if len(letters) > 1 and letters[:2].isupper():
            case = Case.ALL_CAPITALS
        else:
            case = Case.CAPITAL if letters[:1].isupper() else Case.UNCHANGED
        labelled.append((word.lower(), Label(case, mark)))
    return labelled

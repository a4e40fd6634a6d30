"""Two real lists of names, all in capitals, against the transcripts of the calls that they were made for."""

import pytest

from jaxbias import Tokenizer, compile_vocabulary, load_vocabulary
from jaxbias.transcript import Draft, Mark, TimedText
from tests.paths import SHARED

EARNINGS = SHARED / "earnings"
BYTES = Tokenizer.from_pieces(f"<0x{byte:02X}>" for byte in range(128))


def recased(terms, text):
    """The edits that change the case of a letter."""
    heard = TimedText(text, (Mark(0.0, 0.0, 0.0),) * len(text))
    edits = Draft(heard, heard, [], compile_vocabulary(terms, BYTES), guard=False).finish().edits
    return [edit for edit in edits if capitals(edit.before) != capitals(edit.after)]


def capitals(text):
    return list(filter(str.isupper, text))


@pytest.mark.shared
@pytest.mark.parametrize("name", ["oracle_list.txt", "distractor_list.txt"])
def test_they_load_as_they_are_and_recase_no_word(name):
    path = EARNINGS / "bias_lists" / name
    calls = [call.read_text() for call in sorted((EARNINGS / "test").glob("*.txt"))]
    terms = load_vocabulary(path)
    assert (len(terms), len(calls)) == (len(path.read_text().splitlines()), 22)
    assert recased(terms, "\n".join(calls)) == []
    assert recased(load_vocabulary(path, keep_capitals=True), calls[0])

"""Two real lists of names, all in capitals, against the transcripts of the calls that they were made for."""

import pytest

from jaxbias import Tokenizer, compile_vocabulary, load_vocabulary
from jaxbias.transcript import Draft, Mark, TimedText
from tests.paths import SHARED

EARNINGS = SHARED / "earnings"
BYTES = Tokenizer.from_pieces(f"<0x{byte:02X}>" for byte in range(128))


def finish(terms, text):
    heard = TimedText(text, (Mark(0.0, 0.0, 0.0),) * len(text))
    return Draft(heard, heard, [], compile_vocabulary(terms, BYTES)).finish()


def recased(terms, text):
    """The edits that change the case of letters, and none of the letters themselves."""
    spellings = ((letters(edit.before), letters(edit.after)) for edit in finish(terms, text).edits)
    return [(before, after) for before, after in spellings if before != after and before.lower() == after.lower()]


def letters(text):
    return "".join(filter(str.isalpha, text))


@pytest.mark.parametrize(
    ("term", "heard", "written"),
    [
        ("q&a", "Q and A", "Q&A"),
        ("l3harris", "L three Harris", "L3Harris"),
        ("gpt-4 turbo", "GPT4 Turbo", "GPT-4 Turbo"),
        ("j.b. hunt", "JB Hunt", "J.B. Hunt"),
        ("freeport-mcmoran", "Freeport McMoRan", "Freeport-McMoRan"),
    ],
)
def test_a_term_keeps_the_capitals_of_its_reading_if_a_long_list_has_none(term, heard, written):
    assert finish([term, *(f"zork{letter}" for letter in "abcdefghijklmnopqrst")], heard).text == written
    assert finish([term], heard).text == (written if "freeport" in term else term)


@pytest.mark.shared
@pytest.mark.parametrize("name", ["oracle_list.txt", "distractor_list.txt"])
def test_they_load_as_they_are_and_recase_no_word(name):
    path = EARNINGS / "bias_lists" / name
    calls = [call.read_text() for call in sorted((EARNINGS / "test").glob("*.txt"))]
    terms = load_vocabulary(path)
    assert (len(terms), len(calls)) == (len(path.read_text().splitlines()), 22)
    assert recased(terms, "\n".join(calls[::4])) == []
    assert recased(load_vocabulary(path, keep_capitals=True), calls[0])

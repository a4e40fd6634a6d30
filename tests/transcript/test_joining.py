import pytest

from jaxbias import Term
from jaxbias.transcript.joining import join
from tests.scripted import draft, tables

# Each character lasts 0.1 s, and the second text starts where it is indented to.
CASES = {
    "the overlap is not doubled": (
        "We went to the old house.",
        "           The old house by the sea.",
        "We went to the old house by the sea.",
    ),
    "words cut short at the edges go": (
        "We went to the old house by th.",
        "         O the old house by the sea.",
        "We went to the old house by the sea.",
    ),
    "a real repeat stays": (
        "It was very very.",
        "       Very very good.",
        "It was very very good.",
    ),
    "a repeat of which each hears one part stays": (
        "It was very very.",
        "            Very very good.",
        "It was very very very good.",
    ),
    "one shared word is enough": (
        "We went home.",
        "        Home and slept.",
        "We went home and slept.",
    ),
    "a sentence that ends at the seam keeps its stop": (
        "We went home",
        "        Home. Then we slept.",
        "We went home. Then we slept.",
    ),
    "a name keeps its capital": (
        "We went to Paris.",
        "           Paris by train.",
        "We went to Paris by train.",
    ),
    "a word heard two ways is written once": (
        "We saw a grey.",
        "         Gray cat.",
        "We saw a grey cat.",
    ),
    "with no shared word, a sentence that goes on loses the capital": (
        "We went home and",
        "                 Then we slept.",
        "We went home and then we slept.",
    ),
    "but a name does not": (
        "We went home with",
        "                  John and Anna.",
        "We went home with John and Anna.",
    ),
    "and nor does I": ("She said that", "              I'm late.", "She said that I'm late."),
    "sentences around a pause stay": ("We slept.", "                     The sun rose.", "We slept. The sun rose."),
    "words without marks are not fused": ("we went", "        home early", "we went home early"),
    "a number stays whole": ("It rose 3.5 points.", "          5 points in May.", "It rose 3.5 points in May."),
    "no space enters Japanese": ("今日は東京に行。", "   東京に行きます。", "今日は東京に行きます。"),
    "nor at a pause": ("行きます。", "          明日です。", "行きます。明日です。"),
    "nothing before": ("", "   Good day.", "Good day."),
    "nothing after": ("Good day.", "", "Good day."),
}


def joined(first, second, biased=(None, None), vocab=None):
    start = 0.1 * (len(second) - len(second.lstrip()))
    drafts = [draft(first, biased[0], vocab), draft(second.lstrip(), biased[1], vocab, start=start)]
    return join(drafts, [(start + 0.1 * len(first)) / 2]).finish()


@pytest.mark.parametrize(("first", "second", "expected"), CASES.values(), ids=CASES)
def test_two_windows(first, second, expected):
    transcript = joined(first, second)
    assert transcript.text == expected
    starts = [word.start for word in transcript.words]
    assert starts == sorted(starts)


def test_a_term_that_only_the_first_window_hears_whole_is_found():
    transcript = joined(
        "Ask the night harbour truss.",
        "              Harbour truss for help.",
        ("Ask the Knight Harbour Trust.", None),
        tables("Knight Harbour Trust"),
    )
    assert transcript.text == "Ask the Knight Harbour Trust for help."
    assert transcript.plain_text == "Ask the night harbour truss for help."


def test_a_term_that_only_the_second_window_hears_whole_is_found():
    transcript = joined(
        "Ask the night harbour.",
        "        Night harbour truss for help.",
        (None, "Knight Harbour Trust for help."),
        tables("Knight Harbour Trust"),
    )
    assert transcript.text == "Ask the Knight Harbour Trust for help."
    assert transcript.plain_text == "Ask the night harbour truss for help."


def test_a_reading_that_neither_window_hears_whole_is_written():
    transcript = joined("we run cube", "            control daily", vocab=tables(Term("kubectl", ["cube control"])))
    assert transcript.text == "we run kubectl daily"

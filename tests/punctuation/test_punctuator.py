import itertools
import random
import string

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from jaxbias import Punctuator, Term, Tokenizer, compile_vocabulary, decode_batch
from jaxbias.errors import ModelError
from jaxbias.punctuation.bare import split_texts
from jaxbias.punctuation.labels import FULLSTOP, RUPUNCT
from jaxbias.punctuation.windows import Windows
from tests.punctuation.planted import planted, planted_parts

LETTERS = string.ascii_lowercase + "абвгдеёжзийклмнопрстß'-7"
ANSWERS = {
    **dict.fromkeys(["we", "go", "don", "что", "мои", "mr", "u", "s", "i", "use", "phone", "york"], "LOWER_O"),
    **dict.fromkeys(["'", "t", "-", "то", "##ing", "."], "UPPER_TOTAL_VOSKL"),  # never a word's first token
    **dict.fromkeys(["yes", "мой", "cube", "new"], "LOWER_COMMA"),
    **{"now": "LOWER_PERIOD", "why": "LOWER_QUESTION", "paris": "UPPER_O", "ceo": "UPPER_TOTAL_O"},
    **{"control": "UPPER_COMMA", "iphone": "UPPER_TOTAL_O", "rome": "UPPER_TIRE"},
}


@pytest.fixture(scope="module")
def punctuate():
    return planted(ANSWERS)


@pytest.fixture(scope="module")
def wild():
    """Gives every label of RUPunct to some letter."""
    tokens = [*LETTERS, *(f"##{letter}" for letter in LETTERS)]
    return planted(dict(zip(tokens, itertools.cycle(RUPUNCT.labels))), window=64)


@pytest.mark.parametrize(
    ("bare", "written"),
    [
        ("", ""),
        (" \n", " \n"),
        ("go", "Go."),
        ("yes we go now why paris ceo go", "Yes, we go now. Why? Paris CEO go."),
        ("we don't yes we going now", "We don't yes, we going now."),
        ("что-то мой мои что-то", "Что-то мой, мои что-то."),
        ("  yes\twe\u00a0go\r\n", "  Yes,\twe\u00a0go.\r\n"),
        ("YES WE GO PARIS NOW", "Yes, we go Paris now."),
        ("iPhone yes McCoy go", "iPhone yes, McCoy go."),
        ("we go mr. yes u.s. go", "We go mr. yes, u.s. go."),
        ("yes \u200b - we go -", "Yes, \u200b - we go. -"),
        ("we go, now we go.", "we go, now we go."),
        ("「行こう。」 はい。", "「行こう。」 はい。"),
    ],
)
def test_labels_land_on_whitespace_words(punctuate, bare, written):
    assert punctuate(bare) == written
    assert punctuate(written) == written


def test_a_stray_mark_does_not_pass_for_punctuation(punctuate):
    assert punctuate("we go " * 40 + "yes. we go") == "We go " + "we go " * 39 + "yes. We go."


def test_fullstop_reads_the_last_token_of_a_word():
    punctuate = planted({"we": "0", "go": "?", "##ing": ","}, labels=tuple(FULLSTOP.labels))
    assert punctuate("we going we go we") == "We going, we go? We."


def test_an_unknown_label_leaves_the_word_alone():
    labels = ("LOWER_O", "LOWER_COMMA", "LOWER_PERIOD", "NONSENSE")
    assert planted({"yes": "LOWER_COMMA", "odd": "NONSENSE"}, labels=labels)("odd yes odd") == "odd Yes, odd"


def test_another_script_stays_bare_with_one_warning(caplog):
    texts = ["καλή μέρα", "γεια σου", "yes go"]
    assert planted(ANSWERS).batch(texts) == [*texts[:2], "Yes, go."]
    assert ["cannot read 'καλή μέρα'" in message for message in caplog.messages] == [True]


def test_damaged_weights_are_an_error():
    model, tokenizer = planted_parts(ANSWERS)
    model.classifier.bias.set_value(np.full(len(model.labels), np.nan, np.float32))
    with pytest.raises(ModelError, match="not finite"):
        Punctuator(model, tokenizer)("we go")


def test_a_batch_of_one_string_is_refused(punctuate):
    with pytest.raises(TypeError, match="list of texts"):
        punctuate.batch("we go")


def test_labels_stay_in_step_across_windows_and_batches(punctuate):
    counts = [1, 2, 3, 40, 0, 500]
    texts = [" ".join(["yes don't going now"] * count) for count in counts]
    assert punctuate.batch(texts) == [" ".join(["Yes, don't going now."] * count) for count in counts]


@given(st.integers(1, 300), st.integers(1, 40))
def test_every_token_is_read_with_context_on_both_sides(count, size):
    tokens, windows = np.arange(count), Windows.over(count, size)
    row, column = windows.locate(tokens)
    assert (windows.cut(tokens)[row, column] == tokens).all()
    assert (column >= np.minimum(tokens, windows.size // 4)).all()
    assert (windows.size - 1 - column >= np.minimum(tokens[::-1], windows.size // 4)).all()


def without_marks(text):
    return text.casefold().translate(dict.fromkeys(map(ord, ".,?!:;—-"))).split()


def long_text(words):
    rng = random.Random(0)
    return " ".join("".join(rng.choices(LETTERS[:-4], k=rng.randint(1, 3))) for _ in range(words))


@settings(max_examples=200)
@given(st.text(LETTERS + "     \n\tİıΣςÉ.,北😀\u0301\u200b", max_size=200) | st.text())
@example("")
@example("word")
@example("где-то в ёлках стоит мой дом")
@example(long_text(50_000))
def test_removing_case_and_marks_gives_back_the_words(wild, text):
    written = wild(text)
    assert without_marks(written) == without_marks(text)
    remaining = iter(written.casefold())
    assert all(char in remaining for char in text.casefold())  # its own marks and spaces too


def test_the_model_of_that_property_changes_most_words(wild):
    text = long_text(500)
    assert len(set(wild(text).split()) - set(text.split())) > 250


@pytest.mark.parametrize(
    ("document", "paragraphs", "texts"),
    [
        ("a b\r\nc\n\nd", False, ["a b\r\n", "c\n", "\n", "d"]),
        ("a b\r\nc\r\n\r\nd", True, ["a b\r\nc\r", "\n\r\n", "d"]),
        ("A, b.\nc d\n", False, ["A, b.\n", "c d\n"]),
        ("A, b\nc d\ne f.\n", False, ["A, b\nc d\ne f.\n"]),
    ],
)
def test_documents_are_split_into_texts(document, paragraphs, texts):
    assert split_texts(document, paragraphs=paragraphs) == texts


def decode(text, terms, punctuate, case=str.lower):
    """Decodes CTC logits that spell `text` beyond doubt, a letter and a blank in turn."""
    letters = case("▁" + string.ascii_lowercase)
    tokenizer = Tokenizer.from_pieces([*letters, "<blank>"], blank_id=len(letters))
    ids = [index for char in case("▁" + text.replace(" ", "▁")) for index in (letters.index(char), len(letters))]
    logits = 50 * np.eye(len(letters) + 1, dtype=np.float32)[np.pad(ids, (0, 128 - len(ids)), "edge")]
    [result] = decode_batch(logits[None], compile_vocabulary(terms, tokenizer), frame_seconds=0.04, punctuate=punctuate)
    return result


@pytest.mark.parametrize("case", [str.lower, str.upper])
@pytest.mark.parametrize(
    ("said", "plain", "written"),
    [
        ("iphone we use iphone", "IPHONE we use IPHONE.", "iPhone we use iPhone."),
        ("we use cube control now", "We use cube, Control, now.", "We use kubectl, now."),
        ("cube control we use", "Cube, Control, we use.", "Kubectl, we use."),
        ("yes new york now we go", "Yes, new, york now. We go.", "Yes, New York now. We go."),
        ("we go rome now", "We go Rome — now.", "We go Rome — now."),
    ],
)
def test_written_forms_come_last_and_times_stay(punctuate, said, plain, written, case):
    terms = ["iPhone", Term("kubectl", readings=["cube control"]), "New York"]
    result, bare = decode(said, terms, punctuate, case), decode(said, terms, None, case)
    assert (result.plain_text, result.text) == (plain, written)
    assert " ".join(word.text for word in result.words) == written
    assert [(word.start, word.end) for word in result.words] == [(word.start, word.end) for word in bare.words]
    undone = result.text
    for edit in reversed(result.edits):
        undone = undone[: edit.offset] + edit.before + undone[edit.offset + len(edit.after) :]
    assert undone == plain

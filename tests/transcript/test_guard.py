"""What the guard leaves around an edit."""

import pytest

from jaxbias import InputError, Term, compile_vocabulary
from jaxbias.transcript import Draft, Mark, TimedText
from tests.spelled import BYTES, undo


def finish(plain, biased, terms, base=None):
    """Each word lasts a second, and "_" is a second with none."""

    def timed(text):
        words = [(f" {word}".encode(), Mark(n, n + 0.9, -0.5)) for n, word in enumerate(text.split()) if word != "_"]
        return TimedText.from_tokens([word for word, _ in words], [mark for _, mark in words])

    tables = compile_vocabulary(terms, BYTES, base=base and compile_vocabulary(base, BYTES))
    result = Draft(timed(plain), timed(biased), [], tables).finish()
    assert undo(result) == result.plain_text
    return result.text


@pytest.mark.parametrize(
    ("plain", "biased", "term", "expected"),
    [
        ("use dotnat now", "use .net now", ".NET", "use .NET now"),
        ("call Akme UK now", "call Acme (UK) now", "Acme (UK)", "call Acme (UK) now"),
        ("call Akme (UK) now", "call Acme (UK) now", "Acme (UK)", "call Acme (UK) now"),
        ("valgene's hat", "Valjean hat", "Valjean", "Valjean's hat"),
        ("valgene's hat", "Valjean's hat", "Valjean", "Valjean's hat"),
        ("a ten percent rise", "a ten percent rise", "A10", "a ten percent rise"),
        ("a 4 hour wait", "a 4 hour wait", "A4", "a 4 hour wait"),
    ],
)
def test_a_term_comes_whole_and_takes_no_more_than_its_own(plain, biased, term, expected):
    assert finish(plain, biased, [term]) == expected


@pytest.mark.parametrize(
    ("plain", "expected"),
    [
        ("Hello, um.", "Hello."),
        ("Yes. Um. Next", "Yes. Next"),
        ("Yes. Um.", "Yes."),
        ("Um, hello", "hello"),
        ("hello um um", "hello"),
        ("so, um, um, we go", "so, we go"),
        ("so um we um go", "so we go"),
        ("Um.", ""),
    ],
)
def test_a_deleted_word_leaves_no_stray_mark(plain, expected):
    biased = " ".join("_" if word.lower().startswith("um") else word for word in plain.split())
    assert finish(plain, biased, [Term("um", weight=-1)]) == expected


def test_a_rows_terms_combine_with_the_common_list_as_one_list_would():
    assert finish("open ai", "open ai", ["OpenAI"], base=["Open AI"]) == "Open AI"
    said, common = "run cube control", [Term("kubectl", ["cube control"])]
    assert finish(said, said, ["KubeCtl"], base=common) == "run KubeCtl"
    assert finish(said, said, [Term("kubectl", weight=-1)], base=common) == said


def test_misused_tables_and_terms_are_refused():
    with pytest.raises(InputError, match="list of strings or Terms"):
        compile_vocabulary({"Valjean": -2.0}, BYTES)
    with pytest.raises(InputError, match="load_tokenizer"):
        compile_vocabulary(["Valjean"], "a/name")
    with pytest.raises(InputError, match="compile both lists as one"):
        _ = compile_vocabulary(["b"], BYTES, base=compile_vocabulary(["a"], BYTES)).arrays

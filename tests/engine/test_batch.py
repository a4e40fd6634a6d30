import dataclasses
import pickle
import subprocess
import sys

import numpy as np
import pytest

import jaxbias
from jaxbias import EncoderOutput, InputError, Term, Tokenizer, compile_vocabulary, decode_batch, decode_tokens
from jaxbias.engine import searching as device
from tests.search import toy
from tests.spelled import BYTES, FRAMES, hear, logits, probability

both_searches = pytest.mark.parametrize("beam_size", [1, 4])
NO_TERMS = compile_vocabulary([], BYTES)


def texts(scripts, tables, doubt=1.0, **options):
    batch = np.stack([logits(script, doubt) for script in scripts])
    return [result.text for result in decode_batch(batch, tables, **options)]


def test_the_public_names():
    fixed = {"EncoderOutput", "Term", "Transcript", "Transducer", "VocabTables", "compile_vocabulary", "decode_batch"}
    fixed |= {"decode_tokens", "load_audio", "load_model", "load_tokenizer", "load_vocabulary"}
    more = {"Edit", "InputError", "Progressive", "Punctuator", "Stream", "Tokenizer", "Word", "load_punctuator"}
    assert set(jaxbias.__all__) == {*fixed, *more, "transcribe"}
    assert all(getattr(jaxbias, name).__name__ == name for name in jaxbias.__all__)


def test_text_work_never_starts_jax():
    program = (
        "import sys, jaxbias, jaxbias.transcript;"
        "jaxbias.compile_vocabulary(['ab'], jaxbias.Tokenizer.from_pieces('ab'));"
        "sys.exit('jax' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@both_searches
def test_an_edit_says_what_changed_and_when(beam_size):
    result = hear("a [ck]azoo, then", ["Kazoo"], beam_size=beam_size)
    assert result.text == "a Kazoo, then"
    assert result.edits == [jaxbias.Edit("Kazoo", "cazoo", "Kazoo", 0.16, 0.52, 2)]
    assert [(word.text, word.start, word.end) for word in result.words] == [
        ("a", 0.0, 0.04),
        ("Kazoo,", 0.16, 0.52),
        ("then", 0.72, 1.0),
    ]
    assert [word.confidence for word in result.words] == pytest.approx([1, 1 - probability(1), 1], abs=1e-4)
    assert bytes(result.tokens) == b"a kazoo, then"


@both_searches
def test_a_repeated_frame_prolongs_its_token_and_earns_nothing(beam_size):
    frames = logits("ab")
    frames[1], frames[3:6] = frames[0], frames[2]
    [result] = decode_batch(frames[None], compile_vocabulary(["aabb"], BYTES), beam_size=beam_size, guard=False)
    assert [(word.text, word.start, word.end) for word in result.words] == [("ab", 0, 6)]


@both_searches
def test_a_suppressed_term_gives_way(beam_size):
    assert hear("the dar[nk] [sb]ock", [Term("darn", weight=-1)], beam_size=beam_size).text == "the dark sock"


@pytest.mark.parametrize("rule", ["spelling", "token", "progressive"])
@both_searches
def test_every_rule_serves_every_search(rule, beam_size):
    tokenizer = dataclasses.replace(BYTES, encoder=lambda text: list(text.encode()))
    tables = compile_vocabulary(["kazoo"], tokenizer, rule=rule)
    assert texts(["a ka[sz]oo"], tables, beam_size=beam_size, doubt=0.5) == ["a kazoo"]


@both_searches
def test_each_row_has_its_own_terms_beside_the_common_ones(beam_size):
    common = compile_vocabulary(["Zulip"], BYTES)
    kazoo, mikkel = (compile_vocabulary([term], BYTES, base=common) for term in ("Kazoo", "Mikkel"))
    script = ["[ck]azoo mi[ck]kel [sz]ulip"] * 4
    expected = ["Kazoo mickel Zulip", "cazoo Mikkel Zulip", "cazoo mickel Zulip", "cazoo mickel sulip"]
    assert texts(script, [kazoo, mikkel, common, None], beam_size=beam_size) == expected
    compiled = device._search._cache_size()
    other = compile_vocabulary(["Kazoo", "Mikkel", "Tessa"], BYTES, base=common)
    assert texts(script, [other] * 4, beam_size=beam_size) == ["Kazoo Mikkel Zulip"] * 4
    assert device._search._cache_size() == compiled


def test_a_term_in_both_lists_counts_once():
    common = compile_vocabulary(["kazoo", "zulip"], BYTES)
    own = compile_vocabulary(["kazoo"], BYTES, base=common)
    for doubt, expected in (4.9, "kazoo"), (5.1, "cazoo"):
        options = {"doubt": doubt, "beam_size": 4, "strength": 1.0, "guard": False}
        assert texts(["[ck]azoo"] * 4, [own] * 4, **options) == [expected] * 4


def test_a_shorter_list_pulls_harder():
    short, long = (compile_vocabulary([f"zq{'x' * (n % 9)} {n}" for n in range(size)], BYTES) for size in (10, 500))
    assert short.default_strength(4) > long.default_strength(4) > 0


def test_tables_cross_to_another_process_after_use():
    tables = compile_vocabulary(["Kazoo"], BYTES)
    assert texts(["[ck]azoo"], tables) == ["Kazoo"]
    copy = pickle.loads(pickle.dumps(tables))
    assert "arrays" not in vars(copy)
    assert texts(["[ck]azoo"], copy) == ["Kazoo"]


def test_empty_batches_and_rows():
    assert decode_batch(np.zeros((0, FRAMES, 257), np.float32), NO_TERMS) == []
    assert texts(["hello"], NO_TERMS, lengths=[0]) == [""]
    assert decode_batch(np.zeros((1, 0, 257), np.float32), NO_TERMS)[0].text == ""


@both_searches
def test_a_masked_token_is_no_error_but_nan_names_its_row(beam_size):
    frames, tables = logits("[ck]azoo"), compile_vocabulary(["Kazoo"], BYTES)
    frames[:, ord("q")] = -np.inf
    assert decode_batch(frames[None], tables, beam_size=beam_size)[0].text == "Kazoo"
    frames[3, 0] = np.nan
    with pytest.raises(InputError, match="row 0 are not finite"):
        decode_batch(frames[None], tables, beam_size=beam_size)


GOOD = logits("a")[None]
OTHER = compile_vocabulary([], Tokenizer.from_pieces([*toy.PIECES[:-1], "!"], blank_id=0))


@pytest.mark.parametrize(
    ("encoded", "tables", "options", "message"),
    [
        (GOOD, NO_TERMS, {"beam_size": 0}, "beam size is 0"),
        (GOOD, NO_TERMS, {"beam_size": 65}, "from 1 to 64"),
        (GOOD, NO_TERMS, {"beam_size": 2.5}, "beam size is 2.5"),
        (GOOD, NO_TERMS, {"strength": -1}, "strength is -1"),
        (GOOD, NO_TERMS, {"strength": float("nan")}, "strength is nan"),
        (GOOD, NO_TERMS, {"lengths": [FRAMES + 1]}, "length of row 0"),
        (GOOD, NO_TERMS, {"lengths": [1, 2]}, "each of 1 rows"),
        (GOOD, NO_TERMS, {"frame_seconds": 0}, "frame_seconds is 0"),
        (GOOD, [NO_TERMS] * 2, {}, "2 tables for 1 rows"),
        (GOOD, ["Valjean"], {}, "compile_vocabulary"),
        (GOOD, None, {}, "give tables"),
        (GOOD[0], NO_TERMS, {}, r"shape \(128, 257\)"),
        (GOOD[..., :100], NO_TERMS, {}, "EncoderOutput"),
        (toy.batch("tdt"), OTHER, {}, "token 12 is '!' in the tables and '.' in the model"),
        (EncoderOutput(GOOD, [1], toy.decoder("tdt")), None, {}, "cannot read states"),
        (EncoderOutput(GOOD, [1], "parakeet"), None, {}, "decoder is a str"),
    ],
)
def test_bad_input_is_named(encoded, tables, options, message):
    with pytest.raises(InputError, match=message):
        decode_batch(encoded, tables, **options)


def test_decode_tokens_wants_the_arrays():
    with pytest.raises(InputError, match=r"\.arrays"):
        decode_tokens(GOOD, NO_TERMS)

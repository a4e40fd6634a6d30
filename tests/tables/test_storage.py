import io
import json
import random
import zipfile

import numpy as np
import pytest

from jaxbias import Term, Tokenizer, VocabTables, compile_vocabulary, decode_batch, load_tokenizer
from jaxbias.errors import TablesError
from jaxbias.tables import RULES, Progressive
from tests.paths import DATA, TINY_MODEL
from tests.tokenizers import containers
from tests.vocabulary.test_limits import retype

PIECES = ["<unk>", "▁", "▁a", "a", "b", "ab", "c"]
TOKENIZER = Tokenizer.from_pieces(PIECES, blank_id=len(PIECES))
TABLES = compile_vocabulary([Term("abba", ["a cab"], 1.5), "cabb"], TOKENIZER)


@pytest.fixture
def path(tmp_path):
    TABLES.save(tmp_path / "a.npz")
    return tmp_path / "a.npz"


def read_parts(path):
    with np.load(path) as arrays:
        return dict(arrays) | {"header": json.loads(arrays["header"].tobytes())}


def write_parts(path, parts):
    np.savez(path, **parts | {"header": np.frombuffer(json.dumps(parts["header"]).encode(), np.uint8)})


def assert_usable(tables):
    """Uses every part of `tables` on the host, where an index out of range raises."""
    assert 0 <= tables.transition.min() <= tables.transition.max() < len(tables.potential)
    assert tables.transition.shape == (len(tables.completion), len(tables.tokenizer))
    assert all(isinstance(piece, str) for piece in tables.tokenizer.pieces)
    assert all(0 <= token < len(tables.tokenizer) for tokens, _ in tables.sequences for token in tokens)
    assert tables.default_strength() > 0
    tables.matcher.find("a cab")


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("terms", [[], [Term("Zoë 龍", ['"мой"'], 1.5), Term("the", weight=-1), "007"]])
def test_round_trip(tmp_path, rule, terms):
    (tmp_path / "a.model").write_bytes(containers.sentencepiece_model("bpe", True))
    tables = compile_vocabulary(terms, load_tokenizer(tmp_path / "a.model", blank_id=0), rule=rule, language="de")
    tables.save(tmp_path / "tables")
    loaded = VocabTables.load(tmp_path / "tables")
    for name in ("terms", "tokenizer", "rule", "language", "sequences", "fingerprint", "strengths"):
        assert getattr(loaded, name) == getattr(tables, name)
    assert loaded.tokenizer.pieces == tables.tokenizer.pieces
    np.testing.assert_equal(vars(loaded.packed), vars(tables.packed))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.model", "tables"]


@pytest.mark.parametrize(
    ("pieces", "blank_id", "difference"),
    [
        ([*PIECES[:3], "b", "a", *PIECES[5:]], 7, "token 3 is 'a' in the tables and 'b' in the model"),
        (PIECES, None, "the tables have 8 tokens and the model 7"),
        ([*PIECES, "<pad>"], 0, "the blank is 7 in the tables and 0 in the model"),
    ],
)
def test_another_tokenizer_is_refused_with_the_first_difference(path, pieces, blank_id, difference):
    with pytest.raises(TablesError, match=f"another tokenizer: {difference}"):
        VocabTables.load(path).check_tokenizer(Tokenizer.from_pieces(pieces, blank_id=blank_id))


def test_a_failed_write_keeps_the_old_file(path, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"PK")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "savez_compressed", fill_the_disk)
    with pytest.raises(TablesError, match="No space left"):
        compile_vocabulary([], TOKENIZER).save(path)
    assert (VocabTables.load(path).terms, list(path.parent.iterdir())) == (TABLES.terms, [path])


@pytest.mark.parametrize("name", ["shared_targets", "choice", "offsets", "tokens", "targets"])
@pytest.mark.parametrize("place", [0, -1])
def test_an_index_just_out_of_range_is_refused(path, name, place):
    parts = read_parts(path)
    ends = {"choice": 2, "offsets": len(parts["tokens"]) + 1, "tokens": len(TOKENIZER)}
    for value in (-1, ends.get(name, len(parts["potential"]))):
        parts[name].flat[place] = value
        write_parts(path, parts)
        with pytest.raises(TablesError, match=f"{name} holds a value out of range"):
            VocabTables.load(path)


@pytest.mark.parametrize(
    ("name", "forge", "message"),
    [
        ("potential", lambda values: values * np.nan, "potential holds a value out of range"),
        ("potential", lambda values: values.astype(object), "allow_pickle"),
        ("completion", lambda values: values[:-1], r"completion is float32\["),
        ("targets", lambda values: values.astype(np.int64), "targets is int64"),
        ("offsets", lambda values: values[::-1], "offsets are out of order"),
        ("header", lambda header: header | {"version": 3}, "version 3.*upgrade jaxbias"),
        ("header", lambda header: header | {"texts": header["texts"][::-1]}, "does not match its fingerprint"),
        ("header", lambda header: header | {"rule": "fuzzy"}, "its rule is 'fuzzy'"),
        ("header", lambda header: header | {"terms": [["a\x1b", [], None]]}, "control character"),
        ("header", lambda header: header | {"sequences": [[[99], 1.0]]}, "sequence"),
    ],
)
def test_forged_files_are_refused(path, name, forge, message):
    parts = read_parts(path)
    write_parts(path, parts | {name: forge(parts[name])})
    with pytest.raises(TablesError, match=rf"a\.npz .*{message}"):
        VocabTables.load(path)


def test_an_array_that_claims_terabytes_is_refused(path):
    np.lib.format.write_array_header_1_0(
        header := io.BytesIO(), {"descr": "|u1", "fortran_order": False, "shape": (2**42,)}
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("header.npy", header.getvalue())
    with pytest.raises(TablesError, match="damaged"):
        VocabTables.load(path)


def test_damaged_files_are_refused_or_unchanged(path):
    rng, data, refused = random.Random(0), path.read_bytes(), 0
    for _ in range(200):
        at = rng.randrange(len(data))
        path.write_bytes(data[:at] + rng.randbytes(1) + rng.choice([b"", data[at:], *[data[at + 1 :]] * 6]))
        try:
            loaded = VocabTables.load(path)
        except TablesError:
            refused += 1
        else:
            assert loaded.fingerprint == TABLES.fingerprint
            np.testing.assert_equal(vars(loaded.packed), vars(TABLES.packed))
    assert 100 < refused < 200


def test_forged_files_are_refused_or_usable(path):
    VocabTables.from_token_sequences([[2, 4], [5, 6]], TOKENIZER).save(path)
    rng, original, refused = random.Random(0), read_parts(path), 0
    for _ in range(300):
        parts = {name: part.copy() for name, part in original.items()}
        if rng.random() < 0.5:
            key = rng.choice(list(parts["header"]))
            parts["header"][key] = retype(parts["header"][key], rng)
        else:
            name = rng.choice([name for name in parts if name != "header"])
            parts[name].flat[rng.randrange(parts[name].size)] = rng.randint(-2, 12)
            parts[name] = parts[name][: rng.choice([None, None, None, 0, -1])]
        write_parts(path, parts)
        try:
            loaded = VocabTables.load(path)
        except TablesError:
            refused += 1
        else:
            assert_usable(loaded)
    assert 50 < refused < 250


@pytest.mark.parametrize("rule", ["spelling", "token"])
def test_files_of_version_1_still_decode(rule):
    tables = VocabTables.load(DATA / "tables-v1" / f"{rule}.npz")
    logits = np.full((1, 4, len(TOKENIZER)), -9, np.float32)
    logits[0, range(4), [2, 4, 7, 6]] = 0  # "abc", where the last might be a "b"
    logits[0, 3, 4] = -0.5
    [result] = decode_batch(logits, tables)
    assert (tables.rule, result.plain_text, result.text) == (rule, "abc", "abb")
    assert rule == "token" or tables.terms == (Term("abb", ["a cab"], 1.5), Term("cabb"))


def test_a_file_of_version_2_keeps_its_options_and_what_a_term_never_replaces():
    tables = VocabTables.load(DATA / "tables-v2" / "progressive.npz")
    terms, rule = (Term("abb", ["a cab"], 1.5, ["abc"]), Term("cabb")), Progressive(default_weight=2, cap=3)
    assert (tables.terms, tables.progressive) == (terms, rule)
    fresh = compile_vocabulary(terms, load_tokenizer(TINY_MODEL), rule=rule)
    np.testing.assert_equal(vars(tables.packed), vars(fresh.packed))

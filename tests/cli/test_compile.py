import argparse
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from jaxbias import InputError, Term, VocabTables, compile_vocabulary, load_tokenizer
from jaxbias.cli import main, vocab_options
from jaxbias.tables import Progressive
from tests.paths import ROOT, SHARED
from tests.tokenizers import containers

TERMS = [Term("Valjean"), Term("kubectl", ["the kub"], 1.5)]
COMPILE = ["compile", "a.csv", "--tokenizer", "model/tokenizer.model"]


@pytest.fixture(autouse=True)
def tokenizer(tmp_path, monkeypatch):
    """A list, and a model folder with no weights, in the working directory."""
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text("written,readings,weight\nValjean\nkubectl,the kub,1.5\n")
    Path("model").mkdir()
    Path("model/tokenizer.model").write_bytes(containers.sentencepiece_model("bpe", False))
    Path("model/config.json").write_text('{"blank_token_id": 0}')
    return load_tokenizer("model")


def assert_holds(path, expected):
    tables = VocabTables.load(path)
    assert tables.fingerprint == expected.fingerprint
    np.testing.assert_equal(vars(tables.packed), vars(expected.packed))


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        ("--language eng", {"language": "en"}),
        ("--rule token --language de-AT", {"rule": "token", "language": "de"}),
        (
            "--rule progressive --default-weight 2 --cap 3 --first-token-factor 0.5 --min-tokens 2 --case-sensitive",
            {"rule": Progressive(default_weight=2.0, cap=3, first_token_factor=0.5, min_tokens=2, case_sensitive=True)},
        ),
    ],
)
def test_the_file_holds_what_python_compiles(tokenizer, flags, options):
    assert main(["compile", "a.csv", "--model", "model", "-o", "a.npz", *flags.split()]) == 0
    assert_holds("a.npz", compile_vocabulary(TERMS, tokenizer, **options))


def test_the_tool_is_the_same_command_and_never_starts_jax(tokenizer):
    command = [sys.executable, "-X", "importtime", ROOT / "tools" / "export_tables.py", *COMPILE[1:]]
    result = subprocess.run([*command, "--blank-id", "0", "-o", "a.npz"], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert imported & {"jax", "numpy"} == {"numpy"}
    assert_holds("a.npz", compile_vocabulary(TERMS, tokenizer))


def test_list_flags(tokenizer):
    names = [f"ZOË {letter}" for letter in "ABCDEFGHIJKLMNOPQRST"]
    Path("one").write_text("".join(f"{name} :3\n" for name in names), "cp1252")
    Path("two").write_text("Valjean")
    Path("bytes.model").write_bytes(containers.sentencepiece_model("bpe", True))
    command = "compile one two --tokenizer bytes.model -o a.npz --vocab-format sherpa-onnx --encoding cp1252"
    for flags, case in (([], str.lower), (["--keep-capitals"], str.upper)):
        assert main([*command.split(), *flags]) == 0
        assert VocabTables.load("a.npz").terms == (*(Term(case(name), weight=2) for name in names), Term("Valjean"))


@pytest.mark.parametrize(
    ("pre_tokenizer", "ids"), [("gpt2", [[0, 1, 2, 1], [1, 2, 1]]), ("qwen2", [[0, 1, 3], [1, 3]])]
)
def test_sequences_are_listed(capsys, pre_tokenizer, ids):
    Path("a.txt").write_text("x-x")
    containers.write_tiktoken(Path("a.tiktoken"), [b" ", b"x", b"-", b"-x"])
    command = "compile a.txt --tokenizer a.tiktoken --rule token --list-sequences --pre-tokenizer"
    assert main([*command.split(), pre_tokenizer]) == 0
    rows = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert [(row["text"], row["ids"]) for row in rows] == [("x-x", sequence) for sequence in ids]


@pytest.mark.parametrize(
    ("row", "named"), [("龍", "a.csv, line 4: the model cannot write '龍'"), ("Ada,,high", "a.csv, line 4")]
)
def test_an_unusable_term_is_a_warning_unless_strict(capsys, row, named):
    Path("a.csv").write_text(Path("a.csv").read_text() + row, "utf-8")
    assert main([*COMPILE, "-o", "a.npz", "--strict"]) == 2
    assert named in capsys.readouterr().err
    assert not Path("a.npz").exists()
    assert main([*COMPILE, "-o", "a.npz"]) == 0
    assert named in capsys.readouterr().err
    assert list(VocabTables.load("a.npz").terms) == TERMS


def test_a_list_of_which_no_term_is_usable_is_an_error(capsys):
    Path("a.csv").write_text("written\n龍\n鷗\n", "utf-8")
    assert main([*COMPILE, "-o", "a.npz"]) == 2
    assert "`jaxbias check` lists all 2 errors" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "nothing to write"),
        ("-o a.csv", "end it in .npz"),
        ("-o nowhere/a.npz", "folder of nowhere/a.npz does not exist"),
        ("--list-sequences", "add --rule token"),
        ("-o a.npz --rule fuzzy", "the rule is 'fuzzy'; choose from spelling"),
        ("-o a.npz --cap 3", "--cap is an option of the progressive rule"),
        ("-o a.npz --rule progressive --cap nan", "cap is nan"),
        ("-o a.npz --blank-id 9999", "blank_id is 9999"),
        ("-o a.npz --tokenizer typo", "no tokenizer file typo"),
        ("-o a.npz typo.txt", "typo.txt: cannot read the list"),
        ("-o a.npz old.npz", "old.npz holds compiled tables"),
    ],
)
def test_mistakes(capsys, flags, message):
    assert main([*COMPILE, *flags.split()]) == 2
    assert message in capsys.readouterr().err
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "model"]


def test_vocab_takes_lists_or_one_tables_file(tokenizer):
    parser = argparse.ArgumentParser()
    parser.set_defaults(language=None)
    vocab_options.add_vocab_options(parser)
    vocab_options.add_rule_options(parser)

    def tables(flags, tokenizer=tokenizer):
        args = parser.parse_args(flags.split())
        return vocab_options.compile_vocab(vocab_options.read_vocab(args), tokenizer, args)

    Path("b.txt").write_text("Valjean\nthe Val")
    tables("--vocab a.csv --vocab b.txt --rule token").save("a.npz")
    assert (tables("--vocab a.npz").terms, tables("")) == ((*TERMS, Term("the Val")), None)
    with pytest.raises(InputError, match=r"fixes its rule \(token\)"):
        tables("--vocab a.npz --rule spelling")
    with pytest.raises(InputError, match="made for another tokenizer"):
        tables("--vocab a.npz", load_tokenizer("model", blank_id=1))


@pytest.mark.shared
@pytest.mark.parametrize("name", ["for-tests-ggml-tiny.en.bin", "librispeech-unigram-5000.model"])
@pytest.mark.parametrize("rule", ["spelling", "token"])
def test_real_containers(name, rule):
    path = SHARED / "tokenizers" / name
    assert main(["compile", "a.csv", "--tokenizer", str(path), "--rule", rule, "--strict", "-o", "a.npz"]) == 0
    tables = VocabTables.load("a.npz")
    assert (list(tables.terms), tables.tokenizer) == (TERMS, load_tokenizer(path))
    assert tables.completion.max() > 0

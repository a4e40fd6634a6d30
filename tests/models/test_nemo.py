"""The files in tests/data/nemo were saved by NeMo, through tools/make_nemo_samples.py."""

import dataclasses
import gzip
import io
import pickle
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest
import yaml

from jaxbias import decode_batch, load_model, load_tokenizer
from jaxbias.errors import ModelError
from jaxbias.io.nemo_file import read_config
from support.tones import hiss, speak
from tests.paths import DATA

TDT = DATA / "nemo" / "tdt.nemo"


def with_member(folder, name, data):
    """A copy of the TDT model in which one member has other contents, or is left out."""
    with tarfile.open(TDT) as original, tarfile.open(folder / "edited.nemo", "w") as edited:
        for member in filter(tarfile.TarInfo.isfile, original):
            contents = data if member.name.endswith(name) else original.extractfile(member).read()
            if contents is not None:
                member.size = len(contents)
                edited.addfile(member, io.BytesIO(contents))
    return folder / "edited.nemo"


@pytest.mark.torch
@pytest.mark.parametrize("kind", ["ctc", "rnnt", "tdt", "hybrid"])
def test_states_and_text_equal_nemos(kind):
    expected = np.load(DATA / "nemo" / f"{kind}.npz")
    encoded = load_model(DATA / "nemo" / f"{kind}.nemo").encode([hiss(speak("quick brown fox"))])
    np.testing.assert_allclose(encoded.states[0, : encoded.lengths[0]], expected["states"], atol=1e-3)
    states = expected["states"][None]  # NeMo's own, since random weights make near ties
    [result] = decode_batch(dataclasses.replace(encoded, states=states, lengths=[states.shape[1]]))
    assert len(result.tokens) > 2
    assert result.text.split() == str(expected["text"]).replace("⁇", "").split()


def test_the_tokenizer_needs_no_pytorch_and_the_weights_say_that_they_do(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    tokenizer = load_tokenizer(TDT)
    assert (len(tokenizer), tokenizer.blank_id) == (33, 32)
    assert tokenizer.decode(tokenizer.encode("lazy fox")) == "lazy fox"
    with pytest.raises(ModelError, match="`nemo` extra"):
        load_model(TDT)


def test_older_compressed_files_are_read(tmp_path):
    (tmp_path / "OLD.NEMO").write_bytes(gzip.compress(TDT.read_bytes()))
    assert load_tokenizer(tmp_path / "OLD.NEMO") == load_tokenizer(TDT)


@pytest.mark.parametrize(
    ("section", "key", "value", "message"),
    [
        ("decoder", "_target_", "a.TransformerDecoder", "its decoder is TransformerDecoder; .* TDT, RNN-T and CTC"),
        ("encoder", "att_context_size", [70, 13], r"sets encoder.att_context_size to \[70, 13\]"),
        ("preprocessor", "normalize", "NA", "sets preprocessor.normalize to 'NA'; .* 'per_feature'"),
        ("encoder", "subsampling", None, "sets encoder.subsampling to 'striding'"),
        ("preprocessor", "window_size", None, "sets preprocessor.window_size to 0.02;"),
        ("encoder", "d_model", None, "has no encoder.d_model"),
        ("tokenizer", "model_path", None, "one SentencePiece tokenizer"),
    ],
)
def test_what_is_not_implemented_is_refused_by_name(tmp_path, section, key, value, message):
    config = read_config(TDT)
    config[section][key] = value
    if value is None:
        del config[section][key]
    with pytest.raises(ModelError, match=message):
        load_model(with_member(tmp_path, "model_config.yaml", yaml.safe_dump(config).encode()))


def test_damaged_files_are_named(tmp_path):
    with pytest.raises(ModelError, match=r"cannot read .*absent\.nemo"):
        load_model(tmp_path / "absent.nemo")
    with pytest.raises(ModelError, match=r"holds no model_config\.yaml"):
        load_model(with_member(tmp_path, "model_config.yaml", None))
    with pytest.raises(ModelError, match="is damaged"):
        load_model(with_member(tmp_path, "model_config.yaml", b"a: [b"))
    for size in range(0, 8000, 250):  # within headers, within members and between them
        (tmp_path / "cut.nemo").write_bytes(TDT.read_bytes()[:size])
        with pytest.raises(ModelError, match="cut short"):
            load_model(tmp_path / "cut.nemo")


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.torch
def test_pickled_code_is_refused_and_not_run(tmp_path):
    weights = pickle.dumps({"weight": Touch(tmp_path / "ran")}, protocol=2)
    with pytest.raises(ModelError, match="hold more than tensors"):
        load_model(with_member(tmp_path, "model_weights.ckpt", weights))
    assert not (tmp_path / "ran").exists()


@pytest.mark.torch
@pytest.mark.parametrize("size", [0, 30000])
def test_truncated_weights_are_named(tmp_path, size):
    with tarfile.open(TDT) as archive:
        weights = archive.extractfile("./model_weights.ckpt").read(size)
    with pytest.raises(ModelError, match="are damaged"):
        load_model(with_member(tmp_path, "model_weights.ckpt", weights))

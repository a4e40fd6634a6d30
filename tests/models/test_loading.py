import json
import shutil

import jax
import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy

from jaxbias import decode_batch, load_model, load_tokenizer
from jaxbias.errors import ModelError
from jaxbias.models import FAMILIES
from jaxbias.models.tensors import open_safetensors
from tests.models import random_whisper
from tests.paths import ROOT, TINY_MODEL

WEIGHT = "encoder.layers.1.self_attn.q_proj.weight"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(TINY_MODEL, tmp_path / "model")


def edit_config(folder, **changes):
    config = json.loads((folder / "config.json").read_text()) | changes
    (folder / "config.json").write_text(json.dumps({key: value for key, value in config.items() if value is not None}))


def edit_weights(folder, edit):
    path = folder / "model.safetensors"
    safetensors.numpy.save_file(edit(safetensors.numpy.load(path.read_bytes())), path)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda weights: {name: value for name, value in weights.items() if name != WEIGHT}, f"lacks weight {WEIGHT};"),
        (lambda weights: weights | {"adapter.weight": np.ones(3)}, "has the unknown weight adapter.weight;"),
        (lambda weights: weights | {WEIGHT: np.ones((48, 3))}, rf"{WEIGHT} with shape \(48, 3\), not \(48, 48\)"),
        (lambda weights: weights | {WEIGHT: np.ones((0, 48))}, rf"{WEIGHT} with shape \(0, 48\)"),
        (lambda weights: weights | {WEIGHT: np.ones((48, 48), np.int8)}, "weights of type I8;.*before quantising"),
    ],
)
def test_weights_that_do_not_fit_are_named(folder, edit, message):
    edit_weights(folder, edit)
    with pytest.raises(ModelError, match=message):
        load_model(folder)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"architectures": ["Wav2Vec2ForCTC"]}, "is Wav2Vec2ForCTC; jaxbias supports .*ParakeetForTDT"),
        ({"architectures": None}, "is not named; jaxbias supports"),
        ({"vocab_size": None}, "has no vocab_size"),
        ({"vocab_size": 99}, "scores 99 tokens and its tokenizer has 55"),
        ({"hidden_act": "tanh"}, "hidden_act.*'tanh'.*'relu'"),
        ({"encoder_config": {"hidden_act": "gelu"}}, "hidden_act.*'gelu'.*'silu'"),
    ],
)
def test_a_configuration_that_does_not_fit_is_refused(folder, changes, message):
    edit_config(folder, **changes)
    with pytest.raises(ModelError, match=message):
        load_model(folder)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors"])
def test_a_truncated_or_missing_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-40])
    with pytest.raises(ModelError, match=f"{name}.*; (restore|download)"):
        load_model(folder)
    (folder / name).unlink()
    with pytest.raises(ModelError, match=f"has no {name}"):
        load_model(folder)


@pytest.mark.parametrize("family", ["parakeet", "whisper"])
def test_the_decoder_loads_without_reading_the_encoder(folder, family):
    if family == "whisper":
        random_whisper.save(folder)
    expected = load_model(folder).decoder
    unreadable = np.ones(1, np.int8)
    edit_weights(folder, lambda old: old | {name: unreadable for name in old if "encoder" in name.split(".")})
    model = load_model(folder, encoder=False)
    for ours, theirs in zip(jax.tree.leaves(model.decoder), jax.tree.leaves(expected), strict=True):
        np.testing.assert_array_equal(ours, theirs)
    with pytest.raises(ModelError, match="without its encoder"):
        model.encode([np.zeros(8000, np.float32)])


def test_an_unknown_dtype_is_refused():
    with pytest.raises(ModelError, match="'float16'; choose one of 'float32', 'bfloat16', 'int8'"):
        load_model(TINY_MODEL, dtype="float16")


@pytest.mark.parametrize("stored", [ml_dtypes.bfloat16, np.float16, np.float64])
def test_weights_stored_in_any_float_load_in_the_dtype_asked_for(folder, stored):
    weights = safetensors.numpy.load_file(folder / "model.safetensors")
    rounded = {name: value.astype(stored) for name, value in weights.items()}
    edit_weights(folder, lambda _: {name: value.astype(np.float32) for name, value in rounded.items()})
    expected = load_model(folder)
    edit_weights(folder, lambda _: rounded)
    for ours, theirs in zip(jax.tree.leaves(load_model(folder).stages), jax.tree.leaves(expected.stages), strict=True):
        assert ours.dtype == np.float32
        np.testing.assert_array_equal(ours, theirs)


def test_a_file_replaced_while_it_is_read_still_gives_its_own_weights(folder):
    path = folder / "model.safetensors"
    tensors = open_safetensors(path)
    before = tensors[WEIGHT]()
    path.unlink()
    path.write_bytes(bytes(1000))
    np.testing.assert_array_equal(tensors[WEIGHT](), before)


def test_the_family_that_the_docs_add_works(folder, monkeypatch):
    page = (ROOT / "docs" / "models.md").read_text(encoding="utf-8").partition("## Adding a family")[2]
    family = {"__name__": __name__}
    exec(page.partition("```python")[2].partition("```")[0], family)
    monkeypatch.setitem(FAMILIES, "LinearForCTC", family["load"])

    edit_config(folder, architectures=["LinearForCTC"], num_mel_bins=8, pad_token_id=54)
    always_a = np.eye(55)[load_tokenizer(TINY_MODEL).piece_to_id("a")]
    edit_weights(folder, lambda _: {"encoder.output.weight": np.zeros((55, 8)), "encoder.output.bias": always_a})
    [result] = decode_batch(load_model(folder).encode([np.zeros(8000, np.float32)]))
    assert result.text == "a"

"""CAM++, on seeded weights. The expected values are from Kaldi's filter banks and the PyTorch network."""

import zlib

import jax
import numpy as np
import onnx
import pytest
import safetensors.numpy

from jaxbias.errors import ModelError
from jaxbias.models.campplus.files import FILES, load_campplus
from jaxbias.models.campplus.network import CamPlusPlus
from jaxbias.models.checkpoint import named_weights
from support.tones import hiss, speak

SAMPLES = hiss(speak("who is it"))[: 152 * 160]
EXPECTED = [3.9148, -1.9783, 3.7051, -2.5084, 3.2891, 5.1884]


def seeded_weights():
    def seeded(name, shape):
        values = np.random.default_rng(zlib.crc32(name.encode())).normal(size=shape)
        is_scale = len(shape) == 1 and name.endswith(("weight", "var"))
        return (1 + values / 10 if is_scale else values * np.sqrt(2 / np.prod(shape[1:] or 200))).astype(np.float32)

    weights = {name: seeded(name, weight.shape) for name, weight in named_weights({"": CamPlusPlus()}).items()}
    return {name: each for name, each in weights.items() if "dense.nonlinear" not in name or "running" in name}


def test_the_network_gives_pytorchs_embedding(tmp_path):
    safetensors.numpy.save_file(seeded_weights(), tmp_path / "model.safetensors")
    [embedding] = jax.jit(lambda network: network(SAMPLES[None]))(load_campplus(tmp_path))
    np.testing.assert_allclose(embedding[::32], EXPECTED, rtol=2e-3)


def test_int8_is_for_the_wide_products_alone(tmp_path):
    safetensors.numpy.save_file(seeded_weights(), tmp_path / "model.safetensors")
    exact, rounded = (load_campplus(tmp_path, dtype).xvector for dtype in ("float32", "int8"))
    assert sum(leaf.dtype == np.int8 for leaf in jax.tree.leaves(rounded)) == 52 + 3
    x = np.random.default_rng(0).normal(size=(2, 9, 128)).astype(np.float32)
    expected, found = (jax.jit(lambda layer: layer(x))(each.block1["tdnnd1"])[..., 128:] for each in (exact, rounded))
    assert 0 < np.std(found - expected) < 0.03 * np.std(expected)


def test_an_export_is_read_by_the_names_of_its_nodes(tmp_path):
    """PyTorch's exporter numbers the weights, names a list twice, and folds a norm into the convolution before it."""
    weights, nodes, stored = seeded_weights(), [], []
    folded = {"head.layer1.0.conv1": "head.layer1.0.bn1", "xvector.transit3.linear": "xvector.out_nonlinear.batchnorm"}
    weights |= {f"{layer}.bias": weights[f"{norm}.bias"] for layer, norm in folded.items()}
    for layer in sorted({name.rpartition(".")[0] for name in weights} - {*folded.values()}):
        kinds = ["weight", "bias", *(["running_mean", "running_var"] if f"{layer}.running_var" in weights else [])]
        inputs = {f"onnx::{len(nodes)}{kind}": weights.get(f"{layer}.{kind}") for kind in kinds}
        stored += [onnx.numpy_helper.from_array(each, name) for name, each in inputs.items() if each is not None]
        scope = layer.replace(".", "/").replace("layer1/0", "layer1/layer1.0")
        kind = "Conv" if len(kinds) == 2 else "BatchNormalization"
        nodes.append(onnx.helper.make_node(kind, ["x", *inputs], ["y"], name=f"/{scope}/{kind}"))
    onnx.save(onnx.helper.make_model(onnx.helper.make_graph(nodes, "", [], [], stored)), tmp_path / FILES[0])

    network = load_campplus(tmp_path)
    np.testing.assert_array_equal(network.head.layer1[0].conv1.weight[...], weights["head.layer1.0.conv1.weight"])
    shifted = network.head.layer1[0].bn1(np.ones(32, np.float32))
    np.testing.assert_allclose(shifted, 1 + weights["head.layer1.0.bn1.bias"], rtol=1e-6)


@pytest.mark.parametrize(("content", "message"), [(b"<html>", "cannot read"), (b"", "lacks weight")])
def test_a_damaged_export_is_named(tmp_path, content, message):
    (tmp_path / "voices.onnx").write_bytes(content)
    with pytest.raises(ModelError, match=message):
        load_campplus(tmp_path / "voices.onnx")

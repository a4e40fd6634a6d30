"""Reads CAM++ as it is published: a PyTorch state dict, or an ONNX export of one."""

import functools
import os
import re
from pathlib import Path

import jax.numpy as jnp
import numpy as np

from jaxbias.errors import ModelError
from jaxbias.io.hub import model_file
from jaxbias.models.campplus.network import EMBEDDING_SIZE, CamPlusPlus
from jaxbias.models.checkpoint import Checkpoint
from jaxbias.models.tensors import Tensors, open_weights

FILES = (
    "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
    "campplus_cn_en_common.pt",
    "campplus_cn_common.bin",
    "model.safetensors",
)

_IN_INT8 = r".*(tdnnd\d+\.linear1|transit\d\.linear)\.weight"
_NORM = ("weight", "bias", "running_mean", "running_var")
_LAST_NORM = "xvector.dense.nonlinear.batchnorm"  # it has no weight or bias of its own
# An export folds a norm into the convolution before it. These give the norm's name from the convolution's.
_FOLDED = {
    r"\.conv(\d)$": r".bn\1",
    r"\.shortcut\.0$": ".shortcut.1",
    r"\.(tdnn|dense)\.linear$": r".\1.nonlinear.batchnorm",
    r"(\.tdnnd\d+)\.linear1$": r"\1.nonlinear2.batchnorm",
    r"\.transit3\.linear$": ".out_nonlinear.batchnorm",
}


def load_campplus(name: str | os.PathLike[str], dtype: str = "float32") -> CamPlusPlus:
    """The network in a file, or in a folder or hub repository that has one of FILES."""
    path = Path(name) if Path(name).is_file() else model_file(name, *FILES)

    def tensors() -> Tensors:
        return {
            f"{_LAST_NORM}.weight": functools.partial(np.ones, EMBEDDING_SIZE),
            f"{_LAST_NORM}.bias": functools.partial(np.zeros, EMBEDDING_SIZE),
            **(_open_onnx(path) if path.suffix == ".onnx" else open_weights(path)),
        }

    network = CamPlusPlus()
    checkpoint = Checkpoint(os.fspath(name), {}, NotImplemented, tensors, files=lambda: [path])
    checkpoint.load({"": network}, jnp.dtype(dtype), in_int8=_IN_INT8)
    return network


def _open_onnx(path: Path) -> Tensors:
    """The weights under PyTorch's names, which an export keeps only in the names of its nodes."""
    try:
        import onnx
    except ImportError:
        raise ModelError(f"reading {path} needs onnx; install jaxbias with its `speakers` extra") from None
    try:
        graph = onnx.load(path, load_external_data=False).graph
        values = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    except Exception as error:  # protobuf's errors and those of onnx share no base class
        raise ModelError(f"cannot read {path} ({error}); download or copy it again") from error

    weights: dict[str, np.ndarray] = {}
    for node in graph.node:
        if node.op_type == "Identity" and node.input[0] in values:  # equal weights are stored once
            values[node.output[0]] = values[node.input[0]]
        scope = re.sub(r"/(\w+)(?=/\1\.)", "", node.name)  # "/layer1/layer1.0/" is "layer1.0"
        layer = ".".join(scope.split("/")[1:-1])
        if node.op_type in ("Conv", "BatchNormalization"):
            stored = zip(_NORM, node.input[1:], strict=False)
            weights |= {f"{layer}.{kind}": values[key] for kind, key in stored if key in values}
        for convolution, norm in _FOLDED.items():
            if node.op_type == "Conv" and f"{layer}.bias" in weights and re.search(convolution, layer):
                bias = weights.pop(f"{layer}.bias")
                shift = np.ones_like(bias), bias, np.zeros_like(bias), np.full_like(bias, 1 - 1e-5)
                weights |= {f"{re.sub(convolution, norm, layer)}.{k}": v for k, v in zip(_NORM, shift, strict=True)}
    return {name: functools.partial(np.asarray, weight) for name, weight in weights.items()}

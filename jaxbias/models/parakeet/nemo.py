"""Presents a FastConformer's .nemo file as the checkpoint that transformers would have for it."""

import functools
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jaxbias.errors import ModelError
from jaxbias.io import nemo_file
from jaxbias.models.checkpoint import Checkpoint
from jaxbias.models.tensors import Tensors, open_pickled
from jaxbias.tokenizers import load_tokenizer

_NETWORKS = {("ConformerEncoder", "RNNTDecoder"), ("ConformerEncoder", "ConvASRDecoder")}

# Settings that change what a network computes, with the values that are implemented. NeMo's default comes first,
# but for the two settings in `_OTHER_DEFAULTS`.
_IMPLEMENTED: dict[str, tuple[Any, ...]] = {
    "preprocessor.sample_rate": (16000,),
    "preprocessor.window_size": (0.025,),
    "preprocessor.window_stride": (0.01,),
    "preprocessor.window": ("hann",),
    "preprocessor.n_fft": (512, None),
    "preprocessor.normalize": ("per_feature",),
    "preprocessor.preemph": (0.97,),
    "preprocessor.lowfreq": (0,),
    "preprocessor.highfreq": (None, 8000),
    "preprocessor.mel_norm": ("slaney",),
    "preprocessor.mag_power": (2,),
    "preprocessor.log": (True,),
    "preprocessor.log_zero_guard_type": ("add",),
    "preprocessor.log_zero_guard_value": (2**-24,),
    "preprocessor.exact_pad": (False,),
    "encoder.subsampling": ("dw_striding",),
    "encoder.causal_downsampling": (False,),
    "encoder.reduction": (None,),
    "encoder.self_attention_model": ("rel_pos",),
    "encoder.att_context_size": (None, [-1, -1]),
    "encoder.conv_context_size": (None,),
    "encoder.conv_norm_type": ("batch_norm",),
    "decoder.blank_as_pad": (True,),
    "joint.jointnet.activation": ("relu",),
}
_OTHER_DEFAULTS = {"preprocessor.window_size": 0.02, "encoder.subsampling": "striding"}

# From NeMo's names for weights to those of transformers.
_RENAMED = {
    r"pre_encode\.conv": "subsampling.layers",
    r"pre_encode\.out": "subsampling.linear",
    r"linear_([qkv])": r"\1_proj",
    r"linear_out": "o_proj",
    r"linear_pos": "relative_k_proj",
    r"pos_bias_": "bias_",
    r"batch_norm": "norm",
    r"^decoder\.prediction\.embed": "decoder.embedding",
    r"^decoder\.prediction\.dec_rnn": "decoder",
    r"^joint\.pred": "decoder.decoder_projector",
    r"^joint\.enc": "encoder_projector",
    r"^joint\.joint_net\.\d": "joint.head",
    r"^decoder\.decoder_layers\.0": "ctc_head",
}
_UNUSED = ("preprocessor.", "ctc_decoder.")  # the window and the mel filters, and a hybrid model's second head


def open_nemo(path: Path) -> Checkpoint:
    return Checkpoint(
        str(path),
        _translate(path, nemo_file.read_config(path)),
        lambda blank_id: load_tokenizer(path, blank_id=blank_id),
        lambda: _tensors(path),
        lambda: [path],
    )


def _translate(path: Path, nemo: Mapping[str, Any]) -> dict[str, Any]:
    """The config.json that stands for the configuration `nemo`."""

    def setting(key: str, *default: Any) -> Any:
        try:
            return functools.reduce(lambda section, name: section[name], key.split("."), nemo)
        except (KeyError, TypeError):
            if default:
                return default[0]
            raise ModelError(f"the configuration in {path} has no {key}; save it again with NeMo's `save_to`") from None

    encoder, decoder = (setting(f"{part}._target_", "none").rpartition(".")[2] for part in ("encoder", "decoder"))
    if (encoder, decoder) not in _NETWORKS:
        raise ModelError(
            f"the encoder of {path} is {encoder} and its decoder is {decoder}; "
            "as .nemo files, jaxbias supports FastConformer TDT, RNN-T and CTC models"
        )
    for key, values in _IMPLEMENTED.items():
        if (value := setting(key, _OTHER_DEFAULTS.get(key, values[0]))) not in values:
            raise ModelError(f"{path} sets {key} to {value!r}; use a model that has {values[0]!r} there")

    width, channels = setting("encoder.d_model"), setting("encoder.subsampling_conv_channels", -1)
    sizes = {
        "hidden_size": width,
        "intermediate_size": width * setting("encoder.ff_expansion_factor", 4),
        "num_hidden_layers": setting("encoder.n_layers"),
        "num_attention_heads": setting("encoder.n_heads", 4),
        "num_mel_bins": setting("encoder.feat_in"),
        "conv_kernel_size": setting("encoder.conv_kernel_size", 31),
        "subsampling_conv_channels": width if channels == -1 else channels,
        "subsampling_factor": setting("encoder.subsampling_factor", 4),
        "attention_bias": setting("encoder.use_bias", True),
        "convolution_bias": setting("encoder.use_bias", True),
        "scale_input": setting("encoder.xscaling", True),
    }
    if decoder == "ConvASRDecoder":
        blank = setting("decoder.num_classes")
        return {
            "architectures": ["ParakeetForCTC"],
            "encoder_config": sizes,
            "vocab_size": blank + 1,
            "pad_token_id": blank,
        }
    blank, durations = setting("decoder.vocab_size"), setting("decoding.durations", None) or ()
    return {
        "architectures": ["ParakeetForTDT" if durations else "ParakeetForRNNT"],
        "encoder_config": sizes,
        "vocab_size": blank + 1,
        "blank_token_id": blank,
        "decoder_hidden_size": setting("decoder.prednet.pred_hidden"),
        "num_decoder_layers": setting("decoder.prednet.pred_rnn_layers"),
        "joint_hidden_size": setting("joint.jointnet.joint_hidden"),
        "durations": durations,
        "max_symbols_per_step": setting("decoding.greedy.max_symbols", None) or 10,
    }


def _tensors(path: Path) -> Tensors:
    with nemo_file.open_member(path, "model_weights.ckpt") as file:
        stored = open_pickled(file, path)
    return {_renamed(name): tensor for name, tensor in stored.items() if not name.startswith(_UNUSED)}


def _renamed(name: str) -> str:
    for theirs, ours in _RENAMED.items():
        name = re.sub(theirs, ours, name)
    return name

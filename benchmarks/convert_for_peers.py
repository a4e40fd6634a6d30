"""Converts a model in the format of transformers for the peer that runs it fastest. It does not import jaxbias.

    python benchmarks/convert_for_peers.py MODEL FOLDER

Parakeet TDT becomes the ONNX files of onnx-asr, in float32 and int8. Whisper becomes those of faster-whisper.
"""

import json
import sys
from pathlib import Path

import torch
import transformers

OPSET = 17


class Pointwise(torch.nn.Module):
    """A convolution of width 1 as a matrix product, for which ONNX Runtime has its fastest int8 kernels."""

    def __init__(self, convolution: torch.nn.Conv1d) -> None:
        super().__init__()
        self.weight, self.bias = torch.nn.Parameter(convolution.weight[..., 0]), convolution.bias

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.linear(x.transpose(1, 2), self.weight, self.bias).transpose(1, 2)


class Encoder(torch.nn.Module):
    """From features [B, M, F] and their lengths to projected frames [B, J, T] and theirs."""

    def __init__(self, model: transformers.ParakeetForTDT) -> None:
        super().__init__()
        self.encoder, self.projector = model.encoder, model.encoder_projector
        for module in (layer.conv for layer in self.encoder.layers):
            module.pointwise_conv1 = Pointwise(module.pointwise_conv1)
            module.pointwise_conv2 = Pointwise(module.pointwise_conv2)

    def forward(self, features: torch.Tensor, lengths: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        found = self.encoder(features.transpose(1, 2), torch.arange(features.shape[2]) < lengths[:, None])
        return self.projector(found.last_hidden_state).transpose(1, 2), found.attention_mask.long().sum(dim=1)


class Step(torch.nn.Module):
    """The predictor and the joint for one token and one frame, with the inputs and outputs of NeMo's export."""

    def __init__(self, model: transformers.ParakeetForTDT) -> None:
        super().__init__()
        self.predictor, self.joint = model.decoder, model.joint

    def forward(
        self, frame: torch.Tensor, token: torch.Tensor, length: torch.Tensor, *state: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        output, state = self.predictor.lstm(self.predictor.embedding(token), state)
        return self.joint(self.predictor.decoder_projector(output), frame.transpose(1, 2)), length + 0, *state


def for_onnx_asr(name: str, folder: Path) -> None:
    from onnxruntime.quantization import quantize_dynamic

    model = transformers.ParakeetForTDT.from_pretrained(name, dtype="float32", attn_implementation="eager").eval()
    config, bands = model.config, model.config.encoder_config.num_mel_bins
    has_vnni = "vnni" in Path("/proc/cpuinfo").read_text()  # without it, sums of full 8-bit products saturate
    width, one = config.decoder_hidden_size, torch.ones(1, dtype=torch.int32)

    def export(part: str, module: torch.nn.Module, inputs: dict, outputs: list[str], axes: dict | None = None) -> None:
        names = {"input_names": list(inputs), "output_names": outputs, "dynamic_axes": axes}
        file = folder / f"{part}-model.onnx"
        torch.onnx.export(module.eval(), tuple(inputs.values()), str(file), **names, opset_version=OPSET, dynamo=False)
        int8 = file.with_suffix(".int8.onnx")
        quantize_dynamic(file, int8, ["MatMul", "LSTM"], per_channel=True, reduce_range=not has_vnni)

    step = {"encoder_outputs": torch.zeros(1, width, 1), "targets": one[None], "target_length": one}
    step |= {f"input_states_{part}": torch.zeros(config.num_decoder_layers, 1, width) for part in (1, 2)}
    export("decoder_joint", Step(model), step, ["outputs", "lengths", "output_states_1", "output_states_2"])
    audio = {"audio_signal": torch.zeros(2, bands, 50), "length": torch.tensor([49, 30])}
    axes = {"audio_signal": {0: "clips", 2: "frames"}, "length": {0: "clips"}}
    export("encoder", Encoder(model), audio, ["outputs", "encoded_lengths"], axes)

    pieces = transformers.AutoTokenizer.from_pretrained(name).convert_ids_to_tokens(list(range(config.blank_token_id)))
    lines = (f"{piece} {token}\n" for token, piece in enumerate([*pieces, "<blk>"]))
    (folder / "vocab.txt").write_text("".join(lines), encoding="utf-8")
    (folder / "config.json").write_text(json.dumps({"model_type": "nemo-conformer-tdt", "features_size": bands}))


def for_faster_whisper(name: str, folder: Path) -> None:
    """It rounds the weights to int8 as it loads them."""
    from ctranslate2.converters import TransformersConverter

    converter = TransformersConverter(name, copy_files=["tokenizer.json", "preprocessor_config.json"])
    converter.convert(str(folder), force=True)


def main(name: str, folder: str) -> None:
    Path(folder).mkdir(parents=True)  # it must be new, since a converter may empty it
    is_whisper = transformers.AutoConfig.from_pretrained(name).model_type == "whisper"
    (for_faster_whisper if is_whisper else for_onnx_asr)(name, Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])

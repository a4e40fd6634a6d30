"""Has NeMo save small random models in tests/data/nemo, each with what NeMo computes from it for one clip.

From the repository's root, in an environment with nemo-toolkit[asr]==3.0.0: python -m tools.make_nemo_samples
"""

import io
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import sentencepiece
import torch
from nemo.collections.asr import models
from omegaconf import OmegaConf

from support.paths import DATA
from support.tones import hiss, speak

TEXT = "the quick brown fox jumps over the lazy dog"
MODULES = "nemo.collections.asr.modules"
MELS, WIDTH, PIECES, DURATIONS = 16, 16, 32, [0, 1, 2, 3, 4]


def encoder(**settings: Any) -> dict[str, Any]:
    return {
        "preprocessor": {
            "_target_": f"{MODULES}.AudioToMelSpectrogramPreprocessor",
            "window_size": 0.025,
            "features": MELS,
            "n_fft": 512,
            "pad_to": 0,
        },
        "encoder": {
            "_target_": f"{MODULES}.ConformerEncoder",
            "feat_in": MELS,
            "n_layers": 2,
            "d_model": WIDTH,
            "n_heads": 2,
            "ff_expansion_factor": 2,
            "subsampling": "dw_striding",
            "subsampling_factor": 8,
            "subsampling_conv_channels": 4,
            "conv_kernel_size": 9,
            **settings,
        },
    }


def ctc() -> dict[str, Any]:
    return {"decoder": {"_target_": f"{MODULES}.ConvASRDecoder", "feat_in": WIDTH, "num_classes": -1, "vocabulary": []}}


def transducer(layers: int, dropout: float, durations: list[int] | None = None) -> dict[str, Any]:
    """Dropout matters because it renumbers the joint's layers."""
    tdt = {"model_type": "tdt", "durations": durations} if durations else {}
    return {
        "model_defaults": {"enc_hidden": WIDTH, "pred_hidden": 8},
        "decoder": {"_target_": f"{MODULES}.RNNTDecoder", "prednet": {"pred_hidden": 8, "pred_rnn_layers": layers}},
        "joint": {
            "_target_": f"{MODULES}.RNNTJoint",
            "jointnet": {"joint_hidden": 12, "activation": "relu", "dropout": dropout},
            "num_extra_outputs": len(durations or ()),
        },
        "decoding": {"strategy": "greedy_batch", "greedy": {"max_symbols": 3}, **tdt},
        "loss": {"loss_name": "tdt_pytorch", "tdt_pytorch_kwargs": {"durations": durations}} if durations else {},
    }


SAMPLES = {
    "ctc": (models.EncDecCTCModelBPE, encoder(subsampling_factor=4) | ctc()),
    "rnnt": (models.EncDecRNNTBPEModel, encoder() | transducer(1, 0.0)),
    "tdt": (models.EncDecRNNTBPEModel, encoder(use_bias=False, xscaling=False) | transducer(2, 0.2, DURATIONS)),
    "hybrid": (models.EncDecHybridRNNTCTCBPEModel, encoder() | transducer(1, 0.2, DURATIONS) | {"aux_ctc": ctc()}),
}


def train_tokenizer(folder: Path) -> None:
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([TEXT]),
        model_writer=model,
        model_type="bpe",
        vocab_size=PIECES,
        normalization_rule_name="identity",
        bos_id=-1,
        eos_id=-1,
    )
    (folder / "tokenizer.model").write_bytes(model.getvalue())
    (folder / "vocab.txt").touch()


@torch.no_grad()
def save(name: str, model: Any) -> None:
    for key, tensor in model.state_dict().items():
        if tensor.is_floating_point() and not key.startswith("preprocessor."):
            tensor.uniform_(0.5, 1.5) if key.endswith("running_var") else tensor.add_(torch.randn_like(tensor) * 0.2)
    if hasattr(model, "joint"):
        model.decoder.prediction.embed.weight[-1] = 0  # the blank's, which training never changes
    model.eval().save_to(str(DATA / "nemo" / f"{name}.nemo"))
    clip = hiss(speak("quick brown fox"))
    features, frames = model.preprocessor(input_signal=torch.tensor(clip[None]), length=torch.tensor([len(clip)]))
    states, frames = model.encoder(audio_signal=features, length=frames)
    [hypothesis] = model.transcribe([clip], verbose=False)
    np.savez(DATA / "nemo" / f"{name}.npz", states=states[0].T[: frames[0]], text=hypothesis.text)


def main() -> None:
    torch.manual_seed(0)
    (DATA / "nemo").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        train_tokenizer(Path(folder))
        for name, (kind, config) in SAMPLES.items():
            save(
                name,
                kind(OmegaConf.create({"sample_rate": 16000, "tokenizer": {"dir": folder, "type": "bpe"}, **config})),
            )


if __name__ == "__main__":
    main()

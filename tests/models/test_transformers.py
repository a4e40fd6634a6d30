"""Compares Parakeet with its implementation in transformers."""

import dataclasses
import json
import shutil

import jax
import numpy as np
import pytest

from jaxbias import decode_batch, load_audio, load_model
from jaxbias.io.hub import DEFAULT_MODEL
from support.tones import hiss, speak
from tests.paths import SHARED, TINY_MODEL

pytestmark = pytest.mark.torch

CLIPS = [hiss(speak("the quick brown fox"))[:-77], hiss(speak("hello"))]
SIZES = {
    "hidden_size": 16,
    "intermediate_size": 24,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_mel_bins": 80,
    "subsampling_conv_channels": 4,
}
PLAIN = {"attention_bias": False, "convolution_bias": False, "scale_input": False}
TRANSDUCER = {"blank_token_id": 54, "decoder_hidden_size": 8}


@dataclasses.dataclass
class Pair:
    ours: object
    theirs: object
    inputs: dict


@pytest.fixture(scope="module", params=["CTC", "RNNT", "TDT"])
def pair(request, tmp_path_factory):
    """A small model in which every weight is random, as saved by transformers."""
    import torch
    import transformers

    kind, folder = request.param, tmp_path_factory.mktemp("model")
    config = getattr(transformers, f"Parakeet{kind}Config")(
        vocab_size=55,
        encoder_config=SIZES | PLAIN if kind == "TDT" else SIZES,
        **({"pad_token_id": 54} if kind == "CTC" else TRANSDUCER),
    )
    torch.manual_seed(0)
    theirs = getattr(transformers, f"ParakeetFor{kind}")(config).eval().requires_grad_(False)
    for name, tensor in theirs.state_dict().items():
        if tensor.is_floating_point():
            tensor.uniform_(0.5, 1.5) if name.endswith("running_var") else tensor.add_(torch.randn_like(tensor) * 0.2)
    theirs.save_pretrained(folder)
    shutil.copy(TINY_MODEL / "tokenizer.json", folder)
    inputs = transformers.ParakeetFeatureExtractor()(CLIPS, sampling_rate=16000, return_tensors="pt")
    return Pair(load_model(folder), theirs, inputs)


def test_every_stage_matches(pair):
    output = pair.theirs.encoder(**pair.inputs, output_hidden_states=True)
    masks = [pair.inputs["attention_mask"], *[output.attention_mask] * 3]
    x, lengths = np.stack([np.pad(clip, (0, 61440 - len(clip))) for clip in CLIPS]), np.array(list(map(len, CLIPS)))
    for stage, expected, mask in zip(
        pair.ours.stages, [pair.inputs["input_features"], *output.hidden_states], masks, strict=True
    ):
        x, lengths = dataclasses.replace(pair.ours, stages=(stage,)).forward(x, lengths)
        assert lengths.tolist() == mask.sum(-1).tolist()
        atol = 5e-3 if stage is pair.ours.stages[0] else 1e-3  # a logarithm magnifies rounding in a silent band
        for ours, theirs, length in zip(np.asarray(x), expected.numpy(), lengths.tolist(), strict=True):
            np.testing.assert_allclose(ours[:length], theirs[:length], atol=atol, err_msg=type(stage).__name__)


def test_the_head_matches(pair):
    import torch

    states, tokens = torch.randn(1, 3, 16), torch.tensor([[54, 7, 30]])
    decoder = pair.ours.decoder
    ours = decoder.project(decoder.params, states[0].numpy())
    if hasattr(pair.theirs, "ctc_head"):
        theirs = pair.theirs.ctc_head(states)
    else:
        theirs = pair.theirs.joint(pair.theirs.decoder(tokens), pair.theirs.encoder_projector(states))
        _, outputs = jax.lax.scan(
            lambda state, token: decoder.predict(decoder.params, state, token)[::-1],
            decoder.init(decoder.params),
            tokens[0].numpy(),
        )
        ours = jax.vmap(decoder.joint, (None, 0, 0))(decoder.params, ours, outputs)
    np.testing.assert_allclose(ours, theirs[0], atol=1e-5)


@pytest.mark.download
@pytest.mark.shared
def test_the_real_model_matches_on_real_speech():
    from benchmarks.parity import Peer

    folder = SHARED / "librispeech"
    rows = [json.loads(line) for line in (folder / "manifest.jsonl").read_text().splitlines()]
    clips = [load_audio(folder / row["audio_filepath"]) for row in rows if 3 < row["duration"] < 5][:3]
    expected = Peer(DEFAULT_MODEL).transcribe(clips)
    encoded = load_model().encode(clips)
    assert [result.text for result in decode_batch(encoded)] == [text for _, text in expected]
    for ours, length, (theirs, _) in zip(np.asarray(encoded.states), encoded.lengths.tolist(), expected, strict=True):
        np.testing.assert_allclose(ours[:length], theirs, atol=1e-3)

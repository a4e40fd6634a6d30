"""Compares Whisper with its implementation in transformers."""

import jax
import numpy as np
import pytest

from jaxbias import decode_batch, load_model
from tests.models import random_whisper
from tests.models.random_whisper import ID, SECONDS, clips

pytestmark = pytest.mark.torch


@pytest.mark.parametrize(
    "saved",
    [{"decoder_layers": 2}, {"multilingual": False, "mels": 128, "width": 40, "stored": np.float16}],
    ids=["multilingual", "English, with the bands, many heads and storage of large-v3"],
)
def test_states_logits_and_text_match(tmp_path, saved):
    import torch
    import transformers

    folder = random_whisper.save(tmp_path, **saved)
    ours = load_model(folder)
    theirs = transformers.WhisperForConditionalGeneration.from_pretrained(folder, dtype="float32").requires_grad_(False)
    extractor = transformers.WhisperFeatureExtractor(theirs.config.num_mel_bins, chunk_length=SECONDS)
    features = extractor(clips(), sampling_rate=16000, return_tensors="pt").input_features
    encoded = ours.encode(clips())
    np.testing.assert_allclose(encoded.states, theirs.model.encoder(features).last_hidden_state, atol=1e-3)

    head, text = ours.decoder.params, [ID["Ġa"], ID["b"], ID["Ġc"]]
    language = theirs.detect_language(features[:1]).tolist() if head.languages.size else []
    prompt = [*head.prompt[:1], *language, *head.prompt[1 + len(language) :]]
    expected = theirs(features[:1], decoder_input_ids=torch.tensor([prompt + text])).logits[0]
    audio, past, token, silence = jax.jit(ours.decoder.start)(head, encoded.states[0], head.cache(len(text) + 1))
    np.testing.assert_allclose(silence, expected[0].softmax(-1)[ID["nospeech"]], rtol=1e-2)
    for place, read in enumerate([int(token), *text]):
        logits, _, past = jax.jit(ours.decoder.step)(head, audio, past, read, place)
        allowed = np.asarray(logits) > -1e9
        np.testing.assert_allclose(logits[allowed], expected[len(prompt) - 1 + place].numpy()[allowed], atol=1e-3)

    generated = theirs.generate(features, task="transcribe" if language else None)
    for result, tokens in zip(decode_batch(encoded), generated.tolist(), strict=True):
        assert list(result.tokens) == [token for token in tokens if token != ID["endoftext"]]

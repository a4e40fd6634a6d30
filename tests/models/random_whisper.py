"""A very small Whisper with random weights, saved as the hub's are."""

import json
import string

import numpy as np
import safetensors.numpy
import tokenizers

from jaxbias.models.checkpoint import named_weights
from jaxbias.models.whisper.decoder import TextDecoder
from jaxbias.models.whisper.encoder import WhisperConfig, encoder_stages

LANGUAGES = ("en", "de", "ja")
TEXT = ["Ġ", "#", *string.ascii_lowercase, *(f"Ġ{letter}" for letter in string.ascii_lowercase)]
NAMES = ["endoftext", "startoftranscript", *LANGUAGES, "translate", "transcribe", "nospeech", "notimestamps"]
PIECES = [*TEXT, *(f"<|{name}|>" for name in NAMES), "<|0.00|>"]
ID = {piece.strip("<|>"): token for token, piece in enumerate(PIECES)}
SECONDS = 2


def save(folder, *, multilingual=True, mels=80, decoder_layers=1, width=16, stored=np.float32, **generation):
    sizes = {
        "vocab_size": len(PIECES),
        "d_model": width,
        "encoder_layers": 1,
        "encoder_attention_heads": 2,
        "encoder_ffn_dim": 24,
        "decoder_layers": decoder_layers,
        "decoder_attention_heads": width // 4,
        "decoder_ffn_dim": 20,
        "num_mel_bins": mels,
        "max_source_positions": SECONDS * 50,
        "max_target_positions": 16,
    }
    ends = dict.fromkeys(["eos_token_id", "bos_token_id", "pad_token_id"], ID["endoftext"])
    ends["decoder_start_token_id"] = ID["startoftranscript"]
    rules = {
        **ends,
        "is_multilingual": multilingual,
        "max_length": 16,
        "no_timestamps_token_id": ID["notimestamps"],
        "suppress_tokens": [ID["#"], *range(ID["startoftranscript"], len(PIECES))],
        "begin_suppress_tokens": [ID["Ġ"], ID["endoftext"]],
        "alignment_heads": [[0, 1], [0, 2]],
    }
    if multilingual:
        rules["lang_to_id"] = {f"<|{code}|>": ID[code] for code in LANGUAGES}
        rules["task_to_id"] = {task: ID[task] for task in ("translate", "transcribe")}
    config = {"architectures": ["WhisperForConditionalGeneration"], "model_type": "whisper", **sizes, **ends}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "generation_config.json").write_text(json.dumps(rules | generation))

    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE({piece: ID[piece] for piece in TEXT}, []))
    tokenizer.pre_tokenizer, tokenizer.decoder = tokenizers.pre_tokenizers.ByteLevel(), tokenizers.decoders.ByteLevel()
    tokenizer.add_tokens(PIECES[len(TEXT) :])
    tokenizer.save(str(folder / "tokenizer.json"))

    networks = {f"model.encoder.{prefix}": stage for prefix, stage in encoder_stages(WhisperConfig(**sizes)).items()}
    networks["model.decoder."] = TextDecoder(WhisperConfig(**sizes))
    rng, tensors = np.random.default_rng(0), {}
    for name, weight in named_weights(networks).items():
        spread = 0.05 if name.endswith("bias") else 1 if "embed" in name else 1.5 / np.prod(weight.shape[1:]) ** 0.5
        tensors[name] = (spread * rng.standard_normal(weight.shape)).astype(stored)
    safetensors.numpy.save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    return folder


def clips():
    """Loud tones in noise, of four pitches and lengths."""
    rng = np.random.default_rng(1)
    return [
        np.float32(0.3 * np.sin(np.arange(samples) * pitch) + noise * rng.standard_normal(samples))
        for samples, pitch, noise in [(32000, 0.1, 0.3), (20001, 0.9, 0.001), (16000, 2.0, 0.03), (9000, 0.3, 0.0001)]
    ]

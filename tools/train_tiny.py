"""Trains checkpoints/tiny-tdt on the tones of support/tones.py. From the repository's root: python -m tools.train_tiny

The place of every letter is known, so each frame has a target and no transducer lattice is needed: a frame writes the
letter that it falls in, or a blank, and its duration leads to the middle of the next letter.
"""

import dataclasses
import json
import string
from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
import safetensors.numpy
import tokenizers
from flax import nnx

from jaxbias.models.checkpoint import named_weights
from jaxbias.models.features import HOP, LogMel
from jaxbias.models.parakeet.conformer import Conformer, ConformerConfig
from jaxbias.models.parakeet.model import TransducerConfig, TransducerHead
from support.tones import LETTER_SECONDS, SOUNDS_LIKE, speak

FOLDER = Path(__file__).parent.parent / "checkpoints" / "tiny-tdt"
LETTERS = string.ascii_lowercase
PIECES = ["<unk>", "▁", *LETTERS, *(f"▁{letter}" for letter in LETTERS)]
BLANK = len(PIECES)
ENCODER = ConformerConfig(
    hidden_size=48,
    intermediate_size=96,
    num_hidden_layers=2,
    num_attention_heads=2,
    num_mel_bins=32,
    conv_kernel_size=5,
    subsampling_conv_channels=16,
    attention_bias=False,
    convolution_bias=False,
    scale_input=False,
)
HEAD = TransducerConfig(BLANK + 1, BLANK, decoder_hidden_size=48, durations=(0, 1, 2, 3, 4))
FRAME = HOP * ENCODER.subsampling_factor  # samples
LETTER_FRAMES = LETTER_SECONDS / ENCODER.frame_seconds
RARER_SHARE = 0.4  # of "k" in the sound that it shares with "c"
CLIPS, STEPS, BATCH, CROP = 1500, 2500, 10, 48


class Frames(NamedTuple):
    features: np.ndarray  # [..., T, 8, M]
    tokens: np.ndarray  # [..., T]
    durations: np.ndarray  # [..., T]


def token_targets() -> np.ndarray:
    """[V, V]: the probabilities that the model should give when each token is spoken."""
    targets = np.eye(BLANK + 1, dtype=np.float32)
    for rare, common in SOUNDS_LIKE.items():
        for edge in "", "▁":
            pair = [PIECES.index(edge + rare), PIECES.index(edge + common)]
            targets[np.ix_(pair, pair)] = RARER_SHARE, 1 - RARER_SHARE
    return optax.smooth_labels(targets, 0.005)


def random_clip(rng: np.random.Generator) -> Frames:
    """Random words, off the grid of frames, at any loudness, in any amount of silence and noise."""
    length = rng.choice([16, 32, 64, 256], p=[0.3, 0.3, 0.3, 0.1])
    words = ["".join(rng.choice(list(LETTERS), rng.integers(1, 9))) + " " * rng.geometric(0.7) for _ in range(length)]
    room = int(length / LETTER_FRAMES) - 2
    text = "".join(words)[: rng.choice([room, rng.integers(room)])]
    speech = speak(text) * 10 ** rng.uniform(-1.5, 0.4)
    start = rng.integers(length * FRAME - len(speech) + 1)
    samples = np.pad(speech, (start, length * FRAME - len(speech) - start))
    noise = rng.normal(size=len(samples)) * (speech.max() or 1) * 10 ** rng.uniform(-4.5, -1.2)
    noise[start + len(speech) :] *= rng.integers(2)  # a recording may be padded with digital silence
    samples += noise * (rng.random() < 0.6)
    features, _ = jax.jit(LogMel.__call__)(LogMel(ENCODER.num_mel_bins), samples[None], np.array([len(samples)]))

    tokens, durations = np.full(length, BLANK), np.full(length, 4)
    places = np.floor((np.arange(length) - start / FRAME) / LETTER_FRAMES).astype(int) - 1  # each frame's character
    for place in reversed([place for place, char in enumerate(text) if char != " "]):
        tokens[places == place] = PIECES.index(("▁" if f" {text}"[place] == " " else "") + text[place])
        distance = round(start / FRAME + (place + 1.5) * LETTER_FRAMES) - np.arange(length)
        near = (places < place) & (distance < 8)
        durations[near] = np.where(distance > 4, 3, distance)[near]  # 3 stops short of the letter's uncertain edge
    return Frames(np.asarray(features).reshape(length, ENCODER.subsampling_factor, -1), tokens, durations)


def initialise(networks: dict[str, nnx.Module], rng: np.random.Generator) -> None:
    for name, weight in named_weights(networks).items():
        if len(weight.shape) > 1:
            value = rng.normal(size=weight.shape) / np.sqrt(np.prod(weight.shape[1:]))
        else:
            value = np.full(weight.shape, name.endswith(("weight", "running_var")))
        weight.set_value(value.astype(np.float32))


def loss(networks: dict[str, nnx.Module], batch: Frames, lengths: jax.Array, history: jax.Array) -> jax.Array:
    """Letters are drawn independently, so the predictor is given a random `history` [T] and learns to expect any."""
    encoder, head = networks["encoder."], networks[""]
    states, frames = batch.features.reshape(BATCH, -1, ENCODER.num_mel_bins), lengths * ENCODER.subsampling_factor
    for stage in encoder.stages[1:]:
        states, frames = stage(states, frames)
    _, outputs = jax.lax.scan(lambda state, token: head.predict(state, token)[::-1], head.init(), history)
    logits = jnp.vectorize(head.logits, signature="(j),(j)->(v)")(head.project(states), outputs)
    token_logits, duration_logits = jnp.split(logits, [BLANK + 1], axis=-1)
    losses = optax.softmax_cross_entropy(token_logits, jnp.asarray(token_targets())[batch.tokens])
    losses += optax.softmax_cross_entropy_with_integer_labels(duration_logits, batch.durations) / 2
    return losses.mean(where=jnp.arange(CROP) < frames[:, None])


def train(networks: dict[str, nnx.Module], rng: np.random.Generator) -> dict[str, nnx.Module]:
    data = jax.tree.map(lambda *clips: np.concatenate(clips), *(random_clip(rng) for _ in range(CLIPS)))
    statistics = jax.tree.map_with_path(lambda path, _: "running_" in jax.tree_util.keystr(path), networks)
    schedule = optax.warmup_cosine_decay_schedule(0, 6e-3, STEPS // 20, STEPS)
    optimiser = optax.chain(
        optax.clip_by_global_norm(1), optax.adamw(schedule, weight_decay=0.03), optax.freeze(statistics)
    )
    leaves, structure = jax.tree.flatten((networks, optimiser.init(networks)))

    @jax.jit
    def step(leaves: list[jax.Array], *inputs: Frames | np.ndarray) -> tuple[list[jax.Array], jax.Array]:
        networks, state = structure.unflatten(leaves)
        value, gradients = jax.value_and_grad(loss)(networks, *inputs)
        updates, state = optimiser.update(gradients, state, networks)
        return jax.tree.leaves((optax.apply_updates(networks, updates), state)), value

    for count in range(1, STEPS + 1):
        crops = rng.integers(len(data.tokens) - CROP, size=(BATCH, 1)) + np.arange(CROP)
        lengths = np.minimum(rng.integers(4, 4 * CROP, BATCH), CROP)
        history = np.append(BLANK, rng.integers(BLANK, size=CROP - 1))
        leaves, value = step(leaves, Frames(*(field[crops] for field in data)), lengths, history)
        if count % 250 == 0:
            print(f"step {count}: loss {value:.3f}", flush=True)
    return structure.unflatten(leaves)[0]


def save(networks: dict[str, nnx.Module]) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    weights = {name: np.asarray(weight[...]) for name, weight in named_weights(networks).items()}
    safetensors.numpy.save_file(weights, FOLDER / "model.safetensors")
    config = {
        "architectures": ["ParakeetForTDT"],
        "model_type": "parakeet_tdt",
        "encoder_config": dataclasses.asdict(ENCODER) | {"num_key_value_heads": ENCODER.num_attention_heads},
        **{name: value for name, value in dataclasses.asdict(HEAD).items() if value is not None},
    }
    (FOLDER / "config.json").write_text(json.dumps(config, indent=2) + "\n")
    ids = {piece: token for token, piece in enumerate(PIECES)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(ids, [("▁", char) for char in LETTERS], unk_token="<unk>"))
    tokenizer.pre_tokenizer, tokenizer.decoder = tokenizers.pre_tokenizers.Metaspace(), tokenizers.decoders.Metaspace()
    tokenizer.add_special_tokens(["<unk>", "<blank>"])
    tokenizer.save(str(FOLDER / "tokenizer.json"))


def main() -> None:
    rng = np.random.default_rng(0)
    networks = {"encoder.": Conformer(ENCODER), "": TransducerHead(HEAD, ENCODER.hidden_size)}
    initialise(networks, rng)
    save(train(networks, rng))


if __name__ == "__main__":
    main()

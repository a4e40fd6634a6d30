"""Biases an RNN-T of your own, written as plain JAX functions with blank 0, inside your own shard_map.

    JAX_NUM_CPU_DEVICES=2 python examples/own_transducer.py

The weights are set by hand, so there is nothing to download. This model hears one letter a frame. To it "k" sounds
like "c" and "z" like "s", and it leans to the commoner letter of each pair.

Axes: B clips, T frames, D sounds, V tokens.
"""

import string

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, PartitionSpec

import jaxbias

BLANK = 0
PIECES = ["<blank>", " ", *string.ascii_lowercase]
SOUNDS_LIKE = {"k": "c", "z": "s"}

Params = dict[str, jax.Array]


def init(params: Params) -> jax.Array:
    """The predictor's state, which may be any pytree. Here it is the sound [D] of the last token."""
    return jnp.zeros_like(params["sounds"][BLANK])


def predict(params: Params, state: jax.Array, token: jax.Array) -> tuple[jax.Array, jax.Array]:
    """The predictor's output and its new state, after one token."""
    sound = params["sounds"][token]
    return sound, sound


def joint(params: Params, frame: jax.Array, output: jax.Array) -> jax.Array:
    """Logits [V]: the letters that sound like the frame, unless one of them has just been written."""
    return 20 * params["sounds"] @ (frame - output) + params["leaning"]


def make_params() -> Params:
    sounds = np.eye(len(PIECES), dtype=np.float32)[[PIECES.index(SOUNDS_LIKE.get(piece, piece)) for piece in PIECES]]
    leaning = np.array([10.0, *(-0.5 * (piece in SOUNDS_LIKE) for piece in PIECES[1:])], np.float32)
    return {"sounds": jnp.asarray(sounds), "leaning": jnp.asarray(leaning)}


def listen(params: Params, texts: list[str]) -> tuple[jax.Array, jax.Array]:
    """Stands in for your encoder: states [B, T, D] and lengths [B]."""
    frames = max(map(len, texts))
    letters = np.array([[PIECES.index(letter) for letter in text.ljust(frames)] for text in texts])
    return params["sounds"][letters], jnp.array(list(map(len, texts)))


def main() -> None:
    params = make_params()
    tokenizer = jaxbias.Tokenizer.from_pieces(PIECES, blank_id=BLANK)
    tables = jaxbias.compile_vocabulary(["Zelda", "Kubernetes"], tokenizer)

    mesh = Mesh(np.array(jax.devices()), ("batch",))
    whole, by_clip = PartitionSpec(), PartitionSpec("batch")

    @jax.jit
    @jax.shard_map(mesh=mesh, in_specs=(whole, whole, by_clip, by_clip), out_specs=by_clip)
    def search(params: Params, arrays: object, states: jax.Array, lengths: jax.Array) -> tuple[jax.Array, jax.Array]:
        decoder = jaxbias.Transducer(params, init, predict, joint, blank_id=BLANK)
        found = jaxbias.decode_tokens(jaxbias.EncoderOutput(states, lengths, decoder), arrays)
        return found.tokens, found.lengths

    states, lengths = listen(params, ["ping zelda", "restart kubernetes"] * mesh.size)
    for label, arrays in ("no list", None), ("with the list", tables.arrays):
        tokens, counts = jax.device_get(search(params, arrays, states, lengths))
        print(f"{label}:", [tokenizer.decode(tokens[row, : counts[row]]) for row in range(2)])

    # Outside jit, the same decoder also gets the guard, written forms, times and edits.
    decoder = jaxbias.Transducer(params, init, predict, joint, blank_id=BLANK, frame_seconds=0.08)
    results = jaxbias.decode_batch(jaxbias.EncoderOutput(states, lengths, decoder), tables)
    print("decode_batch:", [result.text for result in results[:2]])


if __name__ == "__main__":
    main()

"""Small random decoders whose functions run on NumPy and JAX alike, and batches for them."""

import numpy as np

from jaxbias import EncoderOutput, Tokenizer, Transducer
from jaxbias.search import ctc_decoder

PIECES = ["<blank>", "▁", "a", "b", "c", "A", "▁a", "▁B", "ab", "bc", "▁ab", "▁c", "."]
TOKENIZER = Tokenizer.from_pieces(PIECES, blank_id=0)
BATCH, FRAMES, WIDTH = 4, 12, 8
DURATIONS = {"tdt": (0, 1, 2, 4), "rnnt": (), "ctc": ()}


def init(params):
    return params["start"]


def predict(params, state, token):
    state = params["embedding"][token] + params["memory"] @ state
    return (state := state / (1 + abs(state))), state


def joint(params, frame, output):
    return params["head"] @ (frame + output) + params["prior"]


def ctc_head(params, states):
    return states @ params["head"].T + params["prior"]


def decoder(kind, seed=0):
    rng, outputs = np.random.default_rng(seed), len(PIECES) + len(DURATIONS[kind])
    shapes = {"start": (WIDTH,), "embedding": (len(PIECES), WIDTH), "memory": (WIDTH, WIDTH), "head": (outputs, WIDTH)}
    params = {name: rng.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}
    params["prior"] = 3 * np.eye(outputs, dtype=np.float32)[0]
    shared = {"blank_id": 0, "tokenizer": TOKENIZER, "frame_seconds": 0.08}
    if kind == "ctc":
        return ctc_decoder(params, ctc_head, **shared)
    return Transducer(params, init, predict, joint, durations=DURATIONS[kind], max_symbols=3, **shared)


def batch(kind, seed=0):
    """The first row is full; the others may have any length, 0 included."""
    rng = np.random.default_rng(seed)
    states = 0.7 * rng.normal(size=(BATCH, FRAMES, WIDTH)).astype(np.float32)
    return EncoderOutput(states, np.array([FRAMES, *rng.integers(0, FRAMES + 1, BATCH - 1)]), decoder(kind, seed))

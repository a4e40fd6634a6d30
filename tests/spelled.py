"""CTC logits written by hand: one byte a frame, with doubts where a test wants them."""

import math
import re

import numpy as np

from jaxbias import Tokenizer, compile_vocabulary, decode_batch

BYTES = Tokenizer.from_pieces([f"<0x{byte:02X}>" for byte in range(256)], blank_id=256)
FRAMES = 128  # one shape, so that the search is compiled once
CLEAR = 30.0  # how far a byte that was not heard lies below one that was


def logits(script, doubt=1.0):
    """float32[FRAMES, 257]. "[ck]" is a "c" with "k" `doubt` behind it, and "_" a blank. A blank follows each."""
    frames = np.full((FRAMES, len(BYTES)), -CLEAR, np.float32)
    frames[:, BYTES.blank_id] = 0
    for frame, choices in zip(frames[::2], re.findall(rb"\[(.+?)\]|(.)", script.encode()), strict=False):
        frame[BYTES.blank_id] = -CLEAR
        for rank, byte in enumerate(b"".join(choices)):
            frame[BYTES.blank_id if byte == ord("_") else byte] = -doubt * rank
    return frames


def hear(script, terms=(), *, doubt=1.0, rule="spelling", **options):
    """The transcript of `script`, with frames of 40 ms."""
    tables = compile_vocabulary(terms, BYTES, rule=rule)
    return decode_batch(logits(script, doubt)[None], tables, frame_seconds=0.04, **options)[0]


def probability(doubt):
    """Of the first of two choices."""
    return 1 / (1 + math.exp(-doubt))


def undo(transcript):
    text = transcript.text
    for edit in reversed(transcript.edits):
        assert text[edit.offset : edit.offset + len(edit.after)] == edit.after
        text = text[: edit.offset] + edit.before + text[edit.offset + len(edit.after) :]
    return text

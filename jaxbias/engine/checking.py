"""Checks what a caller hands to a search, before anything is traced. Values that are tracers pass unseen."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxbias.errors import InputError, TablesError
from jaxbias.search import Decoder, EncoderOutput, ctc_decoder
from jaxbias.tables.vocab_tables import check_same_tokenizer
from jaxbias.tokenizers import Tokenizer


def checked_input(encoder_out: Any, lengths: Any, tokenizer: Tokenizer | None) -> EncoderOutput:
    """`encoder_out` with int32 lengths, and a decoder that has a tokenizer if it or the tables' `tokenizer` does."""
    bare = not isinstance(encoder_out, EncoderOutput)
    states = encoder_out if bare else encoder_out.states
    states = states if isinstance(states, jax.Array) else np.asarray(states)
    if states.ndim != 3 or not jnp.issubdtype(states.dtype, jnp.floating):
        raise InputError(
            f"the encoder output is {states.dtype} of shape {states.shape}; give floats of shape "
            "[batch, frames, width], as CTC logits or in an EncoderOutput"
        )
    if bare:
        decoder, has_speech = _logits_decoder(states.shape[-1], tokenizer), None
    else:
        decoder, has_speech = _fitting_decoder(encoder_out.decoder, states, tokenizer), encoder_out.has_speech
        lengths = encoder_out.lengths if lengths is None else lengths
    batch, frames, _ = states.shape
    lengths = _per_row(np.full(batch, frames) if lengths is None else lengths, "lengths", "iu", batch)
    if not isinstance(lengths, jax.core.Tracer):
        for row, length in enumerate(np.asarray(lengths).tolist()):
            if not 0 <= length <= frames:
                raise InputError(f"the length of row {row} is {length}; give a number of frames from 0 to {frames}")
    has_speech = _per_row(np.ones(batch, bool) if has_speech is None else has_speech, "has_speech", "biu", batch)
    return EncoderOutput(states, lengths.astype(np.int32), decoder, has_speech.astype(bool))


def _per_row(values: Any, name: str, kinds: str, batch: int) -> Any:
    values = values if isinstance(values, jax.Array) else np.asarray(values)
    if values.shape != (batch,) or (batch and values.dtype.kind not in kinds):
        wanted = "truth value" if "b" in kinds else "whole number"
        raise InputError(f"{name} is {values.dtype} of shape {values.shape}; give a {wanted} for each of {batch} rows")
    return values


def _logits_decoder(width: int, tokenizer: Tokenizer | None) -> Decoder:
    if tokenizer is None:
        raise InputError(
            "a bare array is read as CTC logits, whose tokenizer comes from the tables; give tables, such as "
            "compile_vocabulary([], tokenizer), or give encoder states in an EncoderOutput"
        )
    if width != len(tokenizer):
        raise InputError(
            f"a bare array is read as CTC logits, but it is {width} wide for a tokenizer of {len(tokenizer)} tokens; "
            "for encoder states give EncoderOutput(states, lengths, model.decoder), and for a blank after the last "
            "token give load_tokenizer a blank_id"
        )
    if tokenizer.blank_id is None:
        raise InputError("CTC logits need a blank, and the tokenizer names none; give load_tokenizer a blank_id")
    return ctc_decoder(blank_id=tokenizer.blank_id, tokenizer=tokenizer)


def _fitting_decoder(decoder: Any, states: Any, tokenizer: Tokenizer | None) -> Decoder:
    if not isinstance(decoder, Decoder):
        raise InputError(f"the decoder is a {type(decoder).__name__}; give a model's `decoder`, or a Transducer")
    try:
        width = decoder.width(states)
    except (TypeError, ValueError, AssertionError) as error:
        raise InputError(
            f"the decoder cannot read states of shape {states.shape} ({error}); give the states of its own encoder"
        ) from error
    if tokenizer is not None and decoder.tokenizer is not None:
        check_same_tokenizer(tokenizer, decoder.tokenizer)
    elif tokenizer is not None:
        decoder = dataclasses.replace(decoder, tokenizer=tokenizer)  # type: ignore[type-var]
    if (tokenizer := decoder.tokenizer) is None:
        return decoder
    blank = decoder.blank_id
    if len(tokenizer) != width:
        raise TablesError(
            f"the decoder scores {width} tokens, its blank included, and the tokenizer has {len(tokenizer)}; "
            "use the model's own tokenizer, loaded with its blank_id"
        )
    if blank is not None and not (0 <= blank < width and tokenizer.is_control(blank)):
        raise TablesError(f"the decoder's blank is {blank}, and the tokenizer's is not; load it with blank_id={blank}")
    return decoder

"""Runs the searches on a batch, and hands what they found to the host."""

from jaxbias.decoding.batch import decode_batch, search_batch
from jaxbias.decoding.device import decode_tokens
from jaxbias.decoding.inputs import MAX_BEAM

__all__ = ["MAX_BEAM", "decode_batch", "decode_tokens", "search_batch"]

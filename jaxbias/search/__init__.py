"""The searches. Arrays only, all under jit; nothing here knows a term, a file or a network.

Axes: B batch, K beam, T frames, D encoder width, J joint width, V tokens (blank included), U output places,
S automaton states, E packed entries.
"""

from jaxbias.search.attention import AttentionDecoder, Opening
from jaxbias.search.automaton import Automaton, Bias, DenseRows, PackedRows
from jaxbias.search.beam import beam_search
from jaxbias.search.decoder import Decoder, EncoderOutput
from jaxbias.search.greedy import greedy_search
from jaxbias.search.records import PAD, Texts, Tokens, Wording
from jaxbias.search.transducer import Transducer, ctc_decoder

__all__ = [
    "PAD",
    "AttentionDecoder",
    "Automaton",
    "Bias",
    "Decoder",
    "DenseRows",
    "EncoderOutput",
    "Opening",
    "PackedRows",
    "Texts",
    "Tokens",
    "Transducer",
    "Wording",
    "beam_search",
    "ctc_decoder",
    "greedy_search",
]

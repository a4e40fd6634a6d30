"""OpenAI's Whisper: its prompt, its languages, the tokens that it may not write, and the heads that keep time.

Axes: T frames, D model width, V tokens.
"""

import copy
import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from jaxbias.audio import SAMPLE_RATE
from jaxbias.errors import ModelError
from jaxbias.io.hub import has_file, original_of
from jaxbias.models.checkpoint import Checkpoint, read_json
from jaxbias.models.features import HOP
from jaxbias.models.layers import MASKED
from jaxbias.models.model import Model
from jaxbias.models.whisper.decoder import Audio, TextDecoder
from jaxbias.models.whisper.encoder import STRIDE, KeysValues, WhisperConfig, encoder_stages
from jaxbias.search import AttentionDecoder, Opening
from jaxbias.search.prefixes import PrefixTree

SILENCE, DOUBT = 0.4, -1.0  # when a text counts as invented; see `AttentionDecoder`

Layers = list[KeysValues]

_RULES_FILE = "generation_config.json"
_IN_INT8 = r".*(fc\d|_proj|embed_tokens)\.weight"


@dataclasses.dataclass(frozen=True)
class GenerationConfig:
    """A generation_config.json, with the same names. An English-only model has no languages and no tasks."""

    decoder_start_token_id: int
    eos_token_id: int
    no_timestamps_token_id: int
    lang_to_id: Mapping[str, int] = dataclasses.field(default_factory=dict)
    task_to_id: Mapping[str, int] = dataclasses.field(default_factory=dict)
    suppress_tokens: Sequence[int] = ()
    begin_suppress_tokens: Sequence[int] = ()
    alignment_heads: Sequence[Sequence[int]] = ()


class WhisperHead(nnx.Module):
    """The text decoder under its rules. It is the `params` of an `AttentionDecoder`, and its methods the functions.

    The prompt is start, language, transcribe, no-timestamps. An English-only model has just the first and the last.
    """

    def __init__(self, config: WhisperConfig, rules: GenerationConfig, width: int) -> None:
        self.network = TextDecoder(config)
        self.language_ids = tuple((piece.strip("<|>"), token) for piece, token in rules.lang_to_id.items())
        languages = sorted(rules.lang_to_id.values())
        self.languages = jnp.array(languages, jnp.int32)  # those to choose from
        task = [rules.task_to_id["transcribe"]] if languages else []
        self.prompt = (rules.decoder_start_token_id, *languages[:1], *task, rules.no_timestamps_token_id)
        self.no_speech_id = rules.no_timestamps_token_id - 1
        self.never = jnp.asarray(np.isin(np.arange(width), rules.suppress_tokens))
        self.not_first = jnp.asarray(np.isin(np.arange(width), rules.begin_suppress_tokens))
        self.timing_heads = _timing_heads(config, rules)

    def tell(self, language: str) -> "WhisperHead":
        """This head with no choice of language."""
        tokens = dict(self.language_ids)
        if language not in (tokens or ["en"]):
            raise ModelError(
                f"the model has no language {language!r}; choose from {', '.join(sorted(tokens) or ['en'])}"
            )
        told = copy.copy(self)
        told.languages = jnp.array([tokens[language]] if tokens else [], jnp.int32)
        return told

    def cache(self, places: int) -> Layers:
        return self.network.no_past(len(self.prompt) - 1 + places)

    def start(self, states: jax.Array, past: Layers) -> Opening:
        """Reads the prompt but for its last token. What follows the first tells the language, and silence."""
        audio, prompt = self.network.audio(states), jnp.array(self.prompt)

        def read(carry: tuple[jax.Array, Layers], place: jax.Array) -> tuple[tuple[jax.Array, Layers], jax.Array]:
            token, past = carry
            output, _, past = self.network(token, place, audio, past)
            token = prompt[place + 1]
            if self.languages.size:
                token = jnp.where(place, token, self.network.likeliest(self.languages, output))
            return (token, past), output

        first = jnp.full_like(states[0, 0], self.prompt[0], jnp.int32)  # like the states, for the sake of shard_map
        (token, past), outputs = jax.lax.scan(read, (first, past), jnp.arange(len(prompt) - 1))
        return Opening(audio, past, token, jax.nn.softmax(self.network.logits(outputs[0]))[self.no_speech_id])

    def step(
        self, audio: Audio, past: Layers, token: jax.Array, place: jax.Array
    ) -> tuple[jax.Array, jax.Array, Layers]:
        """The logits [V] of the text's token at `place`, where it is heard [T], and the new past."""
        output, attention, past = self.network(token, place + len(self.prompt) - 1, audio, past)
        logits = self._ruled(self.network.logits(output), place)
        return logits, jnp.stack([attention[layer][head] for layer, head in self.timing_heads]).mean(axis=0), past

    def read(self, audio: Audio, past: Layers, tree: PrefixTree) -> jax.Array:
        """The logits [N, V] after each node."""
        logits = self.network.read(tree.last, tree.places + len(self.prompt) - 1, tree.visible, audio, past)
        return jax.vmap(self._ruled)(logits, tree.places)

    def _ruled(self, logits: jax.Array, place: jax.Array) -> jax.Array:
        return jnp.where(self.never | (self.not_first & (place == 0)), MASKED, logits[: len(self.never)])


def load(checkpoint: Checkpoint, dtype: np.dtype, language: str | None) -> Model:
    config = checkpoint.settings(WhisperConfig)
    rules = _rules(checkpoint)
    tokenizer = checkpoint.tokenizer(None)
    if not rules.eos_token_id < len(tokenizer) <= config.vocab_size:  # it need not name the timestamps
        raise ModelError(
            f"{checkpoint.name} scores {config.vocab_size} tokens and its tokenizer has {len(tokenizer)}; "
            "use the tokenizer that it was trained with"
        )
    stages, head = encoder_stages(config), WhisperHead(config, rules, len(tokenizer))
    networks = {f"model.encoder.{prefix}": stage for prefix, stage in stages.items()}
    networks["model.decoder."] = head.network
    checkpoint.load(networks, dtype, unused=["proj_out.weight"], in_int8=_IN_INT8)  # the unused one is the embedding
    decoder = AttentionDecoder(
        head,
        WhisperHead.cache,
        WhisperHead.start,
        WhisperHead.step,
        end_id=rules.eos_token_id,
        states_shape=(config.max_source_positions, config.d_model),
        max_tokens=config.max_target_positions - len(head.prompt),
        tokenizer=tokenizer,
        frame_seconds=STRIDE * HOP / SAMPLE_RATE,
        tell=WhisperHead.tell,
        silence=SILENCE,
        doubt=DOUBT,
        read=WhisperHead.read,
    ).speaking(language)
    samples = config.max_source_positions * STRIDE * HOP
    return Model(tuple(stages.values()), decoder, samples / SAMPLE_RATE, padded_length=lambda _: samples)


def _rules(checkpoint: Checkpoint) -> GenerationConfig:
    """Older fine-tunes name few of the special tokens or none, and take the others from the original."""

    def stored(name: str) -> dict[str, Any]:
        fields = read_json(name, _RULES_FILE)
        return {field: fields[field] for field in GenerationConfig.__match_args__ if fields.get(field) is not None}

    name, original = checkpoint.name, original_of(checkpoint.config)
    known = stored(name) if not original or has_file(name, _RULES_FILE) else {}
    if original and ("no_timestamps_token_id" not in known or not ("lang_to_id" in known or original.endswith(".en"))):
        known = stored(original) | {"alignment_heads": ()} | known  # the original may be of another size
    lacks_task = "lang_to_id" in known and "transcribe" not in known.get("task_to_id", ())
    if lacks_task or not known.keys() >= {"decoder_start_token_id", "eos_token_id", "no_timestamps_token_id"}:
        raise ModelError(
            f"the generation_config.json of {name} does not name Whisper's special tokens; "
            "use that of the model from which it was trained"
        )
    return GenerationConfig(**known)


def _timing_heads(config: WhisperConfig, rules: GenerationConfig) -> tuple[tuple[int, int], ...]:
    """The (layer, head) pairs that follow the audio. Where none are known, all of the upper half serve."""
    layers = config.decoder_layers
    named = [(layer, head) for layer, head in rules.alignment_heads if layer < layers]  # distilling drops layers
    return tuple(named or itertools.product(range(layers // 2, layers), range(config.decoder_attention_heads)))

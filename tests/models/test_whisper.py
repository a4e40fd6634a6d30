"""Whisper, on a very small model with random weights."""

import dataclasses
import functools
import json
import os
import re
import subprocess
import sys
from unittest import mock

import jax
import numpy as np
import pytest

from jaxbias import EncoderOutput, compile_vocabulary, decode_batch, decode_tokens, load_model
from jaxbias.engine import searching as device
from jaxbias.engine.batch import run_batch
from jaxbias.engine.options import DecodeOptions, Request
from jaxbias.engine.scoring import score
from jaxbias.errors import InputError, ModelError
from jaxbias.search import Texts, attention
from jaxbias.search.forced import IMPOSSIBLE
from tests.models import random_whisper
from tests.models.random_whisper import ID, LANGUAGES, SECONDS, TEXT, clips
from tests.paths import ROOT

TERMS = ["xqz", "kvoj"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return random_whisper.save(tmp_path_factory.mktemp("whisper"))


@pytest.fixture(scope="module")
def model(folder):
    return load_model(folder)


@pytest.fixture(scope="module")
def tables(model):
    return compile_vocabulary(TERMS, model.tokenizer)


@pytest.fixture(scope="module")
def encoded(model):
    return model.encode(clips())


def test_the_plain_search_beside_a_biased_one_is_the_plain_search(encoded, tables):
    plain, biased = decode_batch(encoded), decode_batch(encoded, tables, strength=4, guard=False)
    assert [result.plain_text for result in biased] == [result.text for result in plain]
    assert [result.text for result in biased] != [result.text for result in plain]
    assert [result.tokens for result in decode_batch(encoded, tables, strength=0)] == [r.tokens for r in plain]


def test_suppressed_tokens_are_never_written(encoded, model):
    head = model.decoder.params
    opening = jax.jit(model.decoder.start)(head, encoded.states[0], head.cache(2))
    step = jax.jit(model.decoder.step)
    first, later = (np.asarray(step(head, *opening[:3], place)[0]) < -1e9 for place in (0, 1))
    never = {ID["#"], *range(ID["startoftranscript"], len(ID))}
    assert set(np.flatnonzero(later)) == never
    assert set(np.flatnonzero(first)) == never | {ID["Ġ"], ID["endoftext"]}


@pytest.mark.parametrize("rule", ["spelling", "token", "progressive"])
def test_control_and_timestamp_tokens_earn_nothing_and_keep_a_match(model, rule):
    arrays = compile_vocabulary(TERMS, model.tokenizer, rule=rule).arrays
    state = functools.reduce(arrays.advance, model.tokenizer.encode(" x"), arrays.start())
    controls = np.arange(len(TEXT), len(ID))
    assert arrays.bonus(state)[ID["q"]] > 0 and state != arrays.start()
    assert not arrays.bonus(state)[controls].any()
    assert (arrays.advance(state, controls) == state).all()


def test_words_lie_in_order_within_their_clip(encoded):
    for clip, result in zip(clips(), decode_batch(encoded), strict=True):
        times = [time for word in result.words for time in (word.start, word.end)]
        assert times == sorted(times)
        assert 0 <= times[0] < times[-1] <= len(clip) / 16000 + 0.02


def test_silence_gives_no_text_and_leaves_its_neighbours_alone(model, encoded, tables):
    faint = np.float32(np.random.default_rng(0).standard_normal(16000) / 1000)
    quiet = model.encode([np.zeros(0, np.float32), np.zeros(16000, np.float32), faint, clips()[0]])
    assert [result.text for result in decode_batch(quiet, tables)] == [
        *[""] * 3,
        decode_batch(encoded, tables)[0].text,
    ]


def test_states_cut_to_a_clips_length_are_refused(model, encoded):
    with pytest.raises(InputError, match=f"reads {SECONDS * 50} frames of width 16"):
        decode_batch(EncoderOutput(encoded.states[:, :50], [50] * 4, model.decoder))


@pytest.mark.parametrize(
    ("saved", "language", "message"),
    [
        ({}, "fr", "has no language 'fr'; choose from de, en, ja"),
        ({"multilingual": False}, "de", "has no language 'de'; choose from en"),
        ({"eos_token_id": 999}, None, "use the tokenizer that it was trained with"),
        ({"no_timestamps_token_id": None}, None, "does not name Whisper's special tokens"),
        ({"task_to_id": None}, None, "does not name Whisper's special tokens"),
    ],
)
def test_what_does_not_fit_is_refused(tmp_path, saved, language, message):
    with pytest.raises(ModelError, match=message):
        load_model(random_whisper.save(tmp_path, **saved), language=language)


def test_a_forced_score_equals_the_slow_sum_over_its_tokens(model, encoded):
    decoder, tokens = model.decoder, np.random.default_rng(0).integers(0, 50, (3, 6), np.int32)
    rows, given, lengths = np.int32([[0, 1, 0], [0, 2, 3], [4, 6, 3]])
    step, expected = jax.jit(decoder.step), []
    for row, ids, first, length in zip(rows, tokens, given, lengths, strict=True):
        audio, cache, last, _ = jax.jit(decoder.start)(
            decoder.params, encoded.states[row], decoder.cache(decoder.params, 8)
        )
        scores = []
        for place, token in enumerate(ids[:length]):
            logits, _, cache = step(decoder.params, audio, cache, last, place)
            scores.append(max(float(jax.nn.log_softmax(logits)[token]), IMPOSSIBLE))
            last = token
        expected.append(sum(scores[first:]))
    found = score(encoded, Texts(rows, 0 * rows, 0 * rows + 1, tokens, given, lengths))
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize("width", [16, 40])  # with few heads, and with keys and values of the audio
def test_a_tree_of_texts_gets_the_scores_of_single_steps(tmp_path, width):
    rng, encoded = np.random.default_rng(0), load_model(random_whisper.save(tmp_path, width=width)).encode(clips())
    rows, lengths = rng.integers(0, 2, 90, np.int32), rng.integers(0, 9, 90, np.int32)  # two trees for each row
    tokens = rng.integers(20, 23, (90, 8), np.int32)
    texts = Texts(rows, 0 * rows, 0 * rows + 1, tokens, lengths // 2, lengths)
    by_steps = dataclasses.replace(encoded, decoder=dataclasses.replace(encoded.decoder, read=None))
    np.testing.assert_allclose(score(encoded, texts), score(by_steps, texts), atol=1e-3)


def test_the_language_belongs_to_a_request(model, encoded):
    spoken = [decode_batch(encoded, language=code)[0].tokens for code in ("de", "ja")]
    requests = [Request(None, DecodeOptions(language=code)) for code in ("de", "ja")]
    twice = EncoderOutput(
        encoded.states[np.zeros(len(encoded.lengths), int)],
        0 * encoded.lengths + encoded.lengths[0],
        model.decoder,
        encoded.has_speech,
    )
    assert [each.draft.tokens for each in run_batch(twice, requests, [0.0, 0.0])] == spoken
    assert spoken[0] != spoken[1]


def test_the_prompt_follows_the_model_and_the_language(folder, model, tmp_path):
    assert model.decoder.params.languages.tolist() == [ID[code] for code in LANGUAGES]
    german = load_model(folder, language="de").decoder.params
    start, _, *rest = german.prompt  # the likeliest of its languages takes the second place
    assert (start, *rest) == (ID["startoftranscript"], ID["transcribe"], ID["notimestamps"])
    assert german.languages.tolist() == [ID["de"]]
    english = load_model(random_whisper.save(tmp_path, multilingual=False), language="en").decoder.params
    assert english.prompt == (ID["startoftranscript"], ID["notimestamps"])


@pytest.mark.parametrize(
    ("dtype", "beam_size", "width"), [("float32", 1, 16), ("float32", 4, 16), ("bfloat16", 4, 16), ("bfloat16", 1, 40)]
)
def test_encoder_and_searches_lower_for_accelerators_and_never_round_float32(
    tmp_path, tables, monkeypatch, dtype, beam_size, width
):
    model = load_model(random_whisper.save(tmp_path, width=width), dtype=dtype)
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    monkeypatch.setattr(attention, "ROOMS", [5] if beam_size == 1 else [])  # 5 adds the loop for long texts

    def run(samples, lengths):
        encoded = EncoderOutput(*model.forward(samples, lengths), model.decoder)
        return tuple(decode_tokens(encoded, tables.arrays, beam_size=beam_size))

    export = jax.export.export(jax.jit(run), platforms=["tpu", "cuda"])
    rows = 3  # as in no other test, so that nothing traced for the CPU serves here
    program = export(np.zeros((rows, SECONDS * 16000), np.float32), np.zeros(rows, np.int32)).mlir_module()
    assert "stablehlo.while" in program
    assert not re.search("callback|infeed|outfeed|stablehlo.(send|recv)", program)
    products = re.findall(r"stablehlo.dot_general.*", program)
    in_float32 = [product for product in products if "bf16" not in product]
    assert len(in_float32) == (len(products) if dtype == "float32" else 2)  # the mel bands, once for each platform
    assert all("[HIGHEST, HIGHEST]" in product for product in in_float32)


def texts_on_all_devices(folder):
    model = load_model(folder).replicate(jax.devices())
    encoded = model.encode(clips())
    assert [len(shard.data) for shard in encoded.states.addressable_shards] == [2, 2]
    attention.ROOMS = [5]  # so that the cache must grow
    with mock.patch.object(device, "_search", wraps=device._search) as search:
        found = decode_batch(encoded, compile_vocabulary(TERMS, model.tokenizer), strength=4, guard=False)
    program = device._search.lower(*search.call_args.args).compile().as_text()
    assert not re.search(r"all-(reduce|gather|to-all)|collective-|reduce-scatter", program)
    print(json.dumps([[result.text for result in found], some_scores(encoded)]))


def some_scores(encoded):
    rows, tokens = np.int32([3, 0, 1, 0]), np.arange(20, 40, dtype=np.int32).reshape(4, 5)
    return score(encoded, Texts(rows, 0 * rows, 0 * rows + 1, tokens, rows % 2, 0 * rows + 4)).tolist()


@pytest.mark.slow
def test_two_devices_give_the_text_of_one(folder, encoded, tables):
    command = [sys.executable, "-c", f"import sys, {__name__} as t; t.texts_on_all_devices(sys.argv[1])", folder]
    devices = {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": "2"}
    printed = subprocess.run(command, cwd=ROOT, env=os.environ | devices, check=True, stdout=subprocess.PIPE).stdout
    texts, scores = json.loads(printed)
    assert texts == [result.text for result in decode_batch(encoded, tables, strength=4, guard=False)]
    assert scores == pytest.approx(some_scores(encoded), abs=1e-3)

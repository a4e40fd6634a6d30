import dataclasses
import functools
import os
import re
import subprocess
import sys
from unittest import mock

import jax
import numpy as np
import pytest

from jaxbias import EncoderOutput, compile_vocabulary, decode_batch, load_model
from jaxbias.engine import searching as device
from jaxbias.errors import AudioError
from jaxbias.models.checkpoint import named_weights
from jaxbias.models.padding import FRAME, bucket, octave
from jaxbias.models.parakeet.feed_forward import FeedForward, SlicedFeedForward
from support.tones import heard, hiss, speak
from tests.paths import ROOT, TINY_MODEL

TEXTS = ["play the kazoo", "zack keeps books", "the quick brown fox"]
CLIPS = [*map(speak, TEXTS), np.zeros(0, np.float32)]


def run_stages(stages, x, lengths):
    for stage in stages:
        x, lengths = stage(x, lengths)
    return x, lengths


def padded(clips):
    return np.stack([np.pad(clip, (0, 61440 - len(clip))) for clip in clips]), np.array(list(map(len, clips)), np.int32)


def test_a_list_mends_what_the_tiny_model_mishears(tiny):
    results = decode_batch(tiny.encode(CLIPS), compile_vocabulary(["kazoo", "Zack"], tiny.tokenizer))
    assert [result.plain_text for result in results] == [*map(heard, TEXTS), ""]
    assert [result.text for result in results] == ["play the kazoo", "Zack ceeps boocs", "the quicc brown fox", ""]


def test_a_clip_has_the_same_states_alone_as_in_any_batch(tiny):
    clip = hiss(speak("hello world"))[:-37]
    alone = tiny.encode([clip])
    batched = tiny.encode([CLIPS[2] * 50, clip, clip[:159], clip[:161]])
    assert batched.states.shape[1] > alone.states.shape[1]
    assert batched.lengths.tolist() == [42, 26, 0, 1]
    np.testing.assert_allclose(batched.states[1, :26], alone.states[0, :26], atol=1e-4)
    assert np.isfinite(batched.states).all()


def test_the_longest_clip_is_encoded_and_a_longer_one_is_refused_even_if_allowed(tiny):
    clip = np.resize(CLIPS[2], 640000)
    encoded = tiny.encode([clip])
    assert encoded.lengths.tolist() == [500]
    assert decode_batch(encoded)[0].text.startswith(heard(TEXTS[2]))
    with pytest.raises(AudioError, match="576 frames are 64 more than this model attends to"):
        dataclasses.replace(tiny, max_seconds=60).encode([np.resize(clip, 700000)])


def test_the_gate_marks_rows_without_speech(tiny):
    assert tiny.encode(CLIPS).has_speech.tolist() == [True, True, True, False]
    assert tiny.encode(CLIPS, gate=None).has_speech is None


@pytest.mark.parametrize(("backend", "kept_in"), [("cpu", "float32"), ("gpu", "bfloat16")])
def test_bfloat16_writes_the_same_text(tiny, monkeypatch, backend, kept_in):
    monkeypatch.setattr(jax, "default_backend", lambda: backend)
    run = jax.jit(lambda stage, *inputs: stage(*inputs))  # a new function, so that it is traced for this back end
    stages = [functools.partial(run, stage) for stage in load_model(TINY_MODEL, dtype="bfloat16").stages]
    states, lengths = run_stages(stages, *padded(CLIPS))
    monkeypatch.undo()
    assert states.dtype == kept_in
    results = decode_batch(EncoderOutput(states.astype("float32"), lengths, tiny.decoder))
    assert [result.text for result in results] == [*map(heard, TEXTS), ""]


@pytest.mark.parametrize(("inner", "bias"), [(32, False), (32, True), (20, True), (4, True)])
def test_slices_of_a_feed_forward_network_sum_to_the_whole(inner, bias):
    rng, whole = np.random.default_rng(0), FeedForward(8, inner, bias=bias)
    for weight in named_weights({"": whole}).values():
        weight.set_value(jax.device_put(rng.standard_normal(weight.shape, np.float32)))
    x = rng.standard_normal((2, 5, 8), np.float32)
    np.testing.assert_allclose(SlicedFeedForward(whole)(x), whole(x), atol=1e-4)


@pytest.mark.parametrize(
    ("clips", "message"),
    [
        ([], "no clips"),
        (np.zeros(100, np.float32), r"clip 0 is float32 of shape \(\); give a list"),
        ([np.zeros((2, 100))], r"shape \(2, 100\)"),
        ([np.zeros(9), np.zeros(9, np.int16)], "clip 1 is int16"),
        ([np.zeros(640160)], "lasts 40.01 s, above this model's 40 s"),
    ],
)
def test_bad_clips_are_refused(tiny, clips, message):
    with pytest.raises(AudioError, match=message):
        tiny.encode(clips)


@pytest.mark.parametrize(("backend", "step", "share", "count"), [("gpu", 20480, 1 / 4, 16), ("cpu", 10240, 1 / 8, 32)])
def test_buckets_are_few_and_tight(monkeypatch, backend, step, share, count):
    monkeypatch.setattr(jax, "default_backend", lambda: backend)
    lengths = np.arange(0, 640001, 317)
    buckets = np.array([bucket(int(length)) for length in lengths])
    assert (lengths <= buckets).all()
    assert (buckets - lengths <= np.maximum(step, lengths * share)).all()
    assert len(set(buckets)) == count


def test_a_cpu_begins_all_windows_in_four_shapes_and_still_pads_their_states_tightly(tiny):
    lengths = [bucket(samples) for samples in range(0, 480001, 317)]
    assert all(length <= octave(length) for length in lengths)
    assert {octave(length) // FRAME for length in lengths} == {48, 96, 192, 384}
    assert tiny.encode([np.zeros(50 * FRAME, np.float32)]).states.shape[1] == 56


def test_subsampling_by_tiles_gives_what_an_accelerator_does_at_once(tiny, monkeypatch):
    subsampling, lengths = tiny.stages[1], np.array([0, 1, 9, 127, 128, 129, 135, 256, 300])
    features = np.random.default_rng(0).normal(size=(len(lengths), 300, tiny.stages[0].bands)).astype(np.float32)
    tiled, frames = subsampling(features, lengths)
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    whole, _ = subsampling(features, lengths)
    assert frames.tolist() == [0, 1, 2, 16, 16, 17, 17, 32, 38] and tiled.shape == whole.shape
    for row, count in enumerate(frames.tolist()):
        np.testing.assert_allclose(tiled[row, :count], whole[row, :count], atol=1e-4)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int8"])
def test_the_encoder_lowers_for_accelerators_and_never_rounds_float32(monkeypatch, dtype):
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    monkeypatch.setattr("jaxbias.models.checkpoint.float_dtype", lambda: "bfloat16")
    stages = load_model(TINY_MODEL, dtype=dtype).stages
    export = jax.export.export(jax.jit(lambda *inputs: run_stages(stages, *inputs)), platforms=["tpu", "cuda"])
    program = export(*padded(CLIPS)).mlir_module()
    assert "custom_call" not in program  # which is how a call back to the host would show
    products = re.findall(r"stablehlo.(?:dot_general|convolution).*", program)
    in_float32 = [product for product in products if "bf16" not in product and "xi8>" not in product]
    mel_bands = [product for product in products if "tensor<257x" in product]
    assert 0 < len(mel_bands) < len(products)
    assert in_float32 == (products if dtype == "float32" else mel_bands)
    assert all("[HIGHEST, HIGHEST]" in product for product in in_float32)


def check_two_devices():
    model = load_model(TINY_MODEL).replicate(jax.devices())
    encoded = model.encode(CLIPS)
    assert [len(shard.data) for shard in encoded.states.addressable_shards] == [2, 2]
    assert [result.text for result in decode_batch(encoded)] == [*map(heard, TEXTS), ""]
    with pytest.raises(AudioError, match="3 clips do not divide among 2 devices"):
        model.encode(CLIPS[:3])

    inputs = jax.device_put(padded(CLIPS), encoded.lengths.sharding)
    collective = re.compile(r"all-(reduce|gather|to-all)|collective-|reduce-scatter")
    assert not collective.search(jax.jit(model.forward).lower(*inputs).compile().as_text())
    tables = compile_vocabulary(["kazoo"], model.tokenizer)
    rows = [compile_vocabulary(["zoo"], model.tokenizer, base=tables)] * len(CLIPS)
    for beam_size in 1, 4:
        with mock.patch.object(device, "_search", wraps=device._search) as search:
            decode_batch(encoded, rows, beam_size=beam_size)
        assert not collective.search(device._search.lower(*search.call_args.args).compile().as_text())
    assert collective.search(jax.jit(lambda x, _: x.sum()).lower(*inputs).compile().as_text())


@pytest.mark.slow
def test_devices_share_a_batch_without_collectives():
    command = [sys.executable, "-c", f"import {__name__} as tests; tests.check_two_devices()"]
    subprocess.run(command, cwd=ROOT, env=os.environ | {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": "2"}, check=True)

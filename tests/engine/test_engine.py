import numpy as np
import pytest

import jaxbias
from jaxbias.audio.windows import Window
from jaxbias.engine.devices import Resources
from jaxbias.engine.engine import Engine
from jaxbias.engine.options import DecodeOptions, Request
from jaxbias.errors import ScoresError
from support.tones import speak

SAID = "zack has a kazoo"


def test_each_window_of_a_batch_has_its_own_list_options_and_fate(tiny, searches):
    kazoo, zack, window = (
        *(jaxbias.compile_vocabulary([t], tiny.tokenizer) for t in ("kazoo", "Zack")),
        Window(speak(SAID)),
    )
    greedy = DecodeOptions(beam_size=1)
    with Engine(tiny, Resources(batch_size=2)) as engine:
        first = engine.submit(window, Request(kazoo, greedy), keep_states=True)
        broken = engine.submit(Window(window.samples * 1e38), Request(kazoo, greedy))
        assert first.result().draft.finish().text == "sacc has a kazoo"
        with pytest.raises(ScoresError):
            broken.result()
        saved = engine.submit(window, Request(zack, greedy), saved=first.result().saved)
        off = engine.submit(window, Request(zack, DecodeOptions(beam_size=1, strength=0)), patience=0)
        assert [each.result().draft.finish().text for each in (saved, off)] == ["Zack has a casoo", "sacc has a casoo"]
    assert list(map(len, searches)) == [2, 2]


def test_a_muted_window_is_not_encoded_and_faint_speech_is(tiny):
    dither = np.random.default_rng(0).integers(-1, 2, len(speak(SAID))).astype(np.float32) / 2**15
    with Engine(tiny, Resources(batch_size=2)) as engine:
        windows = [Window(samples) for samples in (dither, speak(SAID) / 300, dither, 0 * dither)]
        results = [each.result() for each in [engine.submit(each, Request(), keep_states=True) for each in windows]]
    assert [result.saved.length > 0 for result in results] == [False, True, False, False]
    assert [bool(result.draft.plain.text) for result in results] == [False, True, False, False]


def test_a_cancelled_window_is_not_decoded_and_closing_cancels_the_rest(tiny, searches):
    with Engine(tiny, Resources(batch_size=2)) as engine:
        engine.submit(Window(speak(SAID)), Request()).cancel()
        assert engine.submit(Window(speak(SAID)), Request()).result().draft.plain.text == "sacc has a casoo"
        waiting = engine.submit(Window(speak(SAID)), Request())
    assert waiting.cancelled() and list(map(len, searches)) == [1]


def test_the_library_takes_what_people_pass_or_says_why_not(tiny):
    encoded = tiny.encode([speak("open the window")])
    assert jaxbias.decode_batch(encoded, punctuate=True)[0].text == "Open the window."
    for call in (
        lambda: jaxbias.decode_batch(encoded, punctuate=7),
        lambda: jaxbias.decode_batch(encoded, "terms.txt"),
        lambda: jaxbias.decode_batch(encoded, language="German"),
        lambda: jaxbias.decode_batch("call.wav"),
        lambda: jaxbias.Stream(None),
        lambda: jaxbias.Stream(tiny, ["kazoo"]),
        lambda: jaxbias.compile_vocabulary(["a"], tiny.tokenizer, base=["b"]),
        lambda: tiny.encode("call.wav"),
        lambda: tiny.encode(None),
    ):
        with pytest.raises(jaxbias.InputError):
            call()

import dataclasses
import random
import weakref

import numpy as np
import pytest

from jaxbias import compile_vocabulary
from jaxbias.audio import SAMPLE_RATE
from jaxbias.audio.windows import Window, cut_windows
from jaxbias.engine.drafting import Decoded
from jaxbias.engine.engine import Engine
from jaxbias.engine.options import DecodeOptions, Request
from jaxbias.transcript import Draft, TimedText
from jaxbias.transcript.recording import Recording
from support.tones import LETTER_SECONDS, heard, speak
from tests.scripted import STORY, hear


def transcribe(samples, decode, *, max_seconds=30, offset=0.0):
    """Decodes the windows in a random order. Returns the transcript, the gaps and how many windows it took."""
    recording, waiting, count = Recording(offset), list(cut_windows([samples], max_seconds=max_seconds)), 0
    while waiting:
        assert not recording.complete
        window = waiting.pop(random.Random(count).randrange(len(waiting)))
        waiting += recording.add(window, Decoded.of(decode(window), window.end - window.start))
        count += 1
    assert recording.complete
    transcript = recording.finish()
    return transcript, transcript.gaps, count


def scripted(text, deaf=lambda window: None):
    def decode(window):
        words = hear(text, window.start, window.end, deaf=deaf(window))
        return Draft(words, words, [])

    return decode


@pytest.mark.parametrize("max_seconds", np.arange(16, 30, 0.7))
def test_wherever_the_cuts_fall_the_text_is_whole(max_seconds):
    text = f"{STORY} {STORY}"
    transcript, gaps, _ = transcribe(speak(text), scripted(text), max_seconds=max_seconds)
    assert (transcript.text, gaps) == (text, [])


def test_times_count_from_the_start_of_the_file():
    transcript, _, _ = transcribe(speak(STORY), scripted(STORY), offset=100)
    [word] = [word for word in transcript.words if word.text == "sun"]
    assert word.start == pytest.approx(100 + (STORY.index("sun") + 1) * LETTER_SECONDS, abs=0.09)


@pytest.mark.parametrize("span", [(0, 6), (5, 12), (20, 33), (0, 30), (40, 60)], ids=str)
def test_speech_that_long_windows_drop_is_decoded_again(span):
    decode = scripted(STORY, deaf=lambda window: span if window.end - window.start > 20 else None)
    transcript, gaps, count = transcribe(speak(STORY), decode)
    assert (heard(transcript.text), gaps) == (heard(STORY), [])
    assert count > 2


def test_a_patch_leaves_no_stray_capital_or_stop():
    decode = scripted(STORY, deaf=lambda window: (3, 7) if window.end - window.start > 20 else None)
    assert transcribe(speak(STORY), decode)[0].text == STORY


@pytest.mark.parametrize("span", [(5, 12), (20, 35)], ids=["within a window", "across a join"])
def test_speech_that_never_gives_words_is_flagged(span):
    transcript, [gap], count = transcribe(speak(STORY), scripted(STORY, deaf=lambda _: span), offset=100)
    assert gap == pytest.approx((100 + span[0], 100 + span[1]), abs=1.0)
    assert not any(gap[0] < word.start < gap[1] for word in transcript.words)
    assert count <= 2 + 2 * 6


def test_a_short_clip_without_words_is_tried_again_and_flagged():
    samples = speak("good day")
    _, gaps, count = transcribe(samples, scripted("good day", deaf=lambda _: (0, 9)))
    assert gaps == [(0, len(samples) / SAMPLE_RATE)]
    assert count > 1


@pytest.mark.parametrize("text", ["", "Good day." + " " * 60 + "Good night."], ids=["silence", "a pause"])
def test_silence_is_no_gap(text):
    transcript, gaps, count = transcribe(speak(text.ljust(90)), scripted(text))
    assert (transcript.text, gaps, count) == (text, [], 1)


def test_samples_are_not_kept():
    recording, window = Recording(), Window(speak(STORY[:100]))
    samples = weakref.ref(window.samples)
    waiting = [window]
    while waiting:
        window = waiting.pop()
        waiting += recording.add(window, Decoded.of(Draft(TimedText(), TimedText(), []), window.end - window.start))
    del window
    assert samples() is None


def test_the_tiny_model_finds_terms_across_joins(tiny):
    text = " ".join(f"{filler} the kazoo king is very very good" for filler in ("and", "because", "so", "although") * 3)
    vocab = compile_vocabulary(["Kazoo King"], tiny.tokenizer)

    model = dataclasses.replace(tiny, padded_length=lambda _: 20 * SAMPLE_RATE)  # one shape compiles once

    def decode(window):
        return Engine(model).decode(window, Request(vocab, DecodeOptions(beam_size=4))).draft

    for max_seconds in 17, 18, 19, 20:
        transcript, gaps, _ = transcribe(speak(text), decode, max_seconds=max_seconds)
        assert (transcript.text, gaps) == (text.replace("kazoo king", "Kazoo King"), [])
        assert transcript.plain_text == heard(text)

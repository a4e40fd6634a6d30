import dataclasses
import itertools

import numpy as np
import pytest

from jaxbias import InputError, Stream, Term, compile_vocabulary
from jaxbias.audio import SAMPLE_RATE
from jaxbias.engine.drafting import Decoded
from jaxbias.engine.engine import Engine
from jaxbias.transcript import Draft
from tests.paths import TINY_MODEL
from tests.scripted import STORY, hear, tables
from tests.tones import LETTER_SECONDS, heard, speak


@pytest.fixture
def scripted(monkeypatch, tiny):
    """Makes a stream whose model hears `text`, and its samples, which are their own times."""

    def make(text, vocab=None, **options):
        def decode(_, window, request):
            assert len(window.samples) <= 30 * SAMPLE_RATE
            words = hear(text, float(window.samples[0]), float(window.samples[-1]))
            return Decoded.of(Draft(words, words, [], vocab), 0)

        monkeypatch.setattr(Engine, "decode", decode)
        return Stream(tiny, vocab, **options), np.arange(len(speak(text))) / SAMPLE_RATE

    return make


def run(stream, samples, seconds):
    """The updates and the transcript, after checking that committed text only ever grew."""
    size = round(seconds * SAMPLE_RATE)
    updates = [stream.feed(samples[start : start + size]) for start in range(0, len(samples), size)]
    transcript = stream.finish()
    texts = [update.committed for update in updates] + [transcript.text]
    assert all(later.startswith(earlier) for earlier, later in itertools.pairwise(texts))
    return updates, transcript


@pytest.mark.parametrize("seconds", [0.1, 0.73, 1.9, 11, 100])
def test_pieces_of_any_size_give_the_whole_text(scripted, seconds):
    updates, transcript = run(*scripted(STORY), seconds)
    assert transcript.text == STORY == " ".join(word.text for word in transcript.words)
    assert len(updates[-1].committed) > len(STORY) - 4 / LETTER_SECONDS
    assert "".join(updates[-1]).startswith(STORY[:-10])


def test_a_match_that_may_grow_is_held_back(scripted):
    vocab = tables(Term("TOM", ["the old man had not come home"]), "old man")
    updates, transcript = run(*scripted(STORY, vocab, delay=0.5), 1)
    assert transcript.text == STORY.replace("the old man had not come home", "TOM")
    assert any("the old man had not" in update.tentative for update in updates)
    assert transcript.plain_text == STORY
    [edit] = transcript.edits
    assert transcript.text[edit.offset :].startswith("TOM.")


def test_a_pause_commits_the_last_word_and_long_silence_is_let_go(scripted):
    text = "Good day." + " " * 400 + "Good night."
    updates, transcript = run(*scripted(text), 1)
    assert updates[5] == ("Good day.", "")
    assert transcript.text == "Good day. Good night."


def test_a_match_that_never_closes_does_not_fill_the_window(scripted):
    text = "Ho " + "ho " * 120 + "hum."
    _, transcript = run(*scripted(text, tables("ho " * 60 + "ha")), 1)
    assert transcript.text == text


def test_the_tiny_model_gives_what_it_gives_in_one_go(tiny):
    text = "we heard the kazoo king play very very well and then zack came home to rest"
    model = dataclasses.replace(tiny, padded_length=lambda _: 20 * SAMPLE_RATE)  # one shape compiles once
    stream = Stream(model, compile_vocabulary(["Kazoo King", "Zack"], tiny.tokenizer), beam_size=4)
    updates, transcript = run(stream, speak(text), 0.5)
    assert transcript.text == text.replace("kazoo king", "Kazoo King").replace("zack", "Zack")
    assert transcript.plain_text == heard(text)
    assert updates[-1].committed.startswith("we heard the Kazoo King play")


def test_an_empty_stream_has_no_text(scripted):
    stream, samples = scripted("")
    assert stream.feed(samples[:0]) == ("", "")
    assert stream.finish().text == ""
    with pytest.raises(InputError, match="finished"):
        stream.feed(samples)


@pytest.mark.parametrize("piece", [np.zeros(9, np.int16), np.zeros((9, 2)), b"\0\0", np.full(9, np.nan)])
def test_a_bad_piece_is_refused_and_loses_nothing(scripted, piece):
    stream, samples = scripted(STORY)
    stream.feed(samples[:100_000])
    with pytest.raises(InputError, match="samples"):
        stream.feed(piece)
    stream.feed(samples[100_000:])
    assert stream.finish().text == STORY


@pytest.mark.parametrize("option", [{"delay": -1}, {"interval": 99}, {"delay": "2"}, {"beam_size": 0}], ids=str)
def test_a_bad_option_is_named(scripted, option):
    with pytest.raises(InputError, match=next(iter(option)).replace("_", " ")):
        scripted("", **option)


def test_a_model_may_be_named_and_a_list_that_the_search_turned_off_stays_off():
    stream = Stream(str(TINY_MODEL), tables(Term("Hanna", readings=["anna"])), strength=0, interval=5)
    stream.feed(speak("tell anna now"))
    assert stream.finish().text == "tell anna now"

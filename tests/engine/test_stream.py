import dataclasses
import itertools
import types

import numpy as np
import pytest

from jaxbias import InputError, Stream, Term, compile_vocabulary
from jaxbias.audio import SAMPLE_RATE
from jaxbias.engine.drafting import Decoded
from jaxbias.engine.engine import Engine
from jaxbias.transcript import Draft, Mark, TimedText, live
from support.tones import LETTER_SECONDS, heard, speak
from tests.paths import TINY_MODEL
from tests.scripted import STORY, hear, tables


@pytest.fixture(autouse=True)
def at_any_pace(monkeypatch):
    monkeypatch.setattr(live, "_PACE", 0.0)


@pytest.fixture
def decoded():
    """The spans that the scripted model was given."""
    return []


@pytest.fixture
def scripted(monkeypatch, tiny, decoded):
    """Makes a stream whose model hears `text`, and its samples. A faint noise tells where a window lies."""

    def make(text, vocab=None, deaf=lambda window: None, **options):
        def decode(_, window, request):
            assert len(window.samples) <= 30 * SAMPLE_RATE
            [start] = [
                at for at in np.flatnonzero(samples == window.samples[0]) if samples[at + 1] == window.samples[1]
            ]
            seconds = window.end - window.start
            decoded.append((start / SAMPLE_RATE, start / SAMPLE_RATE + seconds))
            words = hear(text, start / SAMPLE_RATE, start / SAMPLE_RATE + seconds, deaf=deaf(window))
            return Decoded.of(Draft(words, words, [], vocab), seconds)

        samples = speak(text) + np.random.default_rng(0).normal(0, 1e-5, len(speak(text))).astype(np.float32)
        monkeypatch.setattr(Engine, "decode", decode)
        return Stream(tiny, vocab, **options), samples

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


def test_silence_and_steady_noise_are_not_decoded_and_the_context_is_short(scripted, decoded):
    stream, samples = scripted(" " * 100 + STORY + " " * 100)
    samples += np.random.default_rng(1).normal(0, 0.02, len(samples)).astype(np.float32)
    assert run(stream, samples, 0.1)[1].text == STORY
    starts, ends = np.array(decoded).T
    assert min(starts) > 15 and max(ends) < len(samples) / SAMPLE_RATE - 15.5
    assert max(ends - starts) < 9


def test_a_slow_machine_decodes_less_often(scripted, decoded, monkeypatch):
    monkeypatch.setattr(live, "_PACE", 2.0)
    monkeypatch.setattr(live, "time", types.SimpleNamespace(monotonic=lambda: 1.5 * len(decoded)))
    stream, samples = scripted(STORY)
    assert run(stream, samples, 0.1)[1].text == STORY
    assert 1.5 * len(decoded) < 0.6 * len(samples) / SAMPLE_RATE


@pytest.mark.parametrize(
    "text",
    [
        "Last year prices were up .1% and then down .25% (or so), said Ms. Ray, for $5 a share & more.",
        "Il a dit « oui » et puis — enfin — non ; ¿verdad? Sie sagte „ja“ und ging dann fort.",
        "a東京のTowerは333mで、ab東京のOsakaから3kmです。ab明日もABCで会うxyz.",
    ],
)
@pytest.mark.parametrize("interval", [0.2, 0.5])
def test_pieces_join_with_the_spaces_that_the_model_wrote(scripted, text, interval):
    text = text.capitalize()[0] + text[1:]
    assert run(*scripted(text, delay=1.5, interval=interval), interval)[1].text == text


def test_a_word_whose_time_drifts_is_written_once(scripted, decoded, monkeypatch):
    def drifting(*args, **options):
        return hear_evenly(*args, **options).shifted(0.5 * (len(decoded) % 2))

    hear_evenly, text = hear, "We go up to a big old oak in my own bit of the wet red bog by the sea at six."
    monkeypatch.setitem(globals(), "hear", drifting)
    assert run(*scripted(text), 1)[1].text == text


def test_a_first_word_that_is_timed_in_the_silence_before_it_is_kept(scripted, monkeypatch):
    def early(*args, **options):
        words = hear_evenly(*args, **options)
        return TimedText(words.text, (Mark(0.0, 0.08, -0.1), *words.marks[1:])) if words else words

    hear_evenly = hear
    monkeypatch.setitem(globals(), "hear", early)
    assert run(*scripted(" " * 20 + "A day." + " " * 20 + "I go."), 1)[1].text == "A day. I go."


def test_a_fraction_that_the_model_glues_to_a_word_is_set_apart(scripted):
    text = "It has prices up.1% and wages down.25 percent, as fig.2 and v1.5% show."
    assert run(*scripted(text), 1)[1].text == text.replace("up.", "up .").replace("down.", "down .")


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


def test_speech_that_is_dropped_is_tried_again(scripted):
    def deaf(window):
        return (5, 9) if window.end - window.start > 7 else None

    transcript = run(*scripted(STORY, deaf=deaf), 11)[1]
    assert (transcript.text, transcript.gaps) == (STORY, [])


def test_speech_that_never_gives_words_is_one_gap(scripted):
    [gap] = run(*scripted(STORY, deaf=lambda _: (5, 15)), 1)[1].gaps
    assert gap == pytest.approx((5, 15), abs=1.0)


def test_the_guard_reads_the_committed_text_before_the_new_words(scripted):
    """In a list with capitals, a term without one gets one only where it opens a sentence."""
    text = "We ask Anna and Paul to run Cube Control on all of them. Cube control is what they like to run."
    vocab = tables("Anna", "Paul", "Jean", Term("kubelet", ["cube control"]))
    transcript = run(*scripted(text, vocab, delay=0.5, interval=0.3), 0.3)[1]
    assert transcript.text == "We ask Anna and Paul to run kubelet on all of them. Kubelet is what they like to run."
    assert [transcript.text[edit.offset :][:7] for edit in transcript.edits] == ["kubelet", "Kubelet"]


def test_only_so_much_text_is_read_again(scripted, monkeypatch):
    monkeypatch.setattr(live, "_EVIDENCE_SECONDS", 5.0)
    read = []
    transcript = run(*scripted(STORY, punctuate=lambda text: read.append(text) or text), 1)[1]
    assert transcript.text == STORY and max(map(len, read)) < 12 / LETTER_SECONDS


def test_a_capital_fits_the_mark_that_was_committed_before_it(tiny):
    def punctuate(text):
        """It changes its mind as the text grows."""
        words = text.split()
        return ". ".join(
            " ".join(part).capitalize() for part in (words[: len(words) // 2], words[len(words) // 2 :]) if part
        )

    text = "we heard the man play very well and then we came home to rest"
    model = dataclasses.replace(tiny, padded_length=lambda _: 20 * SAMPLE_RATE)
    transcript = run(Stream(model, punctuate=punctuate, delay=3), speak(text), 1)[1]
    assert heard(transcript.text) == heard(text) and "." in transcript.text and not transcript.punctuation_error
    for before, word in itertools.pairwise(transcript.text.split()):
        assert word.istitle() == before.endswith(".")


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

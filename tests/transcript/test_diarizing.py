"""Finding speakers, from planted embeddings that are as noisy as those of real speech."""

import dataclasses
import tracemalloc

import numpy as np
import pytest

from jaxbias.transcript import Transcript, Word
from jaxbias.transcript.diarizing import Embedded, diarize, segments


def call(speakers, words_each=24, alike=0.0):
    """A sentence by each of `speakers`, with its true labels, and its embeddings. `alike` is the voices' similarity."""
    rng, words = np.random.default_rng(0), []
    for speaker in speakers:
        for place in range(words_each):
            text, start = "Word." if place == words_each - 1 else "Word", len(words) * 0.4
            words.append(Word(text, start, start + 0.36, 1.0, speaker=f"Speaker {speaker + 1}"))
    spans = np.array(list(segments(words)))
    voices = np.sqrt(1 - alike) * rng.normal(size=(max(speakers) + 1, 192)) + np.sqrt(alike) * rng.normal(size=192)
    embeddings = voices[np.array(speakers)[(spans.mean(axis=1) / 0.4 // words_each).astype(int)]]
    embeddings += 0.9 * rng.normal(size=embeddings.shape)
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    text = " ".join(word.text for word in words)
    bare = Transcript(text, text, [dataclasses.replace(word, speaker=None) for word in words], [], [])
    return bare, [Embedded(spans, embeddings.astype(np.float16))], [word.speaker for word in words]


def found(transcript, parts, count=None):
    return [word.speaker for word in diarize(transcript, parts, count).words]


def test_segments_are_short_and_end_with_sentences_and_pauses():
    times = [
        ("Yes.", 0.0),
        ("We", 0.3),
        ("did", 0.6),
        ("uh,", 1.0),
        *(("so", 1.5 + 0.3 * place) for place in range(10)),
    ]
    words = [Word(text, start, start + 0.3, 1.0) for text, start in times]
    np.testing.assert_allclose(list(segments(words)), [(0, 0.3), (0.3, 0.9), (1.5, 3.0), (3.0, 4.5)])


@pytest.mark.parametrize("speakers", [[0], [0] * 40, [0, 1] * 5, [0, 0, 1, 2, 0, 3, 4, 5, 0, 0] * 3])
def test_speakers_are_counted_and_numbered_as_they_first_speak(speakers):
    transcript, parts, truth = call(speakers)
    assert found(transcript, parts) == truth


def test_a_count_parts_voices_that_are_alike_and_keeps_those_who_speak_most():
    transcript, parts, truth = call([0, 1] * 10, alike=0.85)
    assert set(found(transcript, parts)) == {"Speaker 1"}
    assert found(transcript, parts, 2) == truth
    transcript, parts, truth = call([0, 1] * 3 + [2])
    labels = found(transcript, parts, 2)
    assert labels[:-24] == truth[:-24] and len(set(labels)) == 2


@pytest.mark.parametrize("count", [None, 1, 5])
def test_a_single_word_has_one_speaker(count):
    assert found(*call([0], words_each=1)[:2], count) == ["Speaker 1"]


def test_ten_hours_are_clustered_in_little_memory():
    """All distances between their segments would take 2 GB."""
    transcript, parts, truth = call([0, 0, 1, 2, 3] * 100, words_each=5)
    parts = [Embedded(*(np.repeat(array, 45, axis=0) for array in parts[0]))]
    tracemalloc.start()
    try:
        assert found(transcript, parts) == truth
        assert len(parts[0].spans) > 20_000 and tracemalloc.get_traced_memory()[1] < 200e6
    finally:
        tracemalloc.stop()

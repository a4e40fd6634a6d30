"""Finds a recording's speakers, from embeddings of short segments of its speech.

A separate diarizer slides a window over the audio, several times over, to find where voices change. Here the words
show where they can change, so each segment is embedded once and seldom holds two voices.

Axes: N segments, S speakers, P pieces of text, D the width of an embedding.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jaxbias.transcript.passages import Passage, pieces
from jaxbias.transcript.records import Span, Transcript, Word
from jaxbias.transcript.turns import cheapest_path, with_speakers
from jaxbias.vocabulary.sentences import ends_sentence

_SEGMENT_SECONDS = 2.0  # at most
_PAUSE_SECONDS = 0.3  # ends a segment
_RELIABLE_SECONDS = 0.8  # shorter segments are given to a speaker, but define none
_MOST_CLUSTERED = 3000  # segments; a longer recording is sampled, since the memory needed grows with their square

# Cosine similarities: the mean between the segments of one cluster, and that between two clusters of one speaker.
_CLUSTER_SIMILARITY, _SAME_SPEAKER = 0.3, 0.55
_LEAST_SEGMENTS = 3  # of a speaker
# A word costs its seconds times its segment's distance from the speaker. A change of speaker costs this much.
_CHANGE_WITHIN, _CHANGE_BETWEEN = 0.2, 0.05


class Embedded(NamedTuple):
    """Segments of speech, and the voice in each."""

    spans: np.ndarray  # float64[N, 2], in seconds
    embeddings: np.ndarray  # float16[N, D], of length 1


def segments(words: Sequence[Word]) -> Iterator[Span]:
    """Short stretches of speech, none of which goes past the end of a sentence or a pause."""
    first = 0
    for place, (word, following) in enumerate(itertools.zip_longest(words, words[1:]), 1):
        if following is None or ends_sentence(word.text) or following.start - word.end >= _PAUSE_SECONDS:
            yield from _shortened(words[first:place])
            first = place


def diarize(transcript: Transcript, parts: Sequence[Embedded], count: int | None = None) -> Transcript:
    """`transcript` with "Speaker 1", "Speaker 2" and so on, in the order in which they first speak.

    Args:
        parts: the segments of each window. They may overlap.
        count: the number of speakers, if it is known.
    """
    if not (transcript.words and any(len(part.spans) for part in parts)):
        return transcript
    spoken = [piece for piece in pieces(transcript) if piece.words]
    spans, embeddings = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    order = np.lexsort(spans.T[::-1])  # windows come in any order
    spans, embeddings = spans[order], embeddings[order].astype(np.float32)
    distances = 1 - embeddings @ _find_voices(embeddings, spans[:, 1] - spans[:, 0], count).T
    path = cheapest_path(spoken, _costs(spoken, spans, distances), _CHANGE_WITHIN, _CHANGE_BETWEEN)
    names = {speaker: f"Speaker {number}" for number, speaker in enumerate(dict.fromkeys(path), 1)}
    return with_speakers(transcript, {piece.offset: names[each] for piece, each in zip(spoken, path, strict=True)})


def _shortened(words: Sequence[Word]) -> Iterator[Span]:
    """Cuts a phrase until its parts are short enough, by preference at a pause, at a comma or into even parts."""
    start, end = words[0].start, words[-1].end
    if end - start <= _SEGMENT_SECONDS or len(words) == 1:
        yield start, end
        return
    even = start + (end - start) / np.ceil((end - start) / _SEGMENT_SECONDS)

    def cost(cut: int) -> float:
        before, after = words[cut - 1], words[cut]
        return abs(after.start - even) - 4 * (after.start - before.end) - 0.5 * before.text.endswith(",")

    cut = min(range(1, len(words)), key=cost)
    yield from _shortened(words[:cut])
    yield from _shortened(words[cut:])


def _find_voices(embeddings: np.ndarray, seconds: np.ndarray, count: int | None) -> np.ndarray:
    """float32[S, D]: each speaker's mean embedding.

    Average linkage gives too many clusters, since one segment is a noisy sample of a voice. Their means are far less
    noisy, and show which of them are one speaker.
    """
    from scipy.cluster import hierarchy  # it is slow to import

    reliable = embeddings[seconds >= min(_RELIABLE_SECONDS, np.median(seconds))]
    sample = reliable[:: -(-len(reliable) // _MOST_CLUSTERED)]
    if len(sample) < 2:
        return sample
    tree = hierarchy.linkage(sample, "average", "cosine")
    labels = hierarchy.fcluster(tree, 1 - _CLUSTER_SIMILARITY, "distance")
    least = min(_LEAST_SEGMENTS, max(len(sample) // (2 * (count or 1)), 1))
    for clusters in range(labels.max() + 1, min(len(sample), labels.max() + 200) + 1):
        if (np.bincount(labels) >= least).sum() >= (count or 0):
            break
        labels = hierarchy.fcluster(tree, clusters, "maxclust")
    large = np.flatnonzero(np.bincount(labels) >= least)
    sums = np.stack([sample[labels == label].sum(axis=0) for label in large]) if len(large) else sample.sum(0)[None]
    while len(sums) > (count or 1):
        similarities = np.triu(_unit(sums) @ _unit(sums).T + 1, 1) - 1
        first, second = np.unravel_index(similarities.argmax(), similarities.shape)
        if count is None and similarities[first, second] < _SAME_SPEAKER:
            break
        sums[first] += sums[second]
        sums = np.delete(sums, second, axis=0)
    return _unit(sums)


def _costs(spoken: Sequence[Passage], spans: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """float[P, S], from the distances[N, S] of the segments in which each piece's middle lies. It may lie in none."""
    middles = np.maximum.accumulate([(piece.start + piece.end) / 2 for piece in spoken])
    totals, counts = np.zeros((len(spoken), distances.shape[1])), np.zeros((len(spoken), 1))
    for (first, last), own in zip(np.searchsorted(middles, spans), distances, strict=True):
        totals[first:last] += own
        counts[first:last] += 1
    return totals / np.maximum(counts, 1) * np.array([[piece.end - piece.start] for piece in spoken])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)

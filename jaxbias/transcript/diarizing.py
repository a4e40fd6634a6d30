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
from jaxbias.vocabulary.fillers import is_filler
from jaxbias.vocabulary.sentences import ends_sentence

_SEGMENT_SECONDS = 2.0  # at most
_PAUSE_SECONDS = 0.3  # ends a segment
_RELIABLE_SECONDS = 0.8  # shorter segments are given to a speaker, but define none
_MOST_CLUSTERED = 3000  # segments; a longer recording is sampled, since the memory needed grows with their square

_CLUSTER_SIMILARITY = 0.45  # the mean cosine between the segments of a first cluster
# Two clusters are one speaker if the cosine between their means passes a bar. The mean of a few segments is noisy, so
# the bar starts low. It rises with the smaller cluster's size, since on a telephone two voices can come as near as 0.7.
_LOWEST_BAR, _HIGHEST_BAR, _BAR_SEGMENTS = 0.5, 0.75, 10
_LEAST_SEGMENTS = 3  # of a speaker
# A word costs its seconds times its segment's distance from the speaker. A change of speaker costs this much.
_CHANGE_WITHIN, _CHANGE_BETWEEN = 0.2, 0.05


class Embedded(NamedTuple):
    """Segments of speech, and the voice in each."""

    spans: np.ndarray  # float64[N, 2], in seconds
    embeddings: np.ndarray  # float16[N, D], of length 1


def segments(words: Sequence[Word]) -> Iterator[Span]:
    """Short stretches of speech, none of which goes past the end of a sentence or a pause.

    Fillers are left out. One long vowel is so unlike a speaker's words that it would be taken for another voice.
    """
    words = [word for word in words if not is_filler(word.text.rstrip(",.?!…"))]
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
    noisy, and show which of them are one speaker. If more than `count` are left, those who speak most are kept.
    """
    reliable = embeddings[seconds >= min(_RELIABLE_SECONDS, np.median(seconds))]
    clusters = _first_clusters(reliable[:: -(-len(reliable) // _MOST_CLUSTERED)], count or 1)
    sums, sizes = np.stack([each.sum(axis=0) for each in clusters]), np.array([len(each) for each in clusters])
    while len(sums) > (count or 1):
        doubt = np.exp((_LEAST_SEGMENTS - np.minimum.outer(sizes, sizes)) / _BAR_SEGMENTS)
        margins = _unit(sums) @ _unit(sums).T - (_HIGHEST_BAR - (_HIGHEST_BAR - _LOWEST_BAR) * doubt)
        np.fill_diagonal(margins, -np.inf)
        first, second = np.unravel_index(margins.argmax(), margins.shape)
        if margins[first, second] < 0:
            break
        sums[first] += sums[second]
        sizes[first] += sizes[second]
        sums, sizes = np.delete(sums, second, axis=0), np.delete(sizes, second)
    return _unit(sums[np.argsort(-sizes)[:count]])


def _first_clusters(embeddings: np.ndarray, wanted: int) -> list[np.ndarray]:
    """Those large enough for a speaker. To find `wanted`, the tree is cut finer, and then smaller ones count."""
    from scipy.cluster import hierarchy  # it is slow to import

    if len(embeddings) < 2:
        return [embeddings]
    tree = hierarchy.linkage(embeddings, "average", "cosine")
    cuts = [hierarchy.fcluster(tree, 1 - each, "distance") for each in np.arange(_CLUSTER_SIMILARITY, 1, 0.025)]
    for least in range(_LEAST_SEGMENTS, 0, -1):
        for labels in cuts:
            if len(large := np.flatnonzero(np.bincount(labels) >= least)) >= wanted:
                return [embeddings[labels == label] for label in large]
    return [embeddings[labels == label] for label in np.unique(labels)]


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

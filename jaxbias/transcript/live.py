"""The text of a recording that is still going on: words are committed as they settle, and then never change."""

import dataclasses
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import regex

from jaxbias.audio import SAMPLE_RATE
from jaxbias.audio.reading import Samples
from jaxbias.audio.windows import Window, quietest
from jaxbias.transcript import Draft, TimedText, Transcript, joining
from jaxbias.transcript.passages import Passage, assemble
from jaxbias.transcript.recording import Recording, finish, merged
from jaxbias.transcript.records import Span
from jaxbias.transcript.timed import JITTER
from jaxbias.vocabulary.sentences import ends_sentence

_CONTEXT_SECONDS = 4.0  # This much committed audio is decoded again, so that the model hears what came before.
_EVIDENCE_SECONDS = 300.0  # The guard and the punctuator read this much committed text, which bounds their work.
_PAUSE_SECONDS = 1.0  # Everything is committed after a silence this long, beyond the delay.
_BEFORE_WORD = regex.compile(r"(?<=\s)(?=\S)")


class Update(NamedTuple):
    """All the text so far is `committed + tentative`. Later updates only ever add to `committed`."""

    committed: str
    tentative: str


class LiveText:
    """It knows no engine. Its owner `extend`s the audio, decodes that into a `Recording`, and passes it to `update`.

    Args:
        window_seconds: the longest audio that the model takes at once.
        delay: the seconds of audio that must follow a word before it can be committed.
        punctuate: adds marks and capitals.

    Attributes:
        audio: all that is not yet committed, and a little before it.
    """

    def __init__(self, window_seconds: float, delay: float, punctuate: Callable[[str], str] | None = None) -> None:
        self._window_seconds, self._delay, self._punctuate = window_seconds, delay, punctuate
        self.audio = Window(np.zeros(0, np.float32))
        self._since = 0.0  # All speech before this time is committed.
        self._evidence = self._pending = self._next_word = Draft(TimedText(), TimedText(), [])
        self._gaps: list[Span] = []  # in the pending audio
        self._commits: list[Transcript] = []
        self._text, self._opens_sentence = "", True

    def extend(self, samples: Samples) -> None:
        self.audio = Window(np.concatenate([self.audio.samples, samples]), self.audio.start)

    def update(self, recording: Recording) -> Update:
        """Replaces the pending text with that of `recording`, which is of `audio`, and commits what has settled."""
        draft, self._gaps = recording.join()
        self._pending = joining.split(draft, self._since)[1]
        if kept := self._next_word.plain:  # It stays as it was, so that its case still fits the marks before it.
            self._pending = joining.join([self._next_word, self._pending], [kept.words()[-1].end])
        if (earlier := self._evidence.plain) and earlier.start < self._since - 1.2 * _EVIDENCE_SECONDS:
            self._evidence = _from(self._evidence, self._since - _EVIDENCE_SECONDS)
        self._settle()
        self._drop_old_audio()
        committed, rest = self._text.rstrip(), self._continuation(self._pending)[0].text
        return Update(committed, self._text[len(committed) :] + rest)

    def finish(self) -> Transcript:
        """Commits the rest. The transcript has no `tokens`."""
        self._commit_up_to(math.inf)
        parts = self._commits
        return dataclasses.replace(
            assemble(Passage(part.text, 0, part.words, part.edits, part.suggestions) for part in parts),
            language=parts[-1].language,
            gaps=merged([gap for part in parts for gap in part.gaps]),
            punctuation_error=next((part.punctuation_error for part in parts if part.punctuation_error), None),
        )

    def _settle(self) -> None:
        pending, settled = self._pending, self.audio.end - self._delay
        ends = [word.end for text in (pending.plain, pending.biased) for word in text.words()]
        if max(ends, default=-math.inf) <= settled - _PAUSE_SECONDS:
            self._commit_up_to(settled - _PAUSE_SECONDS / 2)
        elif found := last_stable_word(pending, settled):
            plain, biased = found
            rest = joining.part(pending, slice(plain.first, None), slice(biased.first, None))
            self._commit(rest, min(plain.start, biased.start) - JITTER)
            self._next_word = joining.part(pending, slice(plain.first, plain.last), slice(biased.first, biased.last))
        if self.audio.end - self._since > self._window_seconds / 2:  # Nothing settles, and the buffer is filling up.
            self._commit_up_to(max((end for end in ends if settled - 1 < end <= settled), default=settled))

    def _commit_up_to(self, time: float) -> None:
        self._commit(joining.split(self._pending, time)[1], max(self._since, time))
        self._next_word = joining.part(self._pending, slice(0), slice(0))

    def _commit(self, rest: Draft, until: float) -> None:
        """Commits the pending text but for `rest`, and the gaps before the time `until`."""
        part, self._evidence = self._continuation(self._pending, leave=len(rest.plain))
        gaps = ((max(start, self._since), min(end, until)) for start, end in self._gaps)
        if self._commits and not (self._commits[-1].plain_text or self._commits[-1].text or self._commits[-1].gaps):
            self._commits.pop()  # or hours of silence would pile up
        self._commits.append(dataclasses.replace(part, gaps=[(start, end) for start, end in gaps if start < end]))
        self._text += part.text
        if part.plain_text:
            self._opens_sentence = ends_sentence(part.plain_text)
        self._pending, self._since = rest, until

    def _continuation(self, draft: Draft, leave: int = 0) -> tuple[Transcript, Draft]:
        """What `draft` adds to the committed text, but for its last `leave` characters, and the evidence after that."""
        earlier, new = self._evidence, draft.plain or draft.biased
        space = "" if earlier.plain.text[-1:].isspace() else joining.space_between(earlier.plain.text, new.text)
        before = earlier.plain + TimedText(space, new.marks[: len(space)])
        candidates = None if draft.candidates is None else [*(earlier.candidates or ()), *draft.candidates]
        whole = dataclasses.replace(
            draft, plain=before + draft.plain, biased=before + draft.biased, candidates=candidates
        )
        end = len(whole.plain) - leave
        part = finish(whole, self._punctuate and self._punctuated, slice(len(earlier.plain), end))
        text = whole.plain[:end]  # Its changes are made, so the two searches' differences there matter no more.
        past = [each for each in candidates or () if text and each.time < text.end]
        return part, dataclasses.replace(whole, plain=text, biased=text, candidates=past)

    def _punctuated(self, text: str) -> str:
        """With more to read, a punctuator may judge the committed text's last mark otherwise. That mark still holds."""
        assert self._punctuate
        words, first = _BEFORE_WORD.split(self._punctuate(text)), len(self._evidence.plain.text.split())
        if 0 < first < len(words) and ends_sentence(words[first - 1]) != self._opens_sentence:
            recase = str.upper if self._opens_sentence or regex.match(r"I\b", words[first]) else str.lower
            words[first] = recase(words[first][0]) + words[first][1:]
        return "".join(words)

    def _drop_old_audio(self) -> None:
        context = min(_CONTEXT_SECONDS, self._window_seconds / 6)
        latest = round((self._since - context - self.audio.start) * SAMPLE_RATE)
        if latest >= SAMPLE_RATE:
            first = quietest(self.audio.samples, latest - SAMPLE_RATE, latest)
            self.audio = Window(self.audio.samples[first:], self.audio.start + first / SAMPLE_RATE)


def _from(evidence: Draft, time: float) -> Draft:
    """The committed words from `time` on, with any space after them."""
    text = evidence.plain[next((unit.first for unit in joining.units(evidence.plain) if unit.end >= time), 0) :]
    candidates = [each for each in evidence.candidates or () if each.time >= text.start]
    return dataclasses.replace(evidence, plain=text, biased=text, candidates=candidates)


def last_stable_word(draft: Draft, settled: float) -> tuple[joining.Unit, joining.Unit] | None:
    """Finds the word before which no later audio changes anything, in the plain text and in the biased text.

    It is the last word that both searches agree on, that ends by `settled`, and that stands before any match that may
    still grow into a term. A word inside one of the guard's candidates does not count, unless it is the first.
    """
    matcher = draft.tables.matcher if draft.tables else None

    def stable(text: TimedText) -> list[joining.Unit]:
        found = joining.units(text, matcher)
        endings = [text.text[: unit.letters_end] for unit in found[-2:]]  # The last word may be cut short.
        limit = min(map(matcher.open_from if matcher else len, endings), default=0)
        return [unit for unit in found if unit.end <= settled and unit.letters_end <= limit]

    inside = {place for each in draft.placed_candidates() for place in range(each.start + 1, each.end)}
    plain, biased = [unit for unit in stable(draft.plain) if unit.first not in inside], stable(draft.biased)
    return next(((plain[i], biased[j]) for i, j in reversed(joining.agreements(plain, biased))), None)

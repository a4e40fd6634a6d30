"""The text of a recording that is still going on: words are committed as they settle, and then never change."""

import collections
import dataclasses
import enum
import itertools
import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import regex

from jaxbias.audio import SAMPLE_RATE
from jaxbias.audio.activity import FRAME_SECONDS
from jaxbias.audio.utterances import TAIL, Utterance
from jaxbias.audio.windows import Window, quietest
from jaxbias.transcript import Draft, TimedText, Transcript, joining
from jaxbias.transcript.passages import Passage, assemble
from jaxbias.transcript.recording import Recording, finish, merged
from jaxbias.transcript.records import Span
from jaxbias.transcript.timed import JITTER
from jaxbias.vocabulary.sentences import ends_in_stop, ends_sentence

DELAY, INTERVAL = 2.0, 1.0  # the defaults, in seconds

_CONTEXT_SECONDS = 2.0  # At least this much committed audio is decoded again, so that the model hears what came before.
_EVIDENCE_SECONDS = 300.0  # The guard and the punctuator read this much committed text, which bounds their work.
_PAUSE_SECONDS = 1.0  # Everything is committed after so long without words, beyond the delay.
_PACE = 2.0  # An interim waits for this many seconds of audio for each second that the last one took.
_MOST_DRIFT = 0.7  # seconds
_INSTANT = 0.5 / SAMPLE_RATE  # Times that are closer than this differ only by rounding.
_NOTHING = Draft(TimedText(), TimedText(), [])
_BEFORE_WORD = regex.compile(r"(?<=\s)(?=\S)")


class Update(NamedTuple):
    """All the text so far is `committed + tentative`. Later updates only ever add to `committed`."""

    committed: str
    tentative: str


class Due(enum.Enum):
    """Why the open audio should be decoded."""

    INTERIM = enum.auto()  # Some of it is new. Leaving this out only makes words come later.
    FINAL = enum.auto()  # Its utterance is over, or it fills a window.


class LiveText:
    """The text of a stream, or of one turn of a call. It knows no engine, and its owner drives it:

        text.utterances += segmenter.feed(samples)
        while text.due:
            text.update(a Recording of text.windows())

    Until `update` is called, the owner may drop the decoding. Utterances may grow in another thread meanwhile.

    Args:
        window_seconds: the longest audio that the model takes at once.
        punctuate: adds marks and capitals.
        delay: the seconds of audio that must follow a word before it can be committed.
        interval: the least seconds of new audio for an interim. With infinity there are none.
        shows_tentative: whether the words that are not committed are wanted too.

    Attributes:
        utterances: those that are not yet wholly decoded, in order.
        latest: the text so far.
    """

    def __init__(
        self,
        window_seconds: float,
        punctuate: Callable[[str], str] | None = None,
        *,
        delay: float = DELAY,
        interval: float = INTERVAL,
        shows_tentative: bool = True,
    ) -> None:
        self._window_seconds, self._punctuate, self._shows_tentative = window_seconds, punctuate, shows_tentative
        self._delay, self._interval = min(delay, longest_wait(window_seconds)), interval
        self.utterances: collections.deque[Utterance] = collections.deque()
        self.latest = Update("", "")
        self._window = Window(np.zeros(0, np.float32))  # the last that was handed out
        self._context_start = 0.0  # The next window begins here.
        self._since = 0.0  # All speech before this time is committed.
        self._decoded_to = 0.0
        self._began = self._took = 0.0  # the last decoding, by the clock
        self._evidence = self._pending = self._next_word = _NOTHING
        self._is_spaced = False  # whether the evidence ends in any space that the pending text needs
        self._gaps: list[Span] = []  # in the pending audio
        self._commits: list[Transcript] = []
        self._text, self._opens_sentence = "", True

    def follow(self, earlier: "LiveText") -> None:
        """Takes the words of the turns before this one as evidence. Call it before the first `update`."""
        self._evidence, self._is_spaced = earlier._evidence, True
        if text := earlier._evidence.plain.strip():
            stop = "" if self._punctuate or ends_in_stop(text.text) else "."  # A turn opens a sentence, as a file does.
            text += TimedText(f"{stop} ", text.marks[-1:] * len(f"{stop} "))
            self._evidence = dataclasses.replace(earlier._evidence, plain=text, biased=text)

    @property
    def backlog(self) -> float:
        """The seconds of speech that have not been decoded."""
        return sum(each.end - max(each.start, self._decoded_to) for each in self.utterances)

    @property
    def due(self) -> Due | None:
        if not self.utterances:
            return None
        utterance = self.utterances[0]
        uncommitted, new = (utterance.end - max(utterance.start, each) for each in (self._since, self._decoded_to))
        held = utterance.end - max(utterance.held_from, self._context_start)
        if utterance.over_at is not None or held >= self._window_seconds:
            return Due.FINAL
        interval = max(self._interval, min(_PACE * self._took, longest_wait(self._window_seconds)))
        is_time = new > interval - FRAME_SECONDS
        if self._shows_tentative:
            is_worthwhile = is_time or utterance.silence >= TAIL
        else:  # A pause may be the end, and then the final text should find the machine free.
            is_worthwhile = is_time and uncommitted >= self._delay + self._interval and utterance.silence < TAIL / 4
        return Due.INTERIM if new > _INSTANT and is_worthwhile else None

    def windows(self) -> list[Window]:
        """What is due: the open audio with its context, or nothing if just that was decoded last."""
        utterance, self._began = self.utterances[0], time.monotonic()
        self._window = utterance.window(self._context_start, self._window_seconds)
        self._since = max(self._since, utterance.since, self._window.start)
        if self._window.last:
            self.utterances.popleft()
        return [self._window] if self._has_new_audio else []

    def update(self, recording: Recording) -> None:
        """Replaces the pending text with that of the decoded `windows`, and commits what has settled."""
        if (earlier := self._evidence.plain) and earlier.start < self._since - 1.2 * _EVIDENCE_SECONDS:
            self._evidence = _from(self._evidence, self._since - _EVIDENCE_SECONDS)
        if self._has_new_audio:
            self._replace_pending(recording)
        if self._window.last:
            self._commit(joining.part(self._pending, slice(0), slice(0)), self._window.end)
        else:
            self._settle()
            self._drop_old_audio()
        rest = self._continuation(self._pending)[0].text if self._shows_tentative and self._pending.plain else ""
        committed = self._text.rstrip()
        self.latest = Update(committed, (self._text[len(committed) :] + rest).rstrip())
        self._decoded_to, self._took = self._window.end, time.monotonic() - self._began

    def transcript(self) -> Transcript:
        """Of the committed words. It has no `tokens`."""
        parts = self._commits
        whole = assemble(Passage(part.text, 0, part.words, part.edits, part.suggestions) for part in parts)
        return dataclasses.replace(
            whole,
            text=whole.text.rstrip(),
            plain_text=whole.plain_text.rstrip(),
            marks=[mark for part in parts for mark in part.marks][: len(whole.text.rstrip())],
            language=next((part.language for part in reversed(parts) if part.language), None),
            gaps=merged([gap for part in parts for gap in part.gaps]),
            punctuation_error=next((part.punctuation_error for part in parts if part.punctuation_error), None),
        )

    @property
    def _has_new_audio(self) -> bool:
        return self._window.end > self._decoded_to + _INSTANT

    def _replace_pending(self, recording: Recording) -> None:
        draft, self._gaps = recording.join()
        drift = _drift(kept, draft.plain) if (kept := self._next_word.plain) else 0.0
        self._pending = joining.split(draft, self._since + drift)[1] if self._since > self._window.start else draft
        if kept:  # It stays as it was, so that its case still fits the marks before it.
            first = dataclasses.replace(  # The list and the options may have changed since.
                draft, plain=kept, biased=self._next_word.biased, candidates=self._next_word.candidates
            )
            seam = kept.words()[-1].end + drift
            self._pending = joining.join([joining.shifted(first, drift), self._pending], [seam])
        elif self._opens_sentence and not draft.plain.text.islower():  # The model may have run on from its context.
            plain, biased = map(_capitalised, (self._pending.plain, self._pending.biased))
            self._pending = dataclasses.replace(self._pending, plain=plain, biased=biased)

    def _settle(self) -> None:
        pending, settled = self._pending, self._window.end - self._delay
        ends = [word.end for text in (pending.plain, pending.biased) for word in text.words()]
        if max(ends, default=-math.inf) <= settled - _PAUSE_SECONDS:
            self._commit_up_to(settled - _PAUSE_SECONDS / 2)
        elif found := last_stable_word(pending, settled):
            plain, biased = found
            rest = joining.part(pending, slice(plain.first, None), slice(biased.first, None))
            self._commit(rest, min(plain.start, biased.start) - JITTER)
            self._next_word = joining.part(pending, slice(plain.first, plain.last), slice(biased.first, biased.last))
        if self._window.end - self._since > self._window_seconds / 2:  # Nothing settles, and the window is filling up.
            pairs = itertools.pairwise(joining.units(self._pending.plain))
            cuts = ((left.middle + right.middle) / 2 for left, right in pairs)  # Times vary, so stay far from both.
            self._commit_up_to(max((cut for cut in cuts if settled - 1 < cut <= settled), default=settled))

    def _commit_up_to(self, until: float) -> None:
        self._commit(joining.split(self._pending, until)[1], max(self._since, until))

    def _commit(self, rest: Draft, until: float) -> None:
        """Commits the pending text but for `rest`, and the gaps before the time `until`."""
        part = Transcript("", "", [], [], [])
        if len(self._pending.plain) > len(rest.plain) or (self._pending.biased and not rest.biased):
            part, self._evidence = self._continuation(self._pending, leave=len(rest.plain))
            self._is_spaced = bool(rest.plain)  # The model has written both sides of the cut, and what lies between.
        spans = ((max(start, self._since), min(end, until)) for start, end in self._gaps)
        if (gaps := [(start, end) for start, end in spans if start < end]) or part.text or part.plain_text:
            self._commits.append(dataclasses.replace(part, gaps=gaps))
        self._text += part.text
        if part.plain_text:
            self._opens_sentence = ends_sentence(part.plain_text)
        self._pending, self._next_word, self._since = rest, _NOTHING, until

    def _continuation(self, draft: Draft, leave: int = 0) -> tuple[Transcript, Draft]:
        """What `draft` adds to the committed text, but for its last `leave` characters, and the evidence after that."""
        earlier, new = self._evidence, draft.plain or draft.biased
        space = "" if self._is_spaced else joining.space_between(earlier.plain.text, new.text)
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
        context = min(_CONTEXT_SECONDS, longest_wait(self._window_seconds))
        latest = round((self._since - context - self._window.start) * SAMPLE_RATE)
        if latest >= SAMPLE_RATE:
            first = quietest(self._window.samples, latest - SAMPLE_RATE, latest)
            self._context_start = self._window.start + first / SAMPLE_RATE


def longest_wait(window_seconds: float) -> float:
    """The most that the delay, the interval and the context may each be, if all are to fit in a window."""
    return window_seconds / 6


def _drift(word: TimedText, text: TimedText) -> float:
    """How much later `text` has `word`, if it is nearby. Beside a pause, its time may vary by more than JITTER."""
    ours = joining.units(word)[0]
    drifts = (theirs.start - ours.start for theirs in joining.units(text) if theirs.key == ours.key)
    nearest = min(drifts, key=abs, default=0.0)
    return nearest if JITTER / 2 < abs(nearest) <= _MOST_DRIFT else 0.0


def _capitalised(text: TimedText) -> TimedText:
    is_plain = regex.match(r"\p{Ll}+\b", text.text) and len(text.text[0].upper()) == 1
    return TimedText(text.text[0].upper() + text.text[1:], text.marks) if is_plain else text


def _from(evidence: Draft, start: float) -> Draft:
    """The committed words from the time `start` on, or else the last one, with any space after them."""
    units = joining.units(evidence.plain)
    text = evidence.plain[next((unit.first for unit in units if unit.end >= start), units[-1].first if units else 0) :]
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

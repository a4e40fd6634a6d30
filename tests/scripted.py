"""Timed texts typed by hand, and a stand-in for a model that punctuates and has faults at the edges of a window."""

import random
import re

from jaxbias import compile_vocabulary, load_tokenizer
from jaxbias.transcript import Draft, Mark, TimedText
from support.tones import LETTER_SECONDS
from tests.paths import TINY_MODEL

STORY = (
    "It was very very late, and the old man had not come home. We waited by the door with Anna, who was very very very "
    "tired. Was he lost? Nobody in Paris could tell us, so we went to the harbour and asked for Jean Valjean at every "
    "boat. I had had enough of it by then. The night was cold, but we did not stop until the sun was up over the town."
)


def timed(text, start=0.0, step=0.1):
    """Each character lasts `step`. An underscore is a second of silence."""
    chars, marks = [], []
    for char in text:
        if char != "_":
            chars.append(char)
            marks.append(Mark(round(start, 3), round(start + step, 3), -0.1))
        start += 1.0 if char == "_" else step
    return TimedText("".join(chars), tuple(marks))


def tables(*terms):
    return compile_vocabulary(terms, load_tokenizer(TINY_MODEL))


def draft(plain, biased=None, vocab=None, **timing):
    return Draft(timed(plain, **timing), timed(biased or plain, **timing), [], vocab)


def hear(text, start, end, *, deaf=None):
    """What a model writes for `start` to `end` of `speak(text)`, timed from `start`.

    Words at the edges are cut short, the first gets a capital and the last a full stop, and the times are a little
    off. Nothing is heard in the span `deaf`.
    """
    late = random.Random(start).choice([-0.08, 0.0, 0.08])
    times = [(place + 1) * LETTER_SECONDS for place in range(len(text))]
    kept = [i for i, time in enumerate(times) if start <= time <= end - LETTER_SECONDS]
    if deaf:
        unheard = (word.span() for word in re.finditer(r"\S+ ?", text) if deaf[0] <= times[word.start()] < deaf[1])
        kept = sorted(set(kept).difference(*(range(*span) for span in unheard)))
    starts = (max(times[i] - start + late, 0) for i in kept)
    whole = TimedText("".join(text[i] for i in kept), tuple(Mark(t, t + LETTER_SECONDS, -0.1) for t in starts))
    if not (letters := re.search(r"\w(.*\w)?", whole.text)):
        return TimedText()
    words = whole[letters.start() : letters.end()]
    return TimedText(words.text[0].upper() + words.text[1:] + ".", words.marks + words.marks[-1:])

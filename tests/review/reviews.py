"""Reviews made without a page."""

import contextlib
import itertools
import os
import re
import subprocess
import sys
import urllib.error
import urllib.request

from jaxbias.review import Review, apply_review
from jaxbias.transcript.passages import choices, pieces
from jaxbias.transcript.records import Decision
from tests.paths import ROOT
from tests.writers.rows import marked_up

_clock = itertools.count(1)


def review(transcript, *decisions):
    """Each decision is (the model's words, "accept" or "reject" or "undo" or else the typed text)."""
    model, made = transcript.unreviewed(), []
    for words, what in decisions:
        start = model.text.index(words)
        run = [piece for piece in pieces(model) if piece.offset < start + len(words) and start < piece.stop]
        kind, text = (what, "") if what in ("accept", "reject", "undo") else ("retype", what)
        made.append(Decision(next(_clock), run[0].offset, run[-1].stop, kind, text))
    return Review("call.wav", None, transcript.digest, tuple(made), tuple(choices(model)))


def corrected(transcript, *decisions):
    return apply_review(transcript, review(transcript, *decisions))


PLAIN = "She stopped as elgins today, and 😀 val John met co set at there inn."
NAMES = ["Xeljanz", "Valjean", "Van Der Berg", "Cosette"]


def random_model(chance):
    """What some list makes of PLAIN."""
    words, parts = PLAIN.split(), []
    while words:
        size, sign = chance.randint(1, 3), chance.choice([">", "?", None, None])
        said, words = " ".join(words[:size]), words[size:]
        parts.append(f"[{said}{sign}{chance.choice(NAMES)}]" if sign else said)
    return marked_up(" ".join(parts))


def random_decision(chance, model, time):
    parts = pieces(model)
    first = chance.randrange(len(parts))
    run = parts[first : first + chance.choice([1, 1, 2, 3])]
    kind = chance.choice(["accept", "reject", "undo", "retype", "retype"])
    text = " ".join(chance.choices([*NAMES, "their", "so,"], k=chance.randint(0, 2))) if kind == "retype" else ""
    return Decision(time, run[0].offset, run[-1].stop, kind, text)


@contextlib.contextmanager
def reviewing(*arguments):
    """Runs `jaxbias review` as a process. Gives that, and its address."""
    command = [sys.executable, "-m", "jaxbias", "review", *map(str, arguments), "--port", "0", "--no-browser"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | {"PYTHONPATH": str(ROOT)}
    ) as process:
        try:
            yield process, next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))
        finally:
            process.kill()


def ask(address, data=None, **headers):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(urllib.request.Request(address, data, headers)) as response:
            return response.status, response.read()
    except urllib.error.HTTPError as error:
        return error.code, error.read()


def page_of(index, name):
    return index + re.search(rf'href="(\w+)" dir="auto">{name}', ask(index)[1].decode())[1]

"""Measures live sessions on loopback, with OpenAI's client in the server's own process.

python -m benchmarks.live call ../shared/names  # one call at its real pace: errors, delays and memory
python -m benchmarks.live call ../shared/names --fast --every 4  # as fast as it goes, so without interims
python -m benchmarks.live speed ../shared/names  # a turn's delay over an upload's, and how many sessions fit
python -m benchmarks.live crowd  # 100 good, bad and abandoned sessions at once, with the tiny model
"""

import argparse
import collections
import contextlib
import gc
import io
import itertools
import json
import random
import sys
import threading
import time
import wave
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil

import jaxbias
from benchmarks.timing import ratios, spread
from jaxbias.audio import SAMPLE_RATE
from jaxbias.audio.activity import Loudness
from jaxbias.audio.utterances import Utterance
from jaxbias.evaluation import score
from jaxbias.models import DEFAULT_MODEL
from jaxbias.server.realtime import session
from jaxbias.transcript.live import LiveText
from support.calls import RATE, Call, pcm, silence
from support.paths import TINY_MODEL
from support.serving import Served, serving, until
from support.tones import speak

MODELS = {"with deltas": "jaxbias", "without deltas": "gpt-transcribe"}
PIECE = 0.05  # seconds in an event, as LiveKit sends them
GAP = 1.0  # seconds of silence after each clip of a call
SPELLINGS = "Zack", "Sakk", "Zacc", "Zakk", "Zakc", "Sakc"  # The tiny model hears them all alike.
PHRASES = "zack has a kazoo", "open the window for zack", "tell zack", "bring more water and the kazoo to zack"


class Clip(NamedTuple):
    samples: np.ndarray
    text: str

    @property
    def seconds(self) -> float:
        return len(self.samples) / SAMPLE_RATE

    def wav(self) -> tuple[str, bytes]:
        with wave.open(file := io.BytesIO(), "wb") as audio:
            audio.setparams((1, 2, RATE, 0, "NONE", ""))
            audio.writeframes(pcm(self.samples))
        return "clip.wav", file.getvalue()


class Heard(NamedTuple):
    """A turn, the second of the call at which it ended, and how long after that its text came."""

    event: Any
    end: float
    delay: float


def call(args: argparse.Namespace) -> None:
    """The clips as one call, in which the server finds the turns, and then as uploads."""
    clips, memory = read_clips(args, 60 * args.minutes), []
    with real_server(args) as served:
        print("ready at", time.strftime("%X"), flush=True)
        start, process = time.process_time(), psutil.Process()
        with served.call(model=MODELS["without deltas" if args.fast else "with deltas"]) as live:
            each_minute = lambda: memory.append(round(process.memory_info().rss / 1e6))  # noqa: E731
            turns, lags = play(live, clips, paced=not args.fast, each_minute=each_minute)
        middle = time.process_time()
        files = [served.transcribe(clip.wav()).text for clip in clips]
        costs = middle - start, time.process_time() - middle
    ends = np.cumsum([clip.seconds + GAP for clip in clips])
    texts: list[list[str]] = [[] for _ in clips]
    for word in (word for turn in turns for word in turn.event.words):
        texts[np.searchsorted(ends[:-1] - GAP, word["start"])].append(word["text"])  # A first word may be timed early.
    print(f"{len(clips)} clips, {len(turns)} turns, {ends[-1]:.0f} s")
    sides = {"call": list(map(" ".join, texts)), "files": files}
    for (name, hypotheses), cost in zip(sides.items(), costs, strict=True):
        found = score([clip.text for clip in clips], hypotheses, jaxbias.load_vocabulary(args.data / "terms.txt"))
        exact, spoken = (sum(getattr(term, count) for term in found.terms.values()) for count in ("exact", "spoken"))
        print(f"{name}: WER {found.wer:.2f} of {found.words}, {exact} of {spoken} mentions exact, {cost:.0f} s of CPU")
    if args.show:
        print(*(f"  call: {a}\n  file: {b}" for a, b in zip(*sides.values(), strict=True) if a != b), sep="\n")
    if not args.fast:
        for minute, some in itertools.groupby(turns, lambda turn: int(turn.end // 60)):
            print(f"minute {minute + 1}: final text after {spread([turn.delay for turn in some])} s")
        print(f"{len(lags)} deltas before their turns' ends, {spread(lags or [0])} s after their last words")
        print("MB at each minute:", *memory)


def speed(args: argparse.Namespace) -> None:
    clips = read_clips(args, 600)
    with real_server(args) as served:
        for clip in clips[: args.turns]:  # The guard's scores compile for each size that they meet.
            served.transcribe(clip.wav())
        _at_once(served, clips, max(args.without_deltas), "without deltas", args.seconds)  # So do batches.
        print("warm", flush=True)
        if args.wait:
            input("press Enter when the machine is quiet")
        _beside_uploads(served, clips[: args.turns])
        for name, counts in zip(MODELS, (args.with_deltas, args.without_deltas), strict=True):
            for count in counts:
                _at_once(served, clips, count, name, args.seconds)


def _beside_uploads(served: Served, clips: Sequence[Clip]) -> None:
    """Each clip is a turn of a session with deltas, which its client commits at once, and then an upload."""
    seconds = collections.defaultdict(list)
    with served.call(turn_detection=None) as live:
        for clip in clips:
            send(live, pcm(clip.samples), time.monotonic())
            file, start = clip.wav(), time.monotonic()
            live.commit()
            live.wait_for(".completed")
            seconds["turn"].append((middle := time.monotonic()) - start)
            served.transcribe(file)
            seconds["upload"].append(time.monotonic() - middle)
    print(*(f"{name}: {spread(values)} s" for name, values in seconds.items()), sep="\n")
    print(f"a turn over an upload, {len(clips)} times:", spread(ratios(*seconds.values())), flush=True)


def _at_once(served: Served, clips: Sequence[Clip], count: int, name: str, seconds: float) -> None:
    """Sessions in which someone always speaks, each with its own clips."""

    def one(number: int) -> tuple[list[Heard], list[float]]:
        own = random.Random(number).sample(clips, len(clips))
        enough = int(np.searchsorted(np.cumsum([clip.seconds + GAP for clip in own]), seconds, "right"))
        with served.call(model=MODELS[name]) as live:
            return play(live, own[:enough], paced=True)

    start, cpu = time.monotonic(), time.process_time()
    with ThreadPoolExecutor(count) as pool:
        results = list(pool.map(one, range(count)))
    delays, lags = [turn.delay for turns, _ in results for turn in turns], [s for _, some in results for s in some]
    cores = (time.process_time() - cpu) / (time.monotonic() - start)
    print(f"{count} sessions {name}: {cores:.1f} cores, {len(delays)} final texts after {spread(delays)} s,", end=" ")
    print(f"95% within {np.percentile(delays, 95):.2f} s; {len(lags)} earlier deltas", flush=True)


def play(live: Call, clips: Sequence[Clip], *, paced: bool, each_minute: Any = None) -> tuple[list[Heard], list[float]]:
    """The turns, and for each delta that came before its turn's end, how long that was after its last word."""
    audio = b"".join(pcm(np.concatenate([clip.samples, silence(GAP)])) for clip in clips)
    start = time.monotonic()

    def speaker() -> None:
        for minute, first in enumerate(range(0, len(audio), size := 2 * RATE * 60)):
            send(live, audio[first : first + size], start + 60 * minute if paced else None)
            each_minute and each_minute()
        live.commit()
        live.connection.session.update(session={})  # Its answer says that all has been read.

    threading.Thread(target=speaker, daemon=True).start()
    turns, lags, ends, deltas = [], [], {}, collections.defaultdict(list)
    is_read, open_turns = False, set()
    while not is_read or open_turns:
        event, now = live.connection.recv(), time.monotonic() - start
        match event.type.rpartition(".")[2]:
            case "updated":
                is_read = True
            case "speech_stopped":
                ends[event.item_id] = event.audio_end_ms / 1000
            case "committed":
                open_turns.add(event.item_id)
            case "delta" if event.item_id not in ends:
                deltas[event.item_id].append((now, len(event.delta.split())))
            case "completed":
                open_turns.remove(event.item_id)
                if (end := ends.get(event.item_id)) is not None:
                    turns.append(Heard(event, end, now - end))
                    count = 0
                    for came, words in deltas[event.item_id]:
                        lags.append(came - event.words[(count := count + words) - 1]["end"])
            case "error" | "failed":
                sys.exit(str(event))
    return turns, lags


def send(live: Call, audio: bytes, start: float | None) -> None:
    """Each piece goes when its last sample has been spoken, if the audio began at `start` by the clock."""
    size = 2 * round(RATE * PIECE)
    for first in range(0, len(audio), size):
        if start is not None:
            time.sleep(max(start + min(first + size, len(audio)) / (2 * RATE) - time.monotonic(), 0))
        live.append(audio[first : first + size], size)


def read_clips(args: argparse.Namespace, seconds: float) -> list[Clip]:
    """As many as fill a call of `seconds`."""
    clips = []
    for line in (args.data / "manifest.jsonl").read_text().splitlines()[args.first :: args.every]:
        row = json.loads(line)
        clips.append(Clip(jaxbias.load_audio(args.data / row["audio_filepath"]), row["text"]))
        if (seconds := seconds - clips[-1].seconds - GAP) <= 0:
            break
    return clips


@contextlib.contextmanager
def real_server(args: argparse.Namespace) -> Iterator[Served]:
    """With few requests allowed, it compiles no large batches for lists that no session here has."""
    flags = ["--model", args.model, "--vocab", args.data / "terms.txt", "--warm-up", 11, "--max-requests", 2]
    with serving(*flags, *(["--dtype", args.dtype] if args.dtype else [])) as served:
        until(lambda: time.sleep(1) or served.is_ready(), 1800)
        yield served


def crowd(args: argparse.Namespace) -> None:
    session.voice_detector = Loudness  # Tones are no voice.
    process, everyone = psutil.Process(), threading.Barrier(args.sessions)
    with serving("--model", TINY_MODEL, "--beam", 1, "--batch-size", 4, "--warm-up", 0) as served:
        until(served.is_ready)
        for number in range(args.rounds):
            with ThreadPoolExecutor(args.sessions) as pool:
                seeds = range(number * args.sessions, (number + 1) * args.sessions)
                outcomes = collections.Counter(pool.map(lambda seed: _one_of_a_crowd(served, seed, everyone), seeds))
            until(lambda: served.metric("open_sessions") == 0, 60)
            time.sleep(1)  # for the batches that were under way when their clients left
            gc.collect()
            left = sum(isinstance(each, session.Session | LiveText | Utterance) for each in gc.get_objects())
            failed = served.metric("sessions_total", outcome="failed")
            print(*(f"{name}: {count}" for name, count in sorted(outcomes.items())), sep=", ")
            print(f"  {left} objects of sessions left, {failed:.0f} failed, {process.num_fds()} open files,", end=" ")
            print(f"{process.memory_info().rss / 1e6:.0f} MB", flush=True)
            if left or failed or any(name.startswith("wrong") for name in outcomes):
                sys.exit(1)


def _one_of_a_crowd(served: Served, seed: int, everyone: threading.Barrier) -> str:
    chance = random.Random(seed)
    kind = chance.choice(["right", "right", "right after bad events", "left in a turn", "cut off"])
    detection = chance.choice([None, {"type": "server_vad"}])
    with served.call(turn_detection=detection, model=chance.choice([*MODELS.values()]), delay="low") as live:
        everyone.wait(300)
        for name, phrase in zip(chance.sample(SPELLINGS, 2), chance.sample(PHRASES, 2), strict=True):
            live.update(keywords=[name, "kazoo"])
            if "bad events" in kind:
                live.connection.send_raw(chance.choice(["{", '{"type": "input_audio_buffer.append", "audio": "?"}']))
                live.wait_for("error")
            send(live, pcm(np.concatenate([speak(phrase), silence(0.7)])), time.monotonic())
            if kind == "cut off":
                live.connection._connection.socket.shutdown(2)
            if not kind.startswith("right"):
                return kind
            detection or live.commit()
            done = live.wait_for(".completed")
            deltas = "".join(event.delta for event in live.seen(".delta") if event.item_id == done.item_id)
            if not done.transcript == deltas == phrase.replace("zack", name):
                return f"wrong: {done.transcript!r} for {phrase!r} with {name}"
    return kind


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands, real = parser.add_subparsers(required=True), argparse.ArgumentParser(add_help=False)
    real.add_argument("data", type=Path, help="a folder with manifest.jsonl and terms.txt")
    real.add_argument("--model", default=DEFAULT_MODEL)
    real.add_argument("--dtype")
    real.add_argument("--first", type=int, default=0, help="the number of the first clip")
    real.add_argument("--every", type=int, default=1, help="take one clip in so many")
    command = commands.add_parser("call", parents=[real])
    command.add_argument("--minutes", type=float, default=10, help="the longest call")
    command.add_argument("--fast", action="store_true")
    command.add_argument("--show", action="store_true", help="print the texts that differ")
    command.set_defaults(run=call)
    command = commands.add_parser("speed", parents=[real])
    command.add_argument("--turns", type=int, default=15)
    command.add_argument("--with-deltas", type=int, nargs="*", default=[2, 4, 8], metavar="SESSIONS")
    command.add_argument("--without-deltas", type=int, nargs="*", default=[8, 16], metavar="SESSIONS")
    command.add_argument("--seconds", type=float, default=30, help="of each of those")
    command.add_argument("--wait", action="store_true", help="for Enter, once all is compiled")
    command.set_defaults(run=speed)
    command = commands.add_parser("crowd")
    command.add_argument("--sessions", type=int, default=100)
    command.add_argument("--rounds", type=int, default=3)
    command.set_defaults(run=crowd)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()

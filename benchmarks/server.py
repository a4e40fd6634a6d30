"""Measures `jaxbias serve` on loopback.

python -m benchmarks.server speed MANIFEST LIST OWN_TERMS  # beside the library and a job, with the default model
python -m benchmarks.server load  # good, bad, oversized and abandoned requests, with the tiny model
"""

import argparse
import collections
import functools
import itertools
import random
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openai
import psutil

import jaxbias
from benchmarks.timing import ratios, spread, take_turns
from jaxbias.audio import SAMPLE_RATE
from jaxbias.engine import devices
from jaxbias.engine.options import LIST_BEAM
from jaxbias.jobs.inputs.manifest import read_manifest
from jaxbias.models import DEFAULT_MODEL
from support.audio_files import write_audio
from support.paths import TINY_MODEL
from support.serving import KEY, Served, serving, until
from support.tones import speak

KINDS = {"good": 55, "stream": 10, "bad audio": 8, "bad field": 7, "oversized": 8, "abandoned": 12}  # in 100
STATUSES = {"bad audio": 400, "bad field": 400, "oversized": 413}
SPELLINGS = "", "Zack", "Sakk", "Zacc", "Zakk", "Sack"  # The tiny model hears them all alike.
PHRASES = "zack has a kazoo", "open the window for zack", "tell zack", "bring more water and the kazoo to zack"


def speed(args: argparse.Namespace, folder: Path) -> None:
    """The server shares this process, and so its weights and programs, with the library and with its own clients."""
    devices.open_model = functools.cache(devices.open_model)
    model = devices.open_model(args.model, args.dtype)
    terms = jaxbias.load_vocabulary(args.vocab)
    tables = jaxbias.compile_vocabulary(terms, model.tokenizer)
    paths = [Path(row.path) for row in random.Random(0).sample(read_manifest(args.manifest), args.clips)]
    audio = [jaxbias.load_audio(path) for path in paths]
    clip = next(samples for samples in audio if len(samples) > 5 * SAMPLE_RATE)[: 5 * SAMPLE_RATE]
    lone, blip = write_audio(folder / "lone.wav", clip), write_audio(folder / "blip.wav", clip[:160])
    words, chance = [term.written for term in jaxbias.load_vocabulary(args.own_terms)], random.Random(0)

    with serving("--model", args.model, "--dtype", args.dtype, "--vocab", args.vocab, "--warm-up", 0) as served:
        until(served.is_ready, 1800)
        systems = {
            "library": lambda: jaxbias.decode_batch(model.encode([clip]), tables, beam_size=LIST_BEAM),
            "request": lambda: served.transcribe(lone),
            "new list": lambda: served.transcribe(lone, prompt=", ".join(chance.sample(words, 100))),
        }
        seconds, _ = take_turns(systems, args.lone_rounds)
        print("a lone request over the library:", spread(ratios(seconds["request"], seconds["library"])))
        print("with 100 new terms over without:", spread(ratios(seconds["new list"], seconds["request"])))

        def clients() -> list[str]:
            with ThreadPoolExecutor(16) as pool:
                return [answer.text for answer in pool.map(served.transcribe, paths)]

        def bulk(paths: list[Path]) -> list[str]:
            return [row["pred_text"] for row in jaxbias.transcribe(paths, tables, model=model)]

        systems = {"job": lambda: bulk(paths), "its start": lambda: bulk([blip]), "16 clients": clients}
        seconds, texts = take_turns(systems, args.rounds)
    running = [whole - start for whole, start in zip(seconds["job"], seconds["its start"], strict=True)]
    print(f"{len(paths)} clips, {sum(map(len, audio)) / SAMPLE_RATE:.0f} s")
    print("the clients' throughput over the job's:", spread(ratios(seconds["job"], seconds["16 clients"])))
    print("the same, without the job's start:", spread(ratios(running, seconds["16 clients"])))
    print("texts that differ:", sum(map(str.__ne__, texts["job"][-1], texts["16 clients"][-1])))


def load(args: argparse.Namespace, folder: Path) -> None:
    (folder / "terms.txt").write_text("kazoo\n")
    flags = ["--model", TINY_MODEL, "--vocab", folder / "terms.txt", "--port", 0, "--api-key", KEY, "--warm-up", 0]
    flags += ["--max-megabytes", 0.5, "--max-minutes", 0.2, "--max-terms", 20, "--max-requests", 60, "--batch-size", 8]
    command = [sys.executable, "-m", "jaxbias", "serve", *map(str, flags)]
    with (folder / "log").open("w") as log, subprocess.Popen(command, stderr=log) as process:
        try:
            until(lambda: "listening at" in (folder / "log").read_text())
            served = Served(int(re.search(r":(\d+)/v1", (folder / "log").read_text())[1]))
            until(served.is_ready)
            faults = _mixed_requests(served, psutil.Process(process.pid), args, folder)
        finally:
            process.terminate()
    print("the server's last words:", *(folder / "log").read_text().splitlines()[-5:], sep="\n  ")
    sys.exit(bool(faults or process.returncode))


def _mixed_requests(served: Served, server: psutil.Process, args: argparse.Namespace, folder: Path) -> int:
    clips = [write_audio(folder / f"{n}.wav", speak(phrase)).read_bytes() for n, phrase in enumerate(PHRASES)]
    too_long = write_audio(folder / "long.wav", speak("kazoo " * 14)).read_bytes()
    cases = list(itertools.product(clips, SPELLINGS))
    alone = {(clip, prompt): served.transcribe(clip, prompt=prompt).text for clip, prompt in cases}
    print(f"{len(set(alone.values()))} different answers to {len(cases)} lone requests")
    deadline = time.monotonic() + args.seconds

    refusals = itertools.count()

    def request(number: int) -> tuple[str, str]:
        while (outcome := attempt(number))[1] == "429":
            next(refusals)
            time.sleep(1)  # as Retry-After asks
        return outcome

    def attempt(number: int) -> tuple[str, str]:
        chance = random.Random(number)
        [kind], (clip, prompt) = chance.choices([*KINDS], [*KINDS.values()]), chance.choice(cases)
        fields: dict = {"file": clip, "prompt": prompt, "stream": kind == "stream"}
        if time.monotonic() > deadline:
            return kind, "fault: out of time"
        if kind == "abandoned":
            with served.begin(clip, finished=chance.random() < 0.7, prompt=prompt):
                time.sleep(chance.random() / 5)
            return kind, "left"
        fields |= chance.choice(
            {
                "bad audio": [{"file": b""}, {"file": chance.randbytes(5000)}, {"file": clip[:30]}],
                "bad field": [{"language": "??"}, {"response_format": "xml"}, {"extra_body": {"terms": "[{"}}],
                "oversized": [{"file": bytes(600_000)}, {"file": too_long}, {"prompt": ",".join(map(hex, range(30)))}],
            }.get(kind, [{}])
        )
        try:
            answer = served.transcribe(**fields)
            text = list(answer)[-1].text if kind == "stream" else answer.text
        except openai.APIStatusError as error:
            return kind, "fault: " * (error.status_code not in (STATUSES.get(kind), 429)) + str(error.status_code)
        except openai.APIError as error:
            return kind, f"fault: {error}"
        return kind, "right" if kind not in STATUSES and text == alone[clip, prompt] else f"fault: {text}"

    outcomes, start = collections.Counter(), time.monotonic()
    with ThreadPoolExecutor(args.clients) as pool:
        for number, outcome in enumerate(pool.map(request, range(args.requests)), 1):
            outcomes[outcome] += 1
            if number % max(args.requests // 10, 1) == 0:
                processes = [server, *server.children(recursive=True)]
                megabytes = sum(each.memory_info().rss for each in processes) / 1e6
                print(f"{number}: {megabytes:.0f} MB in {len(processes)} processes, {server.num_fds()} open files")
    print(f"{time.monotonic() - start:.0f} s", *(f"{': '.join(k)}: {n}" for k, n in sorted(outcomes.items())), sep="\n")
    print("refused with 429 and sent again:", next(refusals))
    until(lambda: served.metric("requests_under_way") == 0, 30)
    print("5xx by the server's own count:", failed := round(served.metric("requests_total", status="500")))
    return failed + sum(count for (_, outcome), count in outcomes.items() if outcome.startswith("fault"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("speed")
    command.add_argument("manifest")
    command.add_argument("vocab", help="the server's list")
    command.add_argument("own_terms", help="a list from which each request draws 100 terms")
    command.add_argument("--model", default=DEFAULT_MODEL)
    command.add_argument("--dtype", default=devices.choose_dtype())
    command.add_argument("--clips", type=int, default=96)
    command.add_argument("--rounds", type=int, default=3)
    command.add_argument("--lone-rounds", type=int, default=15)
    command.set_defaults(run=speed)
    command = commands.add_parser("load")
    command.add_argument("--requests", type=int, default=5000)
    command.add_argument("--clients", type=int, default=64)
    command.add_argument("--seconds", type=float, default=900, help="after which no more requests are sent")
    command.set_defaults(run=load)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        args.run(args, Path(folder))


if __name__ == "__main__":
    main()

"""Times a review page of three hours and an index of 5,000 recordings, in each browser that is installed.

    python -m benchmarks.pages ROWS.jsonl TERMS

ROWS is the output of a job with the list TERMS. Its rows are repeated to make up the sizes.
"""

import argparse
import itertools
import json
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jaxbias import Transcript, load_vocabulary, writers
from jaxbias.transcript.passages import Passage, assemble
from support import browsers

SECONDS, RECORDINGS = 3 * 3600, 5_000

_KEY = "document.body.dispatchEvent(new KeyboardEvent('keydown', {key: '%s', bubbles: true}))"
_CLICK = "document.querySelector('%s').click()"
_COMMON_WORD = "[...document.querySelectorAll('[data-at]')].findLast(word => word.textContent === 'the ').click()"
_RETYPE = "every.checked = true; typed.value = 'a'; editor.requestSubmit()"
_FILTER = (
    "document.querySelector('#name').value = '12'; document.querySelector('#name').dispatchEvent(new Event('input'))"
)
_ACTIONS = {
    "page": {
        "next edit": _KEY % "n",
        "accept": _KEY % "a",
        "choose a late word": _COMMON_WORD,
        "retype every 'the'": _RETYPE,
        "undo that": _KEY % "u",
    },
    "index": {"sort by name": _CLICK % "th button", "filter": _FILTER, "list a term's mentions": _CLICK % "a.term"},
}
_UNTIL_DRAWN = """const [done] = arguments, start = performance.now(); %s;
    setTimeout(() => requestAnimationFrame(() => setTimeout(() => done(performance.now() - start))))"""


def joined(rows: Iterable[dict[str, Any]], seconds: float) -> dict[str, Any]:
    """One row of `rows` after each other."""
    passages, time = [], 0.0
    for row in itertools.cycle(rows):
        words, edits, suggestions = (
            [item | {key: round(item[key] + time, 3) for key in ("start", "end")} for item in row.get(field, ())]
            for field in ("words", "edits", "suggestions")
        )
        part = Transcript.from_row(row | {"words": words, "edits": edits, "suggestions": suggestions})
        passages.append(Passage(f"{part.text} ", 0, part.words, part.edits, part.suggestions))
        if (time := words[-1]["end"] + 0.3) >= seconds:
            break
    return assemble(passages).to_row()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("terms")
    args = parser.parse_args()
    rows = [row for row in map(json.loads, args.rows.read_bytes().splitlines()) if row.get("words")]
    terms, long, minute = load_vocabulary(args.terms), joined(rows, SECONDS), joined(rows, 60)
    print(f"the page has {len(long['words']):,} words and {len(long['edits']):,} edits")

    def index() -> str:
        made = writers.Index(terms)
        for number in range(RECORDINGS):
            made.add(minute | {"audio_filepath": f"calls/{number}.wav"}, page=f"{number}.html")
        return made.render()

    with tempfile.TemporaryDirectory() as scratch:
        for name, render in {"page": lambda: writers.render("html", long, terms=terms), "index": index}.items():
            start = time.perf_counter()
            size = Path(scratch, f"{name}.html").write_bytes(render().encode())
            print(f"{name}: {size / 1e6:.1f} MB, written in {time.perf_counter() - start:.2f} s")
        for tab in filter(None, (browsers.start(browser, Path(scratch)) for browser in browsers.PROGRAMS)):
            with tab.browser:
                for name, actions in _ACTIONS.items():
                    start = time.perf_counter()
                    tab.open(Path(scratch, f"{name}.html")).browser.execute_async_script(_UNTIL_DRAWN % "")
                    times = {"open": 1000 * (time.perf_counter() - start)}
                    times |= {what: tab.browser.execute_async_script(_UNTIL_DRAWN % do) for what, do in actions.items()}
                    print(f"{tab.browser.name} {name}:", ", ".join(f"{what} {ms:.0f} ms" for what, ms in times.items()))


if __name__ == "__main__":
    main()

"""Whether a file is what version 1 wrote for a result. Today's writers lay it out otherwise, so it is read back."""

import collections
import hashlib
import html
import math
import re
from collections.abc import Callable, Mapping
from typing import Any

from jaxbias.io.terminal import printable
from jaxbias.jobs.manifest import loads

_CLOCK = r"(\d+):(\d\d):(\d\d)[,.](\d{3})"
_CUE = re.compile(rf"(?:\d+\n)?{_CLOCK} --> {_CLOCK}\n(?:\[Channel (\d+)\] |<v Channel (\d+)>)?(.+(?:\n.+)?)")
_LEAST_CUE_SECONDS = 1.0
_PAGE = re.compile(
    r"<!doctype html>\n<html>\n<head>\n(?:<meta [^<>]*>\n){3}<title>(?P<title>[^<]*)</title>\n"
    r"(?P<style><style>.*?</style>)\n</head>\n<body>\n<header>\n(?:<a id=\"index\" [^<>]*>← All recordings</a>)?"
    r"<h1[^<>]*>(?P=title)</h1>\n<p>[\s\d,·a-z]*(?:<span class=\"problem\">[^<]*</span>)?"
    r"\s*(?:<label>.*?</label>\n)?</p>\n"
    r"</header>\n<div class=\"columns\">\n<main>\n(?P<main>.*)</main>\n(?:<aside>.*</aside>\n)?</div>\n"
    r"(?:<footer>.*</footer>\n(?P<script><script>.*</script>)\n)?</body>\n</html>\n?",
    re.DOTALL,
)
_STYLE, _SCRIPT = "c2178ea33bb2955c", "cee0aabb5cb7bc1d"  # digests
_NOT_SPOKEN = re.compile(
    r'<div class="margin">.*?</div>|<p class="problem".*?</p>|<p>No words were heard\.</p>|<del>.*?</del>'
    r"|</?(?:section|p|span|ins)\b[^<>]*>",
    re.DOTALL,
)
_INDEX_LINE = re.compile(
    r' *(?:</?table[^<>]*>|<thead>.*|<tr>|<td>|<td class="number">\d+|<td colspan="4">.*|<a[^<>]*>[^<]*</a>|<small.*|)'
)


def wrote(format: str, content: bytes, row: Mapping[str, Any]) -> bool:
    try:
        text = content.decode()
        match format:
            case "json":
                return text.count("\n") == 1 and loads(text) == row
            case "txt":
                return text == _text(row)
            case "srt":
                return _are_cues(text, row, lambda body: body.replace("\u2060", ""))
            case "vtt":
                return text.startswith("WEBVTT\n\n") and _are_cues(text.removeprefix("WEBVTT\n\n"), row, html.unescape)
    except ValueError:
        return False
    page = _PAGE.fullmatch(text)
    return bool(
        page
        and (_digest(page["style"]), _digest(page["script"] or "")) == (_STYLE, _SCRIPT)
        and _squeezed(html.unescape(_NOT_SPOKEN.sub("", page["main"]))) == _squeezed(printable(row["pred_text"]))
    )


def wrote_index(content: bytes) -> bool:
    """An index may be older than the results, so only its form is checked."""
    page = _PAGE.fullmatch(content.decode(errors="replace"))
    return bool(
        page
        and (page["title"], _digest(page["style"])) == ("Transcripts", _STYLE)
        and all(map(_INDEX_LINE.fullmatch, page["main"].split("\n")))
    )


def _text(row: Mapping[str, Any]) -> str:
    """A line for each turn."""
    text, starts, end = row["pred_text"], list[tuple[int, int | None]](), 0
    for word in row["words"]:
        start = text.index(word["text"], end)
        end = start + len(word["text"])
        if not starts or starts[-1][1] != word.get("channel"):
            starts.append((start if starts else 0, word.get("channel")))
    ends = [start for start, _ in starts[1:]] + [len(text)]
    return "".join(
        f"{'' if channel is None else f'[Channel {channel}] '}{printable(text[start:end].rstrip())}\n"
        for (start, channel), end in zip(starts, ends, strict=False)
    )


def _are_cues(text: str, row: Mapping[str, Any], unescape: Callable[[str], str]) -> bool:
    """Whether the cues hold each channel's words in order, at the times that those words give."""
    *blocks, rest = text.split("\n\n")
    left = collections.defaultdict(list)
    for word in row["words"]:
        left[str(word.get("channel", ""))].append(word)
    next_start: dict[str, float] = {}
    for block in reversed(blocks):
        if not (cue := _CUE.fullmatch(block)):
            return False
        channel, body, words = cue[9] or cue[10] or "", _squeezed(unescape(cue[11])), list[Any]()
        while body and left[channel] and body.endswith(said := _squeezed(printable(left[channel][-1]["text"]))):
            body, words = body.removesuffix(said), [left[channel].pop(), *words]
        if body or not words:
            return False
        start = words[0]["start"]
        end = min(max(words[-1]["end"], start + _LEAST_CUE_SECONDS), next_start.get(channel, math.inf))
        shown = [_thousandths(*map(int, cue.groups()[at : at + 4])) for at in (0, 4)]
        if shown != [round(start * 1000), round(max(end, start + 0.001) * 1000)]:
            return False
        next_start[channel] = start
    return not rest and not any(left.values())


def _thousandths(hours: int, minutes: int, seconds: int, rest: int) -> int:
    return ((hours * 60 + minutes) * 60 + seconds) * 1000 + rest


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]

import dataclasses
import html
import io
import itertools
import json
import re

import av
import pytest

from jaxbias import InputError, Term, Transcript, writers
from jaxbias.transcript import Edit
from jaxbias.transcript.passages import interleave, pieces
from jaxbias.writers.subtitles import cues
from tests.scripted import STORY
from tests.writers.rows import HOSTILE, hostile_row, row, transcript

KUBECTL = Term("kubectl", ["cube control"])


def call():
    """The second side speaks up in the middle of the first one's sentence, and again after it."""
    left = transcript("Did you run cube control today? ____Thanks.", [KUBECTL])
    right = transcript("Yes. ___I ran cube control.", [KUBECTL], start=1.0)
    return interleave({0: left, 1: right}).to_row()


def played(format, text):
    """The start and the words of each cue, as FFmpeg's players would show them."""
    with av.open(io.BytesIO(text.encode()), format={"vtt": "webvtt"}.get(format, format)) as file:
        return [
            (float(packet.pts * packet.time_base), re.sub(r"\\N|\s", " ", cue.ass.decode().split(",", 8)[8]))
            for packet in file.demux()
            if packet.size
            for cue in packet.decode()
        ]


def test_a_row_holds_the_transcript():
    fields = row("Run cube control.", [KUBECTL], gaps=[(3, 5.0004)])
    assert json.loads(writers.render("json", fields)) == {
        "audio_filepath": "call.wav",
        "pred_text": "Run kubectl.",
        "plain_text": "Run cube control.",
        "words": [
            {"text": "Run", "start": 0, "end": 0.3, "confidence": 0.905},
            {"text": "kubectl.", "start": 0.4, "end": 1.6, "confidence": 0.905},
        ],
        "edits": [
            {"term": "kubectl", "before": "cube control", "after": "kubectl", "start": 0.4, "end": 1.6, "offset": 4}
            | {"confidence": fields["edits"][0]["confidence"]}
        ],
        "suggestions": [],
        "language": fields["language"],
        "gaps": [{"start": 3, "end": 5}],
    }
    assert writers.render("txt", fields) == "Run kubectl.\n"


def test_a_row_gives_its_transcript_back():
    fields = writers.label_speakers(call(), [(0, 9, "Ann")]) | {"gaps": [{"start": 7, "end": 9}]}
    fields["punctuation_error"] = "the model is missing"
    assert json.dumps(Transcript.from_row(fields).to_row()) == json.dumps(fields)


def test_channels_take_turns():
    fields = call()
    assert fields["pred_text"] == "Did you run kubectl today? Yes. I ran kubectl. Thanks."
    assert fields["plain_text"] == "Did you run cube control today? Yes. I ran cube control. Thanks."
    assert [word["channel"] for word in fields["words"]] == [0] * 5 + [1] * 4 + [0]
    assert [(edit["offset"], edit["channel"]) for edit in fields["edits"]] == [(12, 0), (38, 1)]
    assert writers.render("txt", fields).splitlines() == [
        "[Channel 0] Did you run kubectl today?",
        "[Channel 1] Yes. I ran kubectl.",
        "[Channel 0] Thanks.",
    ]
    assert "00:00:01,000 --> 00:00:02,000\n[Channel 1] Yes.\n" in writers.render("srt", fields)
    assert "00:00:01.000 --> 00:00:02.000\n<v Channel 1>Yes.\n" in writers.render("vtt", fields)


def test_suggestions_stay_whole_and_in_place_among_channels():
    doubt = Edit("Valjean", "val. John", "Valjean", 0.4, 2.3, 4, 0.31234)
    left = dataclasses.replace(transcript("Ask val. _John now.", start=1), suggestions=[doubt], language="en")
    fields = interleave({0: left, 1: transcript("Ja. _Gut.", start=0.8)}).to_row()
    assert (fields["pred_text"], fields["language"]) == ("Ja. Ask val. John now. Gut.", "en")
    assert fields["suggestions"] == [doubt.to_row() | {"offset": 8, "confidence": 0.312, "channel": 0}]


def test_a_silent_channel_adds_nothing():
    fields = interleave({0: transcript(""), 1: transcript("Hello there.")}).to_row()
    assert writers.render("txt", fields) == "[Channel 1] Hello there.\n"


def test_subtitles_break_where_the_speech_does():
    text = (
        "Hello there. Mr. Smith asked us, after a long and quiet morning, to sell the house by the sea and move. __Fine"
    )
    assert writers.render("srt", row(text, start=3599, step=0.06)).split("\n\n") == [
        "1\n00:59:59,000 --> 01:00:02,780\nHello there. Mr. Smith asked us,\nafter a long and quiet morning,",
        "2\n01:00:02,900 --> 01:00:05,120\nto sell the house by the sea and move.",
        "3\n01:00:07,240 --> 01:00:08,240\nFine",
        "",
    ]


@pytest.mark.parametrize("step", [0.03, 0.07, 0.3])
@pytest.mark.parametrize(
    "text", [STORY, re.sub(r"[^\w ]", "", STORY), "今日は東京に行きます" * 20], ids=["marks", "none", "kanji"]
)
def test_cues_are_short_and_hold_every_word(text, step):
    found = cues(pieces(transcript(text, step=step)), writers.Layout())
    space, columns = (" ", 1) if text.isascii() else ("", 2)
    assert space.join(line for cue in found for line in cue.lines) == text
    for cue in found:
        assert len(cue.lines) <= 2 and max(map(len, cue.lines)) * columns <= 42
        assert 0 < cue.end - cue.passage.start <= 7
    assert all(cue.end <= following.passage.start for cue, following in itertools.pairwise(found))


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_a_player_reads_the_subtitles(format):
    shown = played(format, writers.render(format, row(STORY, start=2)))
    assert (shown[0][0], " ".join(text for _, text in shown)) == (2, STORY)


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_markup_in_terms_stays_text_in_subtitles(format):
    text = writers.render(format, hostile_row("call.wav"))
    shown = played(format, text)
    assert text.count("-->") == len(shown)
    if format == "srt":
        assert " ".join(text for _, text in shown).replace("\u2060", "") == " and ".join(HOSTILE)
        assert "AT&T" in text and not re.search(r"<[/\w]|{\\|&amp;", text)
    else:
        lines = [line for line in text.splitlines()[1:] if line and "-->" not in line]
        assert "<" not in text and html.unescape(" ".join(lines)) == " and ".join(HOSTILE)


@pytest.mark.parametrize("format", sorted({*writers.FORMATS} - {"docx"}))
def test_control_characters_and_broken_names_are_written_safely(format):
    fields = row("a \x1b[31mred\x9b \u202eword", name="caf\udce9\n.wav")
    text = writers.render(format, fields)
    assert not re.search("[\x1b\x9b\u202e\udce9]", text)
    assert format != "json" or json.loads(text) == fields


def test_no_words_give_empty_files():
    assert [writers.render(format, row("")) for format in ("txt", "srt", "vtt")] == ["", "", "WEBVTT\n\n"]
    assert "No words were heard" in writers.render("html", row(""))


def test_an_unknown_format_is_refused():
    with pytest.raises(InputError, match="txt, json, srt, vtt, html"):
        writers.render("doc", row(""))


@pytest.mark.parametrize(
    ("target", "page", "expected"),
    [
        ("/in/a b#1?.wav", "/out/x/a.html", "../../in/a%20b%231%3F.wav"),
        ("/out/javascript:alert(1)", "/out/a.html", "javascript%3Aalert%281%29"),
        ("/out/caf\udce9.wav", "/out/a.html", "caf%E9.wav"),
        ("s3://calls/in/a.wav", "s3://calls/out/a.html", "../in/a.wav"),
        ("s3://calls/a.wav", "s3://other/a.html", None),
        ("s3://calls/a.wav", "/out/a.html", None),
    ],
)
def test_links_are_relative_and_never_leave_the_store(target, page, expected):
    assert writers.link(target, page) == expected


def test_a_page_names_only_so_many_unheard_terms_and_the_index_all():
    terms = [Term(f"term{number}x") for number in range(2_001)]
    assert "term2000x" not in writers.render("html", row("hello"), terms=terms)
    assert "term2000x" in writers.Index(terms).render()


@pytest.mark.parametrize("own", ["approved", {"decisions": ["keep"], "by": "Ann"}])
def test_a_manifests_own_field_named_review_changes_no_page(own):
    plain = row("play the kazoo")
    assert writers.render("html", plain | {"review": own}) == writers.render("html", plain)

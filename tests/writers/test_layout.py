"""Paragraphs, clean text, abbreviations and speakers."""

import pickle

import pytest

from jaxbias import InputError, writers
from jaxbias.jobs.output.presentation import Presentation
from jaxbias.transcript.passages import interleave
from jaxbias.writers import Layout
from tests.scripted import STORY
from tests.writers.rows import edited, row, transcript

CLEAN = Layout(clean=True)


def test_paragraphs_end_at_a_sentence_after_a_pause_or_many_words():
    text = writers.render("txt", edited(f"Good __morning. __{STORY}"), layout=Layout(paragraphs=True))
    first, last = STORY.split(" The night")
    assert text == f"Good morning.\n\n{first}\n\nThe night{last}\n"


def test_every_format_but_the_row_is_cleaned():
    fields = edited("Um, we sold twenty five.")
    assert "00:00:00,400 --> 00:00:02,300\nWe sold 25.\n" in writers.render("srt", fields, layout=CLEAN)
    assert "We sold 25." in writers.render("vtt", fields, layout=CLEAN)
    assert ">25.<" in writers.render("html", fields, layout=CLEAN)
    assert writers.render("json", fields, layout=CLEAN) == writers.render("json", edited("Um, we sold twenty five."))


@pytest.mark.parametrize("name", ["Smith Jr. Then", "Brown vs. Green", "e.g. Paris", "Yahoo! and", "Acme Inc. and"])
def test_a_cue_does_not_end_at_an_abbreviation(name):
    for words in range(1, 14):
        text = writers.render("srt", edited(f"{'word ' * words}{name} {'more ' * words}words", step=0.05))
        assert " ".join(name.split()[-2:]) in text


def rttm(path, *turns, recording="call"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        "".join(f"SPEAKER {recording} 1 {a} {b - a:.3f} <NA> <NA> {who} <NA> <NA>\n" for a, b, who in turns)
    )
    return path


def test_speakers_label_words_turns_cues_and_pages(tmp_path):
    """The turns are a little late, and the second speaker hums while the first goes on."""
    turns = (0.1, 1.7, "Ann"), (1.7, 2.3, "<b>"), (2.6, 6, "Ann"), (3.4, 4.0, "<b>")
    speakers = pickle.loads(pickle.dumps(writers.read_speakers(rttm(tmp_path / "all.rttm", *turns))))
    fields = speakers.label(row("Are you well? I am here. Good to hear that from you."), "/calls/call.wav")
    assert [word["speaker"] for word in fields["words"]] == ["Ann"] * 3 + ["<b>"] * 3 + ["Ann"] * 6
    assert writers.render("txt", fields) == "[Ann] Are you well?\n[<b>] I am here.\n[Ann] Good to hear that from you.\n"
    assert "\n[<\u2060b>] I am here.\n" in writers.render("srt", fields)
    assert "\n<v &lt;b&gt;>I am here.\n" in writers.render("vtt", fields)
    assert ">&lt;b&gt;</button>" in writers.render("html", fields)


def test_in_overlapping_speech_the_speaker_changes_at_a_pause():
    fields = writers.label_speakers(row("well then _so it goes on"), [(0, 2.9, "Ann"), (2, 4, "Bo")])
    assert writers.render("txt", fields) == "[Ann] well then\n[Bo] so it goes on\n"


def test_speakers_take_the_place_of_channels(tmp_path):
    speakers = writers.read_speakers(rttm(tmp_path / "call.rttm", (0, 1, "Ann"), (1, 3, "Bo")))
    fields = speakers.label(interleave({0: transcript("Hello."), 1: transcript("Yes.", start=2)}).to_row(), "call.wav")
    assert writers.render("txt", fields) == "[Ann] Hello.\n[Bo] Yes.\n"


def test_joined_rttm_files_lose_no_turn_and_split_no_speaker(tmp_path):
    line = "\ufeffSPEAKER call 1 {} 1 <NA> <NA> {} <NA> <NA>\r\n"
    (tmp_path / "all.rttm").write_text(line.format(0, "Zo\u00eb") + line.format(1, "Zoe\u0308"), "utf-8")
    assert writers.read_speakers(tmp_path / "all.rttm").turns("call.wav") == [(0, 1, "Zoë"), (1, 2, "Zoë")]


def test_a_recording_is_found_by_its_name_its_stem_or_the_files(tmp_path):
    rttm(tmp_path / "x.rttm", (0, 1, "name"), recording="one.wav")
    rttm(tmp_path / "y.RTTM", (0, 1, "stem"), recording="my_call")
    rttm(tmp_path / "two.rttm", (0, 1, "file"), recording="waveform")
    for folder in "a", "b":
        rttm(tmp_path / folder / "call.rttm", (0, 1, folder))
    speakers = writers.read_speakers(tmp_path)
    names = "/in/one.wav", "/in/my call.mp3", "s3://in/two.flac", "/in/a/call.wav", "/in/b/call.wav"
    assert [speakers.turns(name)[0].speaker for name in names] == ["name", "stem", "file", "a", "b"]
    assert speakers.label(row("Hello"), "/in/other.wav") == row("Hello")
    with pytest.raises(InputError, match=r"both .*a/call\.rttm and .*b/call\.rttm"):
        speakers.turns("/in/call.wav")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b";; note\nSPEAKER call 1 0,5 1 <NA> <NA> Ann <NA> <NA>", "line 2 is not RTTM"),
        (b"SPEAKER call 1 nan 1 <NA> <NA> Ann <NA> <NA>", "line 1 is not RTTM"),
        (b"\x1b[32mspeaker call 1 0 1", "line 1 is not RTTM"),
        (b"SPEAKER call 1 0 1", "line 1 is not RTTM"),
        (b"start,end,speaker\n", "no SPEAKER lines"),
        (b"\xff\xfeS\0", "not UTF-8"),
        (None, "cannot read"),
    ],
)
def test_a_bad_rttm_file_is_named(tmp_path, content, message):
    if content:
        (tmp_path / "a.rttm").write_bytes(content)
    with pytest.raises(InputError, match=message) as raised:
        writers.read_speakers(tmp_path / "a.rttm")
    assert "a.rttm" in str(raised.value)


@pytest.mark.parametrize("language", ["English", "en_US", "eng", " EN", 7, ["en"]])
@pytest.mark.parametrize("stored", ["en", None])
def test_text_is_cleaned_however_the_manifest_names_its_language(language, stored):
    given, fields = {"audio_filepath": "a.wav", "language": language}, edited("We um sold twenty five", language=stored)
    assert Presentation(CLEAN).render("txt", given, fields, ()) == "We sold 25\n"

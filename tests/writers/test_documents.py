"""Documents, RTTM, and names in subtitles."""

import io

import docx
import pytest
from markdown_it import MarkdownIt

from jaxbias import writers
from tests.scripted import STORY
from tests.writers.rows import HOSTILE, edited, row

TURNS = [(0, 1.6, "Ann Lee"), (1.6, 999, "Bo")]
CALL = writers.label_speakers(edited("Um, good morning. We we grew ten percent. __Thanks.", name="q3/Acme.wav"), TURNS)
CLEAN = writers.Layout(clean=True)


def paragraphs(content):
    return [paragraph.text for paragraph in docx.Document(io.BytesIO(content)).paragraphs]


def test_markdown_has_a_title_facts_participants_and_timed_paragraphs():
    assert writers.render("md", CALL, layout=CLEAN, file_date="2024-05-03").split("\n\n") == [
        "# Acme",
        "- Date of the file: 2024-05-03\n- Length: 7 s",
        "## Participants",
        "- **Ann Lee** (1 s)\n- **Bo** (2 s)",
        "## Transcript",
        "### Ann Lee",
        "`0:00` Good morning.",
        "### Bo",
        "`0:02` We grew 10%.",
        "`0:06` Thanks.\n",
    ]


def test_word_shows_the_same_and_always_in_the_same_bytes(monkeypatch):
    content = writers.render("docx", CALL | {"date": "3 May", "duration": 3720}, layout=CLEAN)
    assert paragraphs(content)[:4] == ["Acme", "Date: 3 May  ·  Length: 1 h 2 min", "Participants", "Ann Lee (1 s)"]
    assert paragraphs(content)[-3:] == ["Bo", "0:02\tWe grew 10%.", "0:06\tThanks."]
    monkeypatch.setattr("time.time", lambda: 1e9)
    assert writers.render("docx", CALL | {"date": "3 May", "duration": 3720}, layout=CLEAN) == content


@pytest.mark.parametrize("text", [*HOSTILE, "*a* _b_ `c` ~~d~~ \\", "![x](y) #", "1. a", "$x$ | $5"])
def test_text_stays_text_in_documents(text):
    words = [{"text": word, "start": 0, "end": 1, "confidence": 1} for word in text.split()]
    fields = {"pred_text": text, "plain_text": text, "words": words, "edits": [], "title": text, "speaker": text}
    blocks = MarkdownIt().enable("strikethrough").parse(writers.render("md", fields))
    shown = [part.content.strip() for block in blocks for part in block.children or () if part.type == "text"]
    assert shown.count(text) == 4
    assert sum(text in paragraph for paragraph in paragraphs(writers.render("docx", fields))) == 4


def test_characters_that_xml_cannot_hold_and_silence_still_give_a_document():
    assert paragraphs(writers.render("docx", row("") | {"title": "a\x00\uffff\udc80"}))[0] == "a\\x00\ufffd\\udc80"


def test_names_keep_their_spaces_through_rttm(tmp_path):
    (tmp_path / "a.rttm").write_text(writers.render("rttm", CALL) + "SPEAKER Acme 1 9 1 <NA> <NA> SPEAKER_00 <NA> <NA>")
    assert (tmp_path / "a.rttm").read_text().startswith("SPEAKER Acme 1 0.000 1.")
    names = [turn.speaker for turn in writers.read_speakers(tmp_path / "a.rttm").turns("Acme.wav")]
    assert names == ["Ann Lee", "Bo", "Bo", "SPEAKER_00"]


@pytest.mark.parametrize(("columns", "seconds"), [(42, 7), (24, 7), (80, 2)])
def test_a_subtitle_names_a_speaker_once_and_keeps_to_its_size(columns, seconds):
    layout = writers.Layout(cue_width=columns, cue_seconds=seconds)
    text = writers.render("srt", row(STORY) | {"speaker": "Ann Lee"}, layout=layout)
    cues = [cue.split("\n") for cue in text.strip().split("\n\n")]
    assert " ".join(line for cue in cues for line in cue[2:]) == f"[Ann Lee] {STORY}"
    assert max(len(line) for cue in cues for line in cue[2:]) <= columns
    assert all(
        (float(cue[1][23:].replace(",", ".")) - float(cue[1][6:12].replace(",", "."))) % 60 <= seconds for cue in cues
    )

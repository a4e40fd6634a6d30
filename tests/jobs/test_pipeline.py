import dataclasses
import json
import os
import signal
import threading
from pathlib import Path

import numpy as np
import pytest

import jaxbias
from jaxbias.engine import batch, engine
from jaxbias.engine.devices import Resources, choose_resources
from jaxbias.engine.workers import Worker
from jaxbias.jobs.inputs.gathering import gather
from jaxbias.jobs.pipeline import stages
from jaxbias.jobs.pipeline.finishing import Finisher
from jaxbias.jobs.pipeline.options import JobOptions
from jaxbias.jobs.pipeline.stages import Pipeline
from jaxbias.jobs.state.encoder_states import StateStore
from support.audio_files import write_audio
from support.tones import heard, speak
from tests.jobs.jobs import PHRASES, record, texts, write_rows
from tests.paths import SHARED


def run(paths, model, options=None, states=None, **resources):
    resources = Resources(batch_size=1, **resources)
    with Pipeline(gather(paths).rows, model, options or JobOptions(), resources, states=states) as running:
        ended = dict(pair for pairs in running.results() for pair in pairs)
    return [json.loads(ended[place].fields) for place in sorted(ended)]


def transcribe(paths, vocab=None, **options):
    return list(jaxbias.transcribe(paths, vocab, batch_size=1, **options))


def test_rows_come_in_order_with_their_fields_spans_and_own_terms(tiny, tmp_path, searches):
    first, second = speak("zack has a kazoo"), speak("zack has a kazoo")
    write_audio(tmp_path / "both.wav", np.concatenate([first, second]))
    half = len(first) / 16000
    given = [
        {"audio_filepath": "both.wav", "offset": half, "terms": ["Zack"], "speaker": {"id": 7}, "error": "of old"},
        {"audio_filepath": "both.wav", "duration": half},
    ]
    late, early = transcribe(write_rows(tmp_path / "in.jsonl", given), ["kazoo"], model=tiny)
    assert texts([late, early]) == ["Zack has a kazoo", "sacc has a kazoo"]
    assert list(late)[:6] == ["audio_filepath", "offset", "terms", "speaker", "pred_text", "plain_text"]
    assert "error" not in late
    assert late["words"][-1]["start"] == pytest.approx(early["words"][-1]["start"] + half, abs=0.09)
    assert {request.beam_size for batch in searches for request in batch} == {4}


def test_a_row_without_terms_is_greedy_whatever_its_batch_has(tiny, calls, monkeypatch):
    beams, search = set(), batch.search

    def watched(states, searches):
        beams.update((row, searches[-1][1]) for row in np.flatnonzero(states.lengths))
        return search(states, searches)

    monkeypatch.setattr(batch, "search", watched)
    given = write_rows(calls / "in.jsonl", [{"audio_filepath": "1.wav", "terms": own} for own in ([], ["Zack"])])
    assert texts(jaxbias.transcribe(given, model=tiny, batch_size=2)) == ["sacc went home", "Zack went home"]
    assert beams == {(0, 1), (1, 4)}


def test_windows_of_several_files_share_batches(tiny, tmp_path):
    said = [" ".join(PHRASES[:3]), " ".join(PHRASES[2::-1])]
    paths = [record(tmp_path / f"{number}.wav", text) for number, text in enumerate(said)]
    short = dataclasses.replace(tiny, max_seconds=3.8, padded_length=lambda _: 61440)
    assert texts(jaxbias.transcribe(paths, model=short, batch_size=2, workers=2)) == [heard(text) for text in said]


def test_channels_are_mixed_picked_or_split(tiny, tmp_path):
    left, right = speak("open the window"), speak("play the kazoo ")
    quiet = np.zeros_like(left)
    call = write_audio(tmp_path / "call.wav", [np.concatenate([quiet, left]), np.concatenate([right, quiet])])
    [mixed], [picked], [split], [absent] = (transcribe(call, model=tiny, channels=c) for c in ("mix", 0, "split", 2))
    assert texts([mixed, picked, split]) == ["play the casoo open the window", "open the window", mixed["pred_text"]]
    assert [word["channel"] for word in split["words"]] == [1, 1, 1, 0, 0, 0]
    assert "has no channel 2" in absent["error"]


def test_each_kind_of_bad_file_gets_its_row(tiny, tmp_path):
    whole = record(tmp_path / "good.wav", PHRASES[2]).read_bytes()
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("minutes of the meeting\n" * 50)
    (tmp_path / "truncated.wav").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "subtitles.mkv").write_text("1\n00:00:01,000 --> 00:00:02,000\nhello\n")
    write_audio(tmp_path / "header.wav", [])
    write_audio(tmp_path / "silent.wav", np.zeros(44000))
    write_audio(tmp_path / "sample.wav", [0.5])
    write_audio(tmp_path / "nan.wav", [0.5, np.nan] * 800, codec="pcm_f32le")
    write_audio(tmp_path / "huge.wav", speak(PHRASES[2]) * 1e38, codec="pcm_f32le")
    errors = {
        "empty.wav": "is empty",
        "text.wav": "is not audio",
        "truncated.wav": "is cut short",
        "subtitles.mkv": "has no audio track",
        "header.wav": "holds no samples",
        "nan.wav": "samples that are not finite",
        "huge.wav": "scores are not finite",
        "missing.wav": "No such file",
        ".": "Is a directory",
    }
    names = [*errors, "silent.wav", "sample.wav", "good.wav"]
    rows = transcribe(write_rows(tmp_path / "in.jsonl", [{"audio_filepath": name} for name in names]), model=tiny)
    for row, cause in zip(rows, errors.values(), strict=False):
        assert cause in row["error"]
    assert texts(rows) == [None] * len(errors) + ["", "", PHRASES[2]]


def test_a_clip_that_gives_nan_spares_its_batch(tiny, calls):
    write_audio(calls / "0.wav", speak(PHRASES[2]) * 1e38, codec="pcm_f32le")
    rows = list(jaxbias.transcribe([calls / "0.wav", calls / "2.wav"], model=tiny, batch_size=2))
    assert texts(rows) == [None, PHRASES[2]]


@pytest.mark.parametrize("at_once", [1, 8])
def test_a_reader_that_crashes_or_stalls_costs_only_its_file(tiny, calls, monkeypatch, at_once):
    class Crashing(stages.Reader):
        def read(self, row):
            if row.path.endswith("crash.wav"):
                os.kill(os.getpid(), signal.SIGKILL)
            return super().read(row)

    monkeypatch.setattr(stages, "Reader", Crashing)
    os.mkfifo(calls / "stall.wav")  # opening it waits for ever
    names = ["2.wav", "crash.wav", "stall.wav", *(f"{row % 4}.wav" for row in range(3, 6))]
    for number in range(9):  # enough for several files in a call
        names.append(record(calls / f"more{number}.wav", PHRASES[3]).name)
    given = write_rows(calls / "in.jsonl", [{"audio_filepath": name} for name in names])
    first, crashed, stalled, *others = run([given], tiny, read_timeout=3.0, files_at_once=at_once)
    assert "crash.wav crashed (Killed" in crashed["error"]
    assert "stall.wav stalled for 3 s" in stalled["error"]
    assert texts([first, *others]) == [heard(PHRASES[row]) for row in [2, 3, 0, 1] + [3] * 9]


def test_kept_states_spare_the_encoder_and_give_a_fresh_runs_rows(tiny, calls, tmp_path, monkeypatch):
    options = JobOptions(tables=jaxbias.compile_vocabulary(["kazoo"], tiny.tokenizer))
    fresh, states = run([calls], tiny, options), StateStore(str(tmp_path / "states"))
    run([calls], tiny, states=states)
    monkeypatch.setattr(type(tiny), "encode", None)
    assert run([calls], tiny, options, states=states) == fresh


def test_formatters_in_processes_give_the_same_rows(tiny, calls, caplog):
    given = [{"audio_filepath": "0.wav"}, {"audio_filepath": "1.wav", "terms": ["Zack", "北京", {"written": ""}]}]
    paths = [write_rows(calls / "in.jsonl", given)]
    options = JobOptions(tables=jaxbias.compile_vocabulary(["kazoo"], tiny.tokenizer))
    apart = run(paths, tiny, options, lanes=1, drafters=1, formatters=1, format_apart=True)
    assert "1.wav: the model cannot write '北京'" in caplog.text and "1.wav, term 3: " in caplog.text
    assert texts(apart) == ["play the kazoo", "Zack went home"]
    assert apart == run(paths, tiny, options)


def test_tables_of_another_language_are_pointed_out(tiny, calls, caplog):
    tables = jaxbias.compile_vocabulary(["kazoo"], tiny.tokenizer)
    jaxbias.transcribe(calls, tables, model=tiny, language="en")
    assert not caplog.text
    jaxbias.transcribe(calls, tables, model=tiny, language="de")
    assert "compile them again for 'de'" in caplog.text


def test_a_list_file_is_read_as_the_command_reads_it(tiny, calls, terms, caplog):
    terms.write_text("kazoo\n北京\n")
    assert texts(transcribe(calls / "0.wav", terms, model=tiny)) == ["play the kazoo"]
    assert "terms.txt, line 2: the model cannot write '北京'" in caplog.text


def test_a_files_name_among_terms_is_pointed_out(tiny, calls, terms, caplog, monkeypatch):
    monkeypatch.chdir(terms.parent)
    jaxbias.transcribe(calls, ["terms.txt"], model=tiny)
    assert "give vocab='terms.txt'" in caplog.text


def test_rows_own_terms_follow_the_options_of_stored_tables(tiny, calls):
    rule = jaxbias.Progressive(default_weight=3, cap=4)
    jaxbias.compile_vocabulary(["kazoo"], tiny.tokenizer, rule=rule).save(calls / "tables.npz")
    [row] = gather([write_rows(calls / "in.jsonl", [{"audio_filepath": "1.wav", "terms": ["qzack"]}])]).rows
    own = JobOptions(tables=jaxbias.VocabTables.load(calls / "tables.npz")).request(row.source, tiny.tokenizer).tables
    assert ({sequence.weight for sequence in own.sequences}, own.potential.max()) == ({3}, 4)


@pytest.mark.parametrize("stage", [(engine, "run_batch"), (Finisher, "finish_rows")], ids=["engine", "finisher"])
def test_a_dead_stage_stops_the_job(tiny, calls, monkeypatch, stage):
    monkeypatch.setattr(*stage, lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run([calls], tiny)


def test_closing_the_iterator_ends_the_work_its_threads_and_its_processes(tiny, calls, searches, monkeypatch):
    processes, start = [], Worker._start
    monkeypatch.setattr(Worker, "_start", lambda w, *call: (start(w, *call), processes.append(w._process))[0])
    rows = jaxbias.transcribe(
        write_rows(calls / "in.jsonl", [{"audio_filepath": "2.wav"}] * 5000), model=tiny, batch_size=1
    )
    assert next(rows)["pred_text"] == PHRASES[2]
    at_stop, stop = [], Pipeline.stop
    monkeypatch.setattr(Pipeline, "stop", lambda running: (stop(running), at_stop.append(len(searches))))
    rows.close()
    assert len(searches) <= at_stop[0] + choose_resources().lanes < 5000  # each may have had a batch under way
    assert [process.exitcode for process in processes] == [-signal.SIGKILL]
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("jaxbias")]


@pytest.mark.parametrize(
    "wrong",
    [
        {"channels": "left"},
        {"beam_size": 0},
        {"strength": -1},
        {"batch_size": 0},
        {"vocab": "typo.txt"},
        {"language": "German"},
        {"punctuate": 7},
    ],
)
def test_a_wrong_argument_fails_at_once(calls, wrong):
    with pytest.raises(jaxbias.InputError, match=str(*wrong.values())):
        jaxbias.transcribe(calls, model="never/loaded", **wrong)


@pytest.mark.parametrize("paths", [np.zeros(9), [np.zeros(9)], b"call.wav", None, 7], ids=lambda p: type(p).__name__)
def test_inputs_that_are_no_paths_are_refused(paths):
    with pytest.raises(jaxbias.InputError, match="give paths or URLs"):
        jaxbias.transcribe(paths, model="never/loaded")


@pytest.mark.shared
@pytest.mark.download
def test_one_speech_in_every_format_gives_its_words():
    rows = list(jaxbias.transcribe(SHARED / "formats"))
    assert len(rows) == 17
    for row in rows:
        said = "".join(char for char in row["pred_text"].lower() if char.isalpha() or char == " ")
        assert "ask not what your country can do for you" in said, Path(row["audio_filepath"]).name

"""What may change in a finished job without the encoder: the list, the layout and the speakers."""

import shutil

import numpy as np
import pytest

from jaxbias.engine import devices
from jaxbias.errors import JobError
from jaxbias.jobs.state import settings
from jaxbias.jobs.state.encoder_states import StateStore
from tests.jobs import jobs
from tests.jobs.jobs import contents, read_rows, rerun, transcribe
from tests.paths import DATA


def test_a_changed_list_on_kept_states_gives_a_fresh_run_s_files(project, monkeypatch):
    (project / "terms.txt").write_text("Zack\n")
    with monkeypatch.context() as patch:
        patch.setattr(devices, "open_model", lambda *_: 1 / 0)  # the encoder is not even loaded
        assert rerun("--keep-states") == 0
    kept = contents(project / "out")
    shutil.rmtree(project / "out")
    assert rerun() == 0
    assert contents(project / "out") == kept and kept["1.wav.txt"] == b"Zack went home\n"


def test_a_window_whose_states_are_lost_is_encoded_again(project):
    first, second, *_ = project.glob("out/.jaxbias/states/*/*/*")
    first.unlink()
    second.write_bytes(second.read_bytes()[:-9])
    before = contents(project / "out")
    assert rerun("--keep-states", "--strength", 1.5) == 0
    assert all(contents(project / "out")[name] == before[name] for name in before if name.endswith(".txt"))
    assert first.exists()


def test_a_changed_list_is_refused_before_the_model_loads(project, monkeypatch, capsys):
    monkeypatch.setattr(devices, "load_model", lambda *_, **__: pytest.fail("loaded"))
    assert rerun() == 0
    (project / "terms.txt").write_text("Zack\n")
    assert rerun() == 2
    assert "--vocab was 1 terms" in (said := capsys.readouterr().err) and "--keep-states" in said
    assert rerun("--keep-states", "--track", 0) == 2
    assert "--track was not given and is now 0" in capsys.readouterr().err


def test_a_job_keeps_its_precision_and_its_states_where_the_default_is_another(project, monkeypatch, capsys):
    monkeypatch.setattr(devices, "choose_dtype", lambda: "int8")
    monkeypatch.setattr(jobs, "TINY", [flag for flag in jobs.TINY if flag not in ("--dtype", "float32")])
    (project / "terms.txt").write_text("Zack\n")
    with monkeypatch.context() as patch:
        patch.setattr(devices, "open_model", lambda *_: pytest.fail("the kept states were not found"))
        assert rerun("--keep-states") == 0
    assert (project / "out/1.wav.txt").read_text() == "Zack went home\n"

    opened, open_model = [], devices.open_model
    monkeypatch.setattr(devices, "open_model", lambda name, dtype: opened.append(dtype) or open_model(name, dtype))
    jobs.record(project / "calls/4.wav", "open the kazoo")
    assert rerun() == 0 and opened == ["float32"]
    assert rerun("--dtype", "int8") == 2
    assert "--dtype was float32 and is now int8" in capsys.readouterr().err


def test_states_of_version_1_still_load():
    saved = StateStore("").load(str(DATA / "states-v1.safetensors"))
    assert (saved.length, saved.states.dtype.name) == (2, "bfloat16")
    np.testing.assert_array_equal(saved.states.astype(np.float32), [[0, 1, 2], [3, 4, 5]])


def test_a_job_stays_at_its_revision_and_an_older_job_takes_any():
    first, second = (settings.of_model(f"lab/model@{digit * 40}") for digit in "12")
    header = {"settings": {"--model": "lab/model"}, "given": first}
    assert settings.pinned("lab/model", header) == f"lab/model@{'1' * 40}"
    assert settings.pinned("lab/model@next", header) == "lab/model@next"
    with pytest.raises(JobError, match=r"revision was 1+ and is now 2+"):
        settings.settle(header, second, "out", True, {})
    older = {"settings": {"--model": "lab/model"}, "given": {"--model": "lab/model"}}
    assert settings.settle(older, second | {"--threshold": None}, "out", False, {}) == older["settings"]


@pytest.fixture
def rttm(tmp_path):
    turns = "SPEAKER 3 1 0 1.2 <NA> <NA> Ann <NA> <NA>\nSPEAKER 3 1 1.2 2 <NA> <NA> Bo <NA> <NA>\n"
    (tmp_path / "turns.rttm").write_text(turns)
    return tmp_path / "turns.rttm"


def test_speakers_and_layout_rewrite_the_files_without_decoding(project, rttm, searches, capsys):
    before, text = contents(project / "out"), project / "out/3.wav.txt"
    assert rerun("--speakers", rttm) == 0
    assert "no turns for 3 of the recordings" in capsys.readouterr().err
    assert text.read_text() == "[Ann] bring\n[Bo] more water\n"
    words = read_rows(project / "out/transcripts.jsonl")[3]["words"]
    assert [word["speaker"] for word in words] == ["Ann", "Bo", "Bo"]
    rttm.write_text(rttm.read_text().replace("Ann", "Cy"))
    assert rerun("--speakers", rttm) == 0 and "[Cy]" in (project / "out/3.wav.srt").read_text()
    assert rerun("--speakers", rttm, "--paragraphs", "--clean") == 0
    assert text.read_text() == "[Cy] bring\n\n[Bo] more water\n"
    assert rerun() == 0 and contents(project / "out") == before and not searches


def test_a_name_that_fits_two_recordings_is_refused_until_it_has_its_folder(project, rttm, capsys):
    (project / "calls/june").mkdir()
    shutil.copy("calls/2.wav", "calls/june/3.wav")
    assert rerun("--speakers", rttm) == 2
    assert f"fits both {project}/calls/3.wav and {project}/calls/june/3.wav" in capsys.readouterr().err
    rttm.write_text(rttm.read_text().replace("SPEAKER 3", "SPEAKER calls/3"))
    assert rerun("--speakers", rttm) == 0
    assert ["[Ann]" in (project / f"out/{name}.wav.txt").read_text() for name in ("3", "june/3")] == [True, False]


def test_standard_output_takes_the_same_flags(calls, rttm, capsys):
    assert transcribe(calls / "3.wav", "--speakers", rttm, "--paragraphs") == 0
    assert capsys.readouterr().out == "[Ann] bring\n\n[Bo] more water\n"
    assert transcribe(calls / "3.wav", "--track", 1) == 1
    assert "track 1" in capsys.readouterr().err


def test_the_index_tells_a_skipped_term_from_one_never_heard(project):
    (project / "terms.txt").write_text("kazoo\n東京\n", "utf-8")
    assert rerun() == 0
    index = (project / "out/index.html").read_text("utf-8")
    assert "東京" in index and "never heard" not in index.partition("<body")[2].partition("<script")[0].lower()

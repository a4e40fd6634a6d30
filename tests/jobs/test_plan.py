"""The planner alone: what is stored and what is asked for go in, and a list of actions comes out."""

import json

import pytest

from jaxbias.jobs.inputs.manifest import Row
from jaxbias.jobs.inputs.stamps import Stamp
from jaxbias.jobs.plan import (
    Drop,
    Rename,
    Reuse,
    Stored,
    Survey,
    Transcribe,
    Wanted,
    Withdraw,
    identify,
    make_plan,
    request_of,
    survey,
)
from jaxbias.jobs.state.store import Done, Entry

A, B, C = "/in/a.wav", "/in/b.wav", "/in/sub/c.wav"


def row(path, offset=0.0):
    return Row(path, json.dumps({"audio_filepath": path}), offset)


def stamp(path, content, version="1"):
    return Stamp(path, 100, version, content)


def plan(before, now, offset=0.0):
    """Both are by path, which is also the key. A recording that is None now is out of reach."""
    done = {path: Done("result", request_of(row(path), "mix"), audio) for path, audio in before.items()}
    gone = [Entry(path, before[path].path, "name", row(path).fields) for path in before if path not in now]
    wanted = Wanted({path: row(path, offset) for path in now}, list(now), "mix", "/out")
    found = {path: audio for path, audio in now.items() if audio}
    root, actions = make_plan(wanted, Stored({"root": "/in"}, gone, done, done), Survey(found))
    return root, [(type(a), a.entry.key) if isinstance(a, Rename | Drop) else (type(a), *a[:2]) for a in actions]


@pytest.mark.parametrize(
    ("now", "actions"),
    [
        pytest.param({A: "a", B: "b"}, [], id="unchanged"),
        pytest.param({A: None, B: "b"}, [], id="out of reach"),
        pytest.param({A: "a", B: "b", C: "c"}, [(Transcribe, C)], id="new"),
        pytest.param({A: "x", B: "b"}, [(Withdraw, A), (Transcribe, A)], id="replaced"),
        pytest.param({A: "a", C: "b"}, [(Reuse, C, B), (Rename, B)], id="renamed"),
        pytest.param({A: "b", B: "a"}, [(Reuse, A, B), (Reuse, B, A)], id="swapped"),
        pytest.param({A: "x", B: "b", C: "a"}, [(Withdraw, A), (Transcribe, A), (Reuse, C, A)], id="pushed aside"),
        pytest.param({A: "a", C: "c"}, [(Transcribe, C), (Drop, B)], id="left out"),
    ],
)
def test_results_follow_the_content(now, actions):
    today = {path: content and stamp(path, content) for path, content in now.items()}
    assert plan({A: stamp(A, "a"), B: stamp(B, "b")}, today) == ("/in", actions)


def test_a_touched_recording_is_only_noted_anew():
    assert plan({A: stamp(A, "a")}, {A: stamp(A, "a", "2")})[1] == [(Reuse, A, A)]


@pytest.mark.parametrize(("copied", "kind"), [("same", Reuse), ("else", Transcribe)])
def test_a_recording_of_which_nothing_was_noted_is_compared_with_its_copy(tmp_path, copied, kind):
    old, new = tmp_path / "old/a.wav", tmp_path / "new/a.wav"
    for path, content in (old, "same"), (new, copied):
        path.parent.mkdir()
        path.write_text(content)
    done = {"old": Done("result", request_of(row(A), "mix"), Stamp(str(old)))}
    stored = identify(Stored({"root": str(old.parent)}, [Entry("old", str(old), "a.wav", row(A).fields)], done, done))
    wanted = Wanted({"new": row(str(new))}, ["new"], "mix", "/out")
    assert type(make_plan(wanted, stored, survey(wanted, stored)).actions[0]) is kind


def test_another_span_of_a_moved_recording_is_transcribed():
    assert (Transcribe, C) in plan({A: stamp(A, "a")}, {C: stamp(C, "a")}, offset=5.0)[1]


def test_the_root_follows_its_recordings_and_takes_along_one_that_is_out_of_reach():
    now = {"/new/a.wav": stamp("/new/a.wav", "a"), "/new/b.wav": None}
    root, actions = plan({A: stamp(A, "a"), B: stamp(B, "b")}, now)
    assert (root, actions) == ("/new", [(Reuse, "/new/a.wav", A), (Reuse, "/new/b.wav", B)])


def test_a_recording_with_no_digest_is_known_by_its_size_and_date():
    before = {A: Stamp(A, 100, "7")}
    assert plan(before, {C: stamp(C, "a", "7-9")})[1][0] == (Reuse, C, A)
    assert plan(before, {A: stamp(A, "a", "8-8")})[1][0] == (Withdraw, A)


@pytest.mark.parametrize(
    ("address", "version", "kind"),
    [("https://h/a.wav", "", Reuse), ("https://h/get", "tag", Reuse), ("https://h/get", "", Transcribe)],
)
def test_a_new_token_names_the_same_file_only_if_something_shows_it(address, version, kind):
    audio = Stamp(address, 100, version)
    assert plan({f"{address}?token=1": audio}, {f"{address}?token=2": audio})[1][-1][0] == kind


def test_files_of_one_server_with_one_size_and_version_are_not_taken_for_each_other():
    old, new = "https://h/a.wav", "https://h/b.wav"
    assert plan({old: Stamp(old, 100, "t")}, {new: Stamp(new, 100, "t")})[1] == [(Transcribe, new), (Drop, old)]

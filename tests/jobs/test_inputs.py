import json
import random

import pytest

from jaxbias import InputError
from jaxbias.jobs.inputs.gathering import gather, share
from jaxbias.jobs.inputs.manifest import Row
from jaxbias.jobs.output.mirror import Mirror


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_a_folder_gives_its_recordings_at_any_depth_once_each(tmp_path, monkeypatch):
    touch(tmp_path / "in[1]", "b/x.wav", "a/x.WAV", "x.mp3", "notes.txt", "._x.mp3", ".git/y.wav")
    (tmp_path / "in[1]/b/loop").symlink_to(tmp_path / "in[1]")
    monkeypatch.chdir(tmp_path)
    rows, root = gather(["in[1]", "in[1]/x.mp3"])
    assert [row.name for row in rows] == ["in[1]/a/x.WAV", "in[1]/b/x.wav", "in[1]/x.mp3"]
    assert (rows[0].path, root) == (f"{tmp_path}/in[1]/a/x.WAV", f"{tmp_path}/in[1]")


def test_the_root_is_a_whole_folder(tmp_path):
    touch(tmp_path, "call1/x.wav", "call2/x.wav")
    assert gather([tmp_path / "call1/x.wav", tmp_path / "call2"]).root == str(tmp_path)


@pytest.mark.parametrize(
    ("name", "message"),
    [("typo.wav", "typo.wav .No such file"), ("notes", "holds no audio"), ("empty.jsonl", "no recordings")],
)
def test_an_input_with_nothing_to_transcribe_is_an_error(tmp_path, name, message):
    touch(tmp_path, "notes/a.txt", "empty.jsonl")
    with pytest.raises(InputError, match=message):
        gather([tmp_path / name])


def test_shares_cover_the_input_evenly_in_whatever_order_it_comes():
    chance = random.Random(0)
    rows = [Row(f"/{chance.randrange(150)}.wav", "{}", place, chance.uniform(1, 600)) for place in range(300)]
    shuffled = chance.sample(rows, len(rows))
    shares = [{rows[place] for place in share(rows, host, 7)} for host in range(7)]
    assert shares == [{shuffled[place] for place in share(shuffled, host, 7)} for host in range(7)]
    assert sorted(row for part in shares for row in part) == sorted(rows)
    assert sum(len({row.path for row in part}) for part in shares) == len({row.path for row in rows})
    loads = [sum(row.duration for row in part) for part in shares]
    assert max(loads) < 1.01 * min(loads)


def test_without_durations_shares_go_by_size(tmp_path):
    for name, size in ("a", 30_000), ("b", 90_000), ("c", 30_000), ("d", 30_000):
        (tmp_path / f"{name}.wav").write_bytes(bytes(size))
    rows = gather([tmp_path]).rows
    assert [share(rows, host, 2) for host in (0, 1)] == [[1], [0, 2, 3]]


def test_no_two_rows_share_a_name_and_none_leaves_the_folder():
    def row(path, offset=0.0, **fields):
        return Row(path, json.dumps(fields), offset)

    rows = [
        *(row(f"/in/{name}") for name in ("a/x.wav", "b/x.wav", "x.mp3", "X.mp3", "index", "é" * 125 + ".wav")),
        row("/in/x.mp3", 12.5),
        row("/in/x.mp3", terms=["Zack"]),
        row("/other/x.mp3"),
        row("s3://bucket/../../x.mp3"),
    ]
    mirror = Mirror("/out", "/in", ["txt"]).for_rows(rows, [f"key{place}" for place in range(len(rows))])
    names = [mirror.name(row) for row in rows]
    assert len(names.pop(5).encode()) < 230
    assert names == [
        *("a/x.wav", "b/x.wav", "x.mp3", "X.mp3.key3", "index.key4", "x.mp3.12.5s", "x.mp3.key7"),
        *("_elsewhere/other/x.mp3", "_elsewhere/s3/bucket/_/_/x.mp3"),
    ]

import json

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem

from jaxbias.io import storage
from support.tones import heard
from tests.jobs.jobs import PHRASES, texts, transcribe


@pytest.fixture
def drops(monkeypatch):
    """Makes memory:// a network whose next requests fail, as many as there are items in the list."""
    left = []

    def flaky(request):
        def call(*args, **options):
            if left:
                raise left.pop()
            return request(*args, **options)

        return call

    for name in "cat_file", "put_file":
        monkeypatch.setattr(MemoryFileSystem, name, flaky(getattr(MemoryFileSystem, name)))
    monkeypatch.setattr(storage, "RETRY_SECONDS", (0, 0))
    yield left
    fsspec.filesystem("memory").store.clear()


def test_network_errors_are_retried_where_they_strike(drops):
    drops += [ConnectionResetError(), RuntimeError("503")]
    storage.write("memory://a/b", [b"0123", b"456789"])
    with storage.open_file("memory://a/b", 4) as file:
        start = file.read(4)
        drops += [TimeoutError()] * 2
        assert start + file.read() == b"0123456789"
    assert not drops


def test_a_network_that_stays_down_fails_the_write_and_a_refusal_is_not_retried(drops):
    drops += [RuntimeError("503")] * 3
    with pytest.raises(OSError, match=r"cannot write memory://a/b \(503\)"):
        storage.write("memory://a/b", [b"new"])
    drops += [PermissionError("denied")] * 2
    with pytest.raises(OSError, match="denied"):
        storage.write("memory://a/b", [b"new"])
    assert len(drops) == 1


@pytest.mark.parametrize("remote", [False, True])
def test_an_interrupted_write_leaves_what_was_there(tmp_path, drops, remote):
    def chunks():
        yield b"half of the new"
        raise KeyboardInterrupt

    folder = "memory://a" if remote else str(tmp_path)
    storage.write(f"{folder}/file", [b"old"])
    with pytest.raises(KeyboardInterrupt):
        storage.write(f"{folder}/file", chunks())
    assert (storage.find(folder), storage.read(f"{folder}/file")) == (["file"], b"old")


@pytest.mark.slow
def test_a_job_reads_from_a_bucket_and_writes_to_one(s3, calls):
    for file in calls.iterdir():
        s3.upload_file(str(file), "bucket", f"calls/été [{file.stem}]/x.wav")
    s3.put_object(Bucket="bucket", Key="calls/empty-folder/", Body=b"")
    rows = [{"audio_filepath": "../calls/été [2]/x.wav", "duration": 1.55}, {"audio_filepath": "gone.wav"}]
    s3.put_object(Bucket="bucket", Key="lists/in.jsonl", Body="\n".join(map(json.dumps, rows)))
    assert transcribe("s3://bucket/calls/", "s3://bucket/lists/in.jsonl", "--output-dir", "s3://bucket/out") == 1

    def fetch(key):
        return s3.get_object(Bucket="bucket", Key=key)["Body"].read().decode()

    written = [json.loads(line) for line in fetch("out/transcripts.jsonl").splitlines()]
    assert texts(written) == [*map(heard, PHRASES), "open the", None]
    assert "s3://bucket/lists/gone.wav (No such file" in written[-1]["error"]
    assert fetch("out/calls/été [2]/x.wav.txt") == "open the window\n"

    s3.upload_file(str(calls / "3.wav"), "bucket", "calls/été [2]/x.wav")
    s3.upload_file(str(calls / "3.wav"), "bucket", "calls/été [0]/x.wav")
    s3.put_object(Bucket="bucket", Key="out/calls/été [0]/x.wav.txt", Body=b"mine")
    assert transcribe("s3://bucket/calls/", "--output-dir", "s3://bucket/out") == 0
    assert [fetch(f"out/calls/été [{name}]/x.wav.txt") for name in (0, 2)] == ["mine", "bring more water\n"]


def test_a_bucket_serves_each_file_as_what_it_is(s3):
    for name, kind in ("a.wav.html", "text/html"), ("a.wav.vtt", "text/vtt"), ("a.wav.srt", "text/plain"):
        storage.write(f"s3://bucket/typed/{name}", [b"text"])
        assert s3.head_object(Bucket="bucket", Key=f"typed/{name}")["ContentType"] == f"{kind}; charset=utf-8"
    listed = storage.versions("s3://bucket/typed")
    assert len(listed) == 3 and listed["a.wav.vtt"] == storage.version("s3://bucket/typed/a.wav.vtt")

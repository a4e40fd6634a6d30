import contextlib
import io
import json

import av
import numpy as np
import pytest

from jaxbias.audio import SAMPLE_RATE, AudioFile, SpeechGate, load_audio
from jaxbias.errors import AudioError
from support.audio_files import sweep, write_audio
from tests.paths import SHARED

CODECS = {"wav": "pcm_s16le", "flac": "flac", "mp3": "libmp3lame", "m4a": "aac", "opus": "libopus", "webm": "libopus"}


@contextlib.contextmanager
def opened(path):
    with path.open("rb") as file, contextlib.closing(AudioFile(file, path.name)) as audio:
        yield audio


def read(audio, **span):
    return np.concatenate(list(audio.blocks(**span)))


def likeness(first, second):
    """The highest correlation at any lag."""
    size = len(first) + len(second)
    products = np.fft.irfft(np.fft.rfft(first, size) * np.fft.rfft(second, size).conj())
    return products.max() / np.linalg.norm(first) / np.linalg.norm(second)


@pytest.mark.shared
def test_every_format_gives_the_same_speech():
    folder = SHARED / "formats"
    names = [json.loads(line)["audio_filepath"] for line in (folder / "manifest.jsonl").read_text("utf-8").splitlines()]
    reference = load_audio(folder / "jfk.wav")
    assert len(names) == 17
    for name in names:
        samples = load_audio(folder / name)
        assert samples.dtype == np.float32 and samples.ndim == 1, name
        assert len(samples) / SAMPLE_RATE == pytest.approx(11, abs=0.1), name
        assert likeness(samples, reference) > 0.95, name
        assert SpeechGate()(samples), name


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_resampling_keeps_the_last_samples(tmp_path, rate):
    samples = load_audio(write_audio(tmp_path / "a.wav", sweep(3, rate), rate=rate))
    assert len(samples) == 3 * SAMPLE_RATE
    np.testing.assert_allclose(samples[50:-50], sweep(3)[50:-50], atol=2e-3)


@pytest.mark.parametrize("channels", [2, 6])
def test_every_channel_counts_equally(tmp_path, channels):
    for channel in range(channels):
        sides = np.zeros((channels, SAMPLE_RATE), np.float32)
        sides[channel] = sweep(1)
        path = write_audio(tmp_path / "a.wav", sides)
        np.testing.assert_allclose(load_audio(path), sweep(1) / channels, atol=1e-4)
        with opened(path) as audio:
            assert audio.channels == channels
            np.testing.assert_allclose(read(audio, channel=channel), sweep(1), atol=1e-4)
            with pytest.raises(AudioError, match=f"no channel {channels}"):
                read(audio, channel=channels)


@pytest.mark.parametrize("suffix", CODECS)
def test_spans_in_any_order_are_the_slices_of_the_whole(tmp_path, suffix):
    path = write_audio(tmp_path / f"a.{suffix}", sweep(12, 48000), rate=48000, codec=CODECS[suffix])
    whole = load_audio(path)
    with opened(path) as audio:
        for offset, duration in [(7.3, 2), (0, 1), (3.21, 1.5), (0.5, 1), (10, None), (11, 5)]:
            span = read(audio, offset=offset, duration=duration)
            expected = whole[round(offset * SAMPLE_RATE) :][: duration and round(duration * SAMPLE_RATE)]
            if suffix == "webm":  # its timestamps are whole milliseconds
                assert abs(len(span) - len(expected)) <= 16 and likeness(span, expected) > 0.99
            else:
                assert abs(len(span) - len(expected)) <= 1
                np.testing.assert_allclose(span[:15000], expected[:15000], atol=0.09)  # half a sample's shift


def test_the_rate_and_layout_may_change_midway(tmp_path):
    first = write_audio(tmp_path / "a.mp3", sweep(2), codec="libmp3lame")
    second = write_audio(tmp_path / "b.mp3", [sweep(3, 44100)] * 2, rate=44100, codec="libmp3lame")
    (tmp_path / "joined.mp3").write_bytes(first.read_bytes() + second.read_bytes())
    assert len(load_audio(tmp_path / "joined.mp3")) / SAMPLE_RATE == pytest.approx(5, abs=0.25)


def test_a_name_is_never_an_address(tmp_path, monkeypatch):
    write_audio(tmp_path / "a.wav", sweep(1)).rename(tmp_path / "concat:b.wav")
    monkeypatch.chdir(tmp_path)
    assert len(load_audio("concat:b.wav")) == SAMPLE_RATE


def test_a_playlist_does_not_open_other_files(tmp_path, monkeypatch):
    write_audio(tmp_path / "a.wav", sweep(1))
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile a.wav\n")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AudioError, match=r"list\.wav"):
        load_audio("list.wav")


@pytest.mark.parametrize("suffix", CODECS)
@pytest.mark.parametrize("fraction", [0.01, 0.5])
def test_a_read_error_is_not_the_end_of_the_file(tmp_path, suffix, fraction):
    content = write_audio(tmp_path / f"a.{suffix}", sweep(30), codec=CODECS[suffix]).read_bytes()

    class Flaky(io.BytesIO):
        def read(self, size):
            if self.tell() <= len(content) * fraction < self.tell() + size:
                raise ConnectionResetError("the line went down")
            return super().read(size)

    with pytest.raises(ConnectionResetError):
        read(AudioFile(Flaky(content), "a"))


@pytest.mark.parametrize("suffix", ["wav", "flac", "m4a", "avi"])
def test_a_truncated_file_is_refused(tmp_path, suffix):
    path = write_audio(tmp_path / f"a.{suffix}", sweep(10), codec=CODECS.get(suffix, "pcm_s16le"))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 | 1])
    with pytest.raises(AudioError, match=f"a.{suffix} is (cut short|damaged)"):
        load_audio(path)


@pytest.mark.parametrize("count", [0, 1])
def test_a_file_of_next_to_no_samples_is_audio(tmp_path, count):
    assert len(load_audio(write_audio(tmp_path / "a.wav", np.full(count, 0.5)))) == count


def write_video(path):
    with av.open(str(path), "w", format="mp4") as container:
        stream = container.add_stream("mpeg4", rate=1, width=16, height=16)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))) + stream.encode(None))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: None, "cannot read"),
        (lambda path: path.mkdir(), "cannot read"),
        (lambda path: path.touch(), "is empty"),
        (lambda path: path.write_text("Minutes of the meeting\n" * 50), "not audio"),
        (write_video, "no audio track"),
        (lambda path: write_audio(path, [0, np.nan, 0], codec="pcm_f32le"), "not finite"),
    ],
)
def test_unusable_files_are_named(tmp_path, make, message):
    make(tmp_path / "a.wav")
    with pytest.raises(AudioError, match=message) as error:
        load_audio(tmp_path / "a.wav")
    assert "a.wav" in str(error.value)


@pytest.mark.parametrize("suffix", CODECS)
@pytest.mark.parametrize("offset", [3.5, 5000])
def test_an_offset_past_the_end_is_refused(tmp_path, suffix, offset):
    path = write_audio(tmp_path / f"a.{suffix}", sweep(3), codec=CODECS[suffix])
    with opened(path) as audio, pytest.raises(AudioError, match=r"ends at 3\.0"):
        read(audio, offset=offset)


def test_a_tag_that_is_not_utf8_does_no_harm(tmp_path):
    write_audio(tmp_path / "a.wav", sweep(1))
    data = (tmp_path / "a.wav").read_bytes()
    assert b"Lavf" in data
    (tmp_path / "b.wav").write_bytes(data.replace(b"Lavf", b"caf\xe9", 1))
    np.testing.assert_array_equal(load_audio(tmp_path / "b.wav"), load_audio(tmp_path / "a.wav"))

"""Recordings as they really come: late, broken, badly wired, or with several tracks."""

import numpy as np
import pytest

from jaxbias import decode_batch
from jaxbias.audio import SAMPLE_RATE, load_audio
from jaxbias.errors import AudioError
from support.audio_files import sweep, write_audio, write_tracks
from tests.audio.test_reading import CODECS, likeness, opened, read
from tests.paths import SHARED

BURST = sweep(30)[-SAMPLE_RATE:]


def time_of(part, samples):
    """The second at which `samples` is most like `part`."""
    size = len(part) + len(samples)
    return np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(part, size).conj()).argmax() / SAMPLE_RATE


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "mov", "ts"])
def test_sound_that_starts_late_in_a_video_keeps_its_time(tmp_path, caplog, suffix):
    path = write_tracks(tmp_path / f"a.{suffix}", [[(5, np.r_[sweep(3), BURST])]], video_seconds=12)
    assert time_of(BURST, load_audio(path)) == pytest.approx(8, abs=0.07)
    with opened(path) as audio:
        for offset in 7.5, 1, 3:
            assert time_of(BURST, read(audio, offset=offset, channel=0)) == pytest.approx(8 - offset, abs=0.07)
    assert not caplog.messages


@pytest.mark.parametrize(
    ("suffix", "codec"), [("m4a", "aac"), ("mka", "flac"), ("webm", "libopus"), ("ts", "aac"), ("flv", "aac")]
)
def test_words_after_a_dropout_keep_their_times(tmp_path, caplog, suffix, codec):
    path = write_tracks(tmp_path / f"a.{suffix}", [[(0, sweep(3)), (7, np.r_[sweep(2), BURST])]], codec=codec)
    assert time_of(BURST, load_audio(path)) == pytest.approx(9, abs=0.07)
    [warning] = caplog.messages
    assert f"a.{suffix} has a gap in its sound near 3 s" in warning
    with opened(path) as audio:
        for offset in 8.5, 5:
            assert time_of(BURST, read(audio, offset=offset)) == pytest.approx(9 - offset, abs=0.07)


@pytest.mark.parametrize("layout", ["faststart", "frag_keyframe+delay_moov", "frag_keyframe+delay_moov+frag_discont"])
@pytest.mark.parametrize(("video_seconds", "expected"), [(0, 3), (12, 8)])
def test_an_mp4_that_starts_late_is_not_cut_short(tmp_path, layout, video_seconds, expected):
    track = [(5, np.r_[sweep(3), BURST])]
    path = write_tracks(tmp_path / "a.mp4", [track], video_seconds=video_seconds, movflags=layout)
    assert time_of(BURST, load_audio(path)) == pytest.approx(expected, abs=0.07)


def test_an_mp4_with_its_index_first_is_refused_if_cut_short(tmp_path):
    path = write_tracks(tmp_path / "a.mp4", [[(0, sweep(8))]], movflags="frag_keyframe+delay_moov")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(AudioError, match="is cut short"):
        load_audio(path)


def test_many_short_dropouts_do_not_add_up(tmp_path, caplog):
    stretches = [(0.55 * index, sweep(0.5)) for index in range(20)]
    path = write_tracks(tmp_path / "a.webm", [[*stretches, (11, BURST)]], codec="libopus")
    assert time_of(BURST, load_audio(path)) == pytest.approx(11, abs=0.11)
    assert not caplog.messages


@pytest.mark.parametrize(("suffix", "codec", "second"), [("ts", "aac", 0), ("ts", "aac", 9000), ("ogg", "libopus", 0)])
def test_recordings_joined_with_their_own_clocks_follow_each_other(tmp_path, suffix, codec, second):
    parts = [
        write_tracks(tmp_path / f"a.{suffix}", [[stretch]], codec=codec).read_bytes()
        for stretch in [(0, sweep(4)), (second, BURST)]
    ]
    (path := tmp_path / f"joined.{suffix}").write_bytes(b"".join(parts))
    assert time_of(BURST, load_audio(path)) == pytest.approx(4.1, abs=0.15)


def chained(path, links):
    """Each link is (samples at 16 kHz, codec, rate, channels)."""
    data = b""
    for samples, codec, rate, channels in links:
        places = np.arange(0, len(samples), SAMPLE_RATE / rate)
        stretched = np.interp(places, np.arange(len(samples)), samples)
        data += write_audio(path, [stretched] * channels, rate=rate, codec=codec).read_bytes()
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("last", [("libopus", 48000, 1), ("libopus", 48000, 2), ("flac", 22050, 1)])
def test_a_chained_ogg_is_read_whole_whatever_changes(tmp_path, caplog, last):
    links = [(sweep(1), "libopus", 48000, 1)] * 4 + [(sweep(1), "flac", 44100, 2), (np.r_[sweep(4), BURST], *last)]
    samples = load_audio(path := chained(tmp_path / "a.ogg", links))
    assert len(samples) / SAMPLE_RATE == pytest.approx(10, abs=0.005)
    assert time_of(BURST, samples) == pytest.approx(9, abs=0.005)
    with opened(path) as audio:
        assert (audio.seconds, audio.channels) == (pytest.approx(10, abs=0.005), 2)
        for offset in 8.5, 0.5, 4.5, 5:
            assert time_of(BURST, read(audio, offset=offset, channel=1)) == pytest.approx(9 - offset, abs=0.01)
    assert not caplog.messages


def test_a_chain_that_ends_inside_a_header_keeps_its_whole_links(tmp_path, caplog):
    link = chained(path := tmp_path / "a.ogg", [(sweep(2), "libopus", 48000, 1)]).read_bytes()
    path.write_bytes(2 * link + link[:40])
    assert len(load_audio(path)) / SAMPLE_RATE == pytest.approx(4, abs=0.01)
    assert "is damaged near 4 s" in caplog.text


@pytest.mark.parametrize("zeros", [True, False])
@pytest.mark.parametrize(
    ("suffix", "within"), [("flac", 0.01), ("m4a", 0.01), ("opus", 0.01), ("ts", 0.1), ("mp3", 0.4), ("aac", 4.5)]
)
def test_a_damaged_middle_is_silence_with_a_warning(tmp_path, caplog, suffix, within, zeros):
    samples = np.r_[sweep(11), BURST] + np.random.default_rng(0).normal(0, 0.02, 12 * SAMPLE_RATE)
    path = write_audio(tmp_path / f"a.{suffix}", samples, codec=CODECS.get(suffix, "aac"))
    expected, data = time_of(BURST, load_audio(path)), bytearray(path.read_bytes())
    third = len(data) // 3
    data[third : 2 * third] = bytes(third) if zeros else np.random.default_rng(1).bytes(third)
    path.write_bytes(data)
    assert time_of(BURST, np.clip(load_audio(path), -1, 1)) == pytest.approx(expected, abs=within)
    assert len(caplog.messages) == 1 and "are read as silence" in caplog.text
    assert ("later times may be off" in caplog.text) == (within > 0.1)


@pytest.mark.parametrize("suffix", ["mp3", "webm"])
def test_a_file_that_is_likely_cut_short_gives_a_warning(tmp_path, caplog, suffix):
    path = write_audio(tmp_path / f"a.{suffix}", sweep(10), codec=CODECS[suffix])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 3 < len(load_audio(path)) / SAMPLE_RATE < 7
    assert "of the 10.0 s in its header" in caplog.text


def test_tags_between_joined_mp3s_are_no_damage(tmp_path, caplog):
    part = write_audio(tmp_path / "a.mp3", sweep(3), codec="libmp3lame").read_bytes()
    picture = b"ID3\3\0\0\0\1\0\0" + np.random.default_rng(0).bytes(2**14)
    (path := tmp_path / "joined.mp3").write_bytes(part + b"TAG" + bytes(125) + picture + part + b"TAG" + bytes(125))
    assert len(load_audio(path)) / SAMPLE_RATE == pytest.approx(6.2, abs=0.3)
    assert not caplog.messages


@pytest.mark.parametrize("whole_size_too", [True, False])
def test_a_wav_is_read_past_a_stale_header(tmp_path, caplog, whole_size_too):
    path = write_audio(tmp_path / "a.wav", sweep(8))
    expected, data = load_audio(path), bytearray(path.read_bytes())
    place = data.index(b"data") + 4
    data[place : place + 4] = (32000).to_bytes(4, "little")
    if whole_size_too:
        data[4:8] = (32000 + place - 4).to_bytes(4, "little")
    path.write_bytes(data)
    np.testing.assert_array_equal(load_audio(path), expected)
    assert "holds more than its header says" in caplog.text
    with opened(path) as audio:
        assert audio.seconds == pytest.approx(8, abs=0.01)
        np.testing.assert_array_equal(read(audio, offset=6), expected[6 * SAMPLE_RATE :])


def test_a_stale_aiff_header_gives_a_warning(tmp_path, caplog):
    path = write_audio(tmp_path / "a.aiff", sweep(2), codec="pcm_s16be")
    path.write_bytes(path.read_bytes() + path.read_bytes()[-32000:])
    load_audio(path)
    assert "the rest is not read" in caplog.text


@pytest.mark.parametrize("tail", [b"LIST\x00\x20\0\0", b"id3 \x00\x20\0\0", b"ID3\3\0\0\0\0"])
def test_what_follows_the_samples_of_a_wav_is_not_sound(tmp_path, caplog, tail):
    path = write_audio(tmp_path / "a.wav", sweep(1))
    path.write_bytes(path.read_bytes() + tail + bytes(0x2000))
    assert (len(load_audio(path)), caplog.messages) == (SAMPLE_RATE, [])


@pytest.mark.parametrize(("suffix", "gain"), [("flac", 1), ("wav", 0.8), ("mp3", 1)])
def test_an_inverted_channel_does_not_cancel_the_speech(tmp_path, caplog, suffix, gain):
    samples = load_audio(write_audio(tmp_path / f"a.{suffix}", [sweep(5), -gain * sweep(5)], codec=CODECS[suffix]))
    assert samples.dtype == np.float32 and samples.std() > 0.8 * sweep(5).std() and likeness(samples, sweep(5)) > 0.99
    assert len(caplog.messages) == 1 and "cancel each other" in caplog.text


@pytest.mark.parametrize("sides", [(1, 1), (1, 0), (0, 1)])
def test_speech_under_an_inverted_hum_is_kept(tmp_path, sides):
    hum, speech = 0.5 * np.sin(np.arange(SAMPLE_RATE) * 2 * np.pi * 50 / SAMPLE_RATE), 0.1 * BURST
    samples = load_audio(write_audio(tmp_path / "a.wav", [sides[0] * speech + hum, sides[1] * speech - hum]))
    assert abs(samples @ speech) / (speech @ speech) > 0.3


@pytest.mark.parametrize("suffix", ["mkv", "mp4"])
@pytest.mark.parametrize(("default", "track", "seconds"), [(None, None, 1), (1, None, 2), (1, 0, 1), (1, 2, 3)])
def test_the_default_track_is_read_unless_another_is_named(tmp_path, suffix, default, track, seconds):
    path = write_tracks(tmp_path / f"a.{suffix}", [[(0, sweep(length))] for length in (1, 2, 3)], default=default)
    assert len(load_audio(path, track)) / SAMPLE_RATE == pytest.approx(seconds, abs=0.15)


@pytest.mark.parametrize("track", [-1, 2])
def test_a_missing_track_is_refused(tmp_path, track):
    with pytest.raises(AudioError, match=f"no audio track {track}; choose 0 or 1"):
        load_audio(write_tracks(tmp_path / "a.mkv", [[(0, sweep(1))]] * 2), track)


@pytest.mark.shared
def test_the_shared_faults(tiny, caplog):
    names = ["dropout.webm", "damaged-middle.ogg", "damaged-middle.mp3", "stale-header.wav", "antiphase.flac"]
    clips = [load_audio(SHARED / "faults" / "audio" / name) for name in names]
    assert all(name in warning for name, warning in zip(names, caplog.messages, strict=True))
    assert len(clips[3]) == 9.76 * SAMPLE_RATE
    *long, antiphase = decode_batch(tiny.encode(clips))
    assert "play the casoo at home" in antiphase.text
    for result, within in zip(long, [0.1, 0.1, 0.3, 0.1], strict=True):
        assert (result.words[-1].text, result.words[-1].start) == ("again", pytest.approx(8.8, abs=within))

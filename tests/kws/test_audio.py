import io
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from kws import audio
from kws.errors import InputError
from tests.needs import need_program, need_shared


def tone(rate, seconds=1.0):
    return (0.5 * np.sin(2 * np.pi * 440 * np.arange(int(rate * seconds)) / rate)).astype(np.float32)


def encoded(samples, rate=16000, format="WAV", subtype=None):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, format=format, subtype=subtype)
    return io.BytesIO(file.getvalue())


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 44100, 48000])
@pytest.mark.parametrize("format", ["WAV", "FLAC"])
def test_any_rate_and_stereo_decode_to_the_same_16k_mono(rate, format):
    samples = audio.decode(encoded(np.column_stack([tone(rate)] * 2), rate, format))
    assert samples.dtype == np.float32
    np.testing.assert_allclose(samples[200:-200], tone(16000)[200:-200], atol=2e-3)


def test_a_wav_round_trip_changes_no_sample():
    pcm = np.random.default_rng(0).integers(-32768, 32768, 5000).astype(np.int16)
    assert (audio.to_pcm16(audio.decode(io.BytesIO(audio.encode_wav(audio.to_float(pcm))))) == pcm).all()


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (io.BytesIO(b""), "empty"),
        (io.BytesIO(b"<html>Not found</html>" * 50), "not audio"),
        (io.BytesIO(b"ffconcat version 1.0\nfile other.wav\n"), "not audio"),
        (encoded(np.zeros(0)), "no audio samples"),
        (encoded(np.array([0.1, np.nan] * 100), subtype="FLOAT"), "not numbers"),
        (encoded(np.zeros(100), rate=1), "1 Hz"),
    ],
)
def test_what_is_not_usable_audio_is_refused_with_its_cause(file, cause):
    with pytest.raises(InputError, match=cause):
        audio.decode(file)


def test_the_length_limit_stops_a_small_file_that_expands():
    file = encoded(np.zeros(16000 * 600, np.int16), format="FLAC")
    with pytest.raises(audio.TooLongError):
        audio.decode(file, max_duration_s=15)
    assert file.tell() < len(file.getvalue())


def test_a_flac_that_declares_no_length_is_read_whole():
    flac = bytearray(encoded(tone(16000), format="FLAC").getvalue())
    flac[22:26] = bytes(4)
    assert len(audio.decode(io.BytesIO(flac))) == 16000


def test_resampling_does_not_depend_on_the_chunks():
    samples, resampler = tone(44100), audio.Resampler(44100)
    pieces = np.split(samples, np.sort(np.random.default_rng(1).integers(0, len(samples), 30)))
    streamed = np.concatenate([*map(resampler.push, pieces), resampler.push(samples[:0], last=True)])
    np.testing.assert_allclose(streamed, audio.resample(samples, 44100), atol=1e-6)


@pytest.mark.parametrize(("pattern", "seconds"), [("chromium-*", 3.9), ("firefox-*", 4.0), ("made-*", 3.0)])
def test_files_from_browsers_and_phones_keep_their_length(pattern, seconds):
    durations = [len(audio.read_audio(path)) / 16000 for path in need_shared("files").glob(pattern)]
    assert durations
    assert durations == pytest.approx([seconds] * len(durations), abs=0.07)


def by_ffmpeg(path, *options, rate=16000, channels=1):
    """One second of the tone, in the format that the path names."""
    source = encoded(np.column_stack([tone(rate)] * channels), rate).getvalue()
    subprocess.run([need_program("ffmpeg"), "-v", "error", "-i", "-", *options, path], input=source, check=True)
    return path.read_bytes()


def loud_tenths(samples):
    """How many tenths of a second hold the 440 Hz tone."""
    spectra = np.abs(np.fft.rfft(samples[: len(samples) // 1600 * 1600].reshape(-1, 1600)))
    return int(((spectra.argmax(axis=1) == 44) & (spectra[:, 44] > 150)).sum())


@pytest.mark.parametrize("suffix", ["opus", "ogg", "wav", "flac", "webm", "m4a", "mp3", "aac"])
def test_files_joined_end_to_end_are_read_whole_though_rate_and_channels_change(tmp_path, suffix):
    first, second = by_ffmpeg(tmp_path / f"a.{suffix}"), by_ffmpeg(tmp_path / f"b.{suffix}", rate=48000, channels=2)
    (tmp_path / "joined").write_bytes(first + second + first)
    samples = audio.read_audio(tmp_path / "joined")
    assert 29 <= loud_tenths(samples) <= 32
    assert audio.duration_s(tmp_path / "joined") == len(samples) / 16000 == pytest.approx(3.15, abs=0.25)


def test_a_file_of_countless_tiny_parts_is_refused():
    with pytest.raises(InputError, match="joined end to end"):
        audio.decode(io.BytesIO(encoded(np.zeros(50)).getvalue() * 10_000))


@pytest.mark.parametrize("right", [-1, -0.8])
def test_channels_that_cancel_out_keep_their_sound(right):
    samples = audio.decode(encoded(np.column_stack([tone(16000), right * tone(16000)])))
    np.testing.assert_allclose(samples, tone(16000), atol=1e-4)


def test_two_people_on_two_channels_are_both_kept():
    left, right = np.random.default_rng(0).uniform(-0.5, 0.5, (2, 16000)).astype(np.float32)
    np.testing.assert_allclose(audio.to_mono(np.column_stack([left, right])), (left + right) / 2, atol=1e-6)


def test_floats_at_int16_scale_are_refused_and_an_overshoot_is_not():
    with pytest.raises(InputError, match="divide them by 32768"):
        audio.decode(encoded(tone(16000) * 3000, subtype="FLOAT"))
    assert audio.to_pcm16(audio.decode(encoded(tone(16000) * 2.4, subtype="FLOAT"))).max() == 32767


def test_too_many_channels_are_refused_before_decoding(tmp_path):
    with pytest.raises(audio.TooManyChannelsError, match="255 channels"):
        audio.decode(encoded(np.zeros((2000, 255)), 192_000, "OGG"), max_duration_s=0)
    surround = by_ffmpeg(tmp_path / "a.m4a", channels=8)
    assert loud_tenths(audio.decode(io.BytesIO(surround))) >= 9
    with pytest.raises(audio.TooManyChannelsError, match="8 channels"):
        audio.decode(io.BytesIO(surround), max_duration_s=0, max_channels=2)


def test_a_tag_that_is_not_utf8_does_no_harm(tmp_path):
    tagged = by_ffmpeg(tmp_path / "a.m4a", "-metadata", "title=SPOILT").replace(b"SPOILT", "Акылай".encode("cp1251"))
    assert loud_tenths(audio.decode(io.BytesIO(tagged))) >= 9


def test_without_pyav_an_mp3_is_read_whole_or_not_at_all(tmp_path, monkeypatch):
    mp3 = by_ffmpeg(tmp_path / "a.mp3")
    monkeypatch.setitem(sys.modules, "av", None)
    assert len(audio.decode(io.BytesIO(mp3))) == 16000
    with pytest.raises(ModuleNotFoundError):
        audio.decode(io.BytesIO(mp3 * 5))

import io

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from kws.audio import encode_wav, to_pcm16
from kws.devices.pipe import read_pipe
from kws.errors import InputError
from tests.sounds import vowel


class Dripping(io.BytesIO):
    """A pipe that gives a few bytes at a time, which split its frames."""

    def read1(self, size):
        return self.read(min(size, 1001))


def heard(data):
    return np.concatenate(list(read_pipe(Dripping(data))))


def saved(rate, channels, subtype, format="WAV"):
    file = io.BytesIO()
    soundfile.write(file, np.repeat(vowel(rate=rate)[:, None], channels, 1), rate, subtype, format=format)
    return file.getvalue()


@pytest.mark.parametrize(
    "layout",
    [
        (16000, 1, "PCM_16"),
        (8000, 1, "PCM_U8"),
        (8000, 1, "ULAW"),
        (44100, 2, "PCM_24"),
        (48000, 4, "PCM_32", "WAVEX"),
        (48000, 2, "FLOAT", "WAVEX"),
    ],
)
def test_each_kind_of_wav_gives_its_sound(layout):
    np.testing.assert_allclose(heard(saved(*layout)), vowel(), atol=0.02)


@pytest.mark.parametrize("length", [0, 0x7FFFF000, 0x80000000, 0xFFFFFFFF])
def test_a_recorder_need_not_know_the_length(length):
    wav = encode_wav(vowel())
    np.testing.assert_allclose(heard(wav[:40] + length.to_bytes(4, "little") + wav[44:]), vowel(), atol=1e-4)


def test_raw_samples_and_joined_files_lose_nothing():
    np.testing.assert_allclose(heard(to_pcm16(vowel()).tobytes()), vowel(), atol=1e-4)
    joined = saved(48000, 2, "PCM_16") + b"LIST\3\0\0\0abc\0" + saved(16000, 1, "FLOAT")
    np.testing.assert_allclose(heard(joined), np.tile(vowel(), 2), atol=0.02)


@pytest.mark.parametrize("kind", [("PCM_16", "FLAC"), ("VORBIS", "OGG"), ("MPEG_LAYER_III", "MP3"), ("IMA_ADPCM",)])
def test_a_compressed_file_is_not_taken_for_raw_samples(kind):
    with pytest.raises(InputError, match="ffmpeg"):
        heard(saved(16000, 1, *kind))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(place=st.integers(12, 60), junk=st.binary(max_size=4), length=st.integers(0, 200))
def test_a_damaged_header_gives_samples_or_a_message(place, junk, length):
    wav = encode_wav(vowel())
    try:
        assert heard((wav[:place] + junk + wav[place + len(junk) :])[:length]).dtype == np.float32
    except InputError as error:
        assert str(error).endswith(".")  # noqa: PT017

import numpy as np
import pytest

from kws.evaluation.speech_time import speech_seconds
from tests.needs import need_shared
from tests.real_voices import start_of
from tests.sounds import RATE

SECONDS = 60


def noise():
    return np.random.default_rng(0).normal(0, 0.1, SECONDS * RATE)


def tune():
    """Plucked notes, three a second, with a drum on each."""
    rng, t = np.random.default_rng(0), np.arange(RATE // 3) / RATE
    notes = [
        np.exp(-6 * t) * sum(np.sin(2 * np.pi * k * 110 * 2 ** (step / 12) * t) / k for k in range(1, 12))
        + np.exp(-40 * t) * rng.normal(0, 0.5, len(t))
        for step in rng.integers(0, 24, 3 * SECONDS)
    ]
    return 0.1 * np.concatenate(notes)


def first_minute(name):
    return start_of(need_shared(f"audio/train/{name}.opus"), SECONDS)


@pytest.mark.parametrize(
    "make",
    [
        noise,
        tune,
        lambda: np.zeros(SECONDS * RATE),
        lambda: noise() * (np.arange(SECONDS * RATE) // 2500 % 2),  # in bursts, as fast as syllables
        lambda: 0.1 * np.sin(np.arange(SECONDS * RATE) * 0.1),
        lambda: first_minute("noise/doing_the_dishes"),
        lambda: np.zeros(0),
    ],
)
def test_silence_noise_and_music_are_no_speech(make):
    assert speech_seconds([make().astype(np.float32)]) == 0


@pytest.mark.parametrize("name", ["libri-19-0", "cv-ta-0", "cv-zh-CN-0"])
def test_people_count_however_loud_and_however_the_audio_is_cut(name):
    samples = first_minute(f"speech/{name}")
    seconds = speech_seconds([samples])
    assert 0.8 * SECONDS <= seconds <= SECONDS
    assert speech_seconds(np.array_split(samples, 17)) == seconds
    assert speech_seconds([samples / 30]) >= 0.8 * SECONDS


def test_padding_speech_with_noise_adds_nothing():
    padded = np.concatenate([first_minute("speech/libri-19-0"), noise()[: 30 * RATE].astype(np.float32)])
    assert 0.8 * SECONDS <= speech_seconds([padded]) <= SECONDS

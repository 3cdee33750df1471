"""Real people saying one word, from the reference audio. It is Arabic, and has ten takes by each of 18 speakers."""

import itertools

import numpy as np

from kws.audio import SAMPLE_RATE, encode_wav, read_audio, read_blocks
from tests.needs import need_shared

WORD = "receive"  # the data set's name for it


def speakers():
    return sorted({path.name[:3] for path in need_shared(f"audio/train/arabic/{WORD}").iterdir()})


def takes(speaker, word=WORD):
    """WAV files, each with a moment of a quiet room around the word."""
    for number, path in enumerate(sorted(need_shared(f"audio/train/arabic/{word}").glob(f"{speaker}_*"))):
        samples = np.pad(read_audio(path), SAMPLE_RATE // 4)
        yield encode_wav(samples + np.random.default_rng(number).normal(0, 0.0005, len(samples)))


def ordinary_speech(files, seconds):
    """The start of so many recordings, each by another reader."""
    return [start_of(path, seconds) for path in sorted(need_shared("audio/train/speech").glob("libri-*"))[:files]]


def start_of(path, seconds):
    growing = itertools.accumulate(read_blocks(path), lambda *two: np.concatenate(two))
    return next(samples for samples in growing if len(samples) >= seconds * SAMPLE_RATE)[: seconds * SAMPLE_RATE]

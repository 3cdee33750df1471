"""The four conditions that a clip is judged in: as it is, in noise, in babble, and in a noisy room."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.random import Generator

from kws.audio import SAMPLE_RATE, Samples
from kws.training.data import rooms
from kws.training.data.audio_cache import Span, draw_spans
from kws.training.data.corpus import CachedWord, Corpus

PADDING = SAMPLE_RATE  # before and after the clip
_WORD_RMS = 0.05
_BABBLE_VOICES = 4


def in_conditions(clip: CachedWord, corpus: Corpus, rng: Generator) -> Iterator[tuple[str, Samples]]:
    """Noise and babble come from the corpus's background; where it has none, brown noise stands in."""
    samples = corpus.cache.read(clip.span)
    clean = np.pad(samples * (_WORD_RMS / _rms(samples[clip.start : clip.end])), PADDING)

    def interference(spans: Sequence[Span], layers: int, snr_db: float) -> Samples:
        if spans:
            pieces = [np.resize(corpus.cache.read(s), len(clean)) for s in draw_spans(spans, layers, len(clean), rng)]
            sound = np.sum([piece / _rms(piece) for piece in pieces], axis=0)
        else:
            spectrum = np.fft.rfft(rng.standard_normal(len(clean)))
            sound = np.fft.irfft(spectrum / np.maximum(np.linspace(0, 1, len(spectrum)), 0.03), len(clean))
        return np.asarray(sound * (_WORD_RMS * 10 ** (-snr_db / 20) / _rms(sound)), np.float32)

    in_room = rooms.reverberate(torch.from_numpy(clean), rooms.simulate(rng)).numpy()
    yield "clean", clean
    yield "noise-5db", clean + interference(corpus.noise, 1, 5)
    yield "babble-10db", clean + interference(corpus.speech, _BABBLE_VOICES, 10)
    yield "room-10db", in_room + interference(corpus.noise, 1, 10)


def _rms(samples: Samples) -> float:
    return max(float(np.sqrt(np.mean(samples**2))), 1e-5)

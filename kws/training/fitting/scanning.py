"""Runs a detector over stretches of a cache."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from numpy.random import Generator

from kws.audio import SAMPLE_RATE
from kws.detector import Detector
from kws.evaluation.metrics import Posteriors, rest_frames
from kws.training.data.audio_cache import AudioCache, Span
from kws.training.networks.frontend import FRAME

_PIECE = 60 * SAMPLE_RATE
_HARD_LENGTH = 3 * SAMPLE_RATE


def scan(detector: Detector, cache: AudioCache, spans: Sequence[Span]) -> list[Posteriors]:
    """Each span from a clean state, on as many cores as torch uses."""
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return list(pool.map(lambda span: detector.scan(map(cache.read, _pieces(span))), spans))


def sample(spans: Sequence[Span], *, duration_s: float, rng: Generator) -> list[Span]:
    """Pieces of a minute or less, none twice, until they last so long or run out."""
    pieces = [piece for span in spans for piece in _pieces(span)]
    shuffled = [pieces[index] for index in rng.permutation(len(pieces))]
    return shuffled[: np.searchsorted(np.cumsum([piece.length for piece in shuffled]), duration_s * SAMPLE_RATE) + 1]


def hardest(detector: Detector, cache: AudioCache, pieces: Sequence[Span], count: int) -> list[Span]:
    """The stretches that lead up to the highest posteriors, at most one in each second."""
    second, peaks = rest_frames(detector.frame_s), []
    for piece, posteriors in zip(pieces, scan(detector, cache, pieces), strict=True):
        for start in range(0, len(posteriors), second):
            frame = start + int(posteriors[start : start + second].argmax())
            if posteriors[frame] >= posteriors[max(0, frame - second // 2) : frame + second // 2].max():
                peaks.append((posteriors[frame], piece.part((frame + 2) * FRAME - _HARD_LENGTH, _HARD_LENGTH)))
    return [span for _, span in sorted(peaks, key=lambda peak: -peak[0])[:count]]


def _pieces(span: Span) -> list[Span]:
    return [span.part(offset, _PIECE) for offset in range(0, span.length, _PIECE)]

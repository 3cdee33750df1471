"""Cuts running speech into snippets: a word or two between pauses, in another voice.

A wake word is mostly said alone, and read speech hardly ever is. A detector that has ignored only read speech takes the
pauses for a cue, and then wakes at short remarks in conversation.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from kws.audio import SAMPLE_RATE, Samples, resample
from kws.training.data.audio_cache import AudioCache, Span
from kws.training.networks.frontend import HOP

_LENGTH_HOPS, _PAUSE_HOPS = (35, 90), (20, 50)
_SEARCH_HOPS = 20  # a cut moves this far at most, to the quietest place
_SPEEDS = (0.78, 1.2)  # which move pitch and formants with the tempo
_QUIET = 0.05  # of the mean power: a snippet with less is a pause already
_FADE = np.linspace(0, 1, HOP, dtype=np.float32)


def as_snippets(cache: AudioCache, pieces: Sequence[Span], rng: Generator) -> list[Span]:
    """Add the snippets from each piece, of a minute or so, to the cache."""
    return [cache.append([cut_snippets(cache.read(piece), rng)]) for piece in pieces]


def cut_snippets(samples: Samples, rng: Generator) -> Samples:
    rate_hz = int(round(SAMPLE_RATE * rng.uniform(*_SPEEDS), -2))
    samples = resample(samples, rate_hz)
    power = np.square(samples[: len(samples) // HOP * HOP]).reshape(-1, HOP).mean(axis=1)
    parts, start = [np.zeros(HOP, np.float32)], 0
    while (earliest := start + int(rng.integers(*_LENGTH_HOPS))) < len(power):
        end = earliest + int(power[earliest : earliest + _SEARCH_HOPS].argmin())
        if power[start:end].mean() > _QUIET * power.mean():
            pause = np.zeros(HOP * rng.integers(*_PAUSE_HOPS), np.float32)
            parts += [faded(samples[start * HOP : end * HOP]), pause]
        start = end
    return np.concatenate(parts)


def faded(samples: Samples) -> Samples:
    """A cut would click, and a click would be a cue."""
    result, fade = samples.copy(), _FADE[: len(samples)]
    result[: len(fade)] *= fade
    result[len(result) - len(fade) :] *= fade[::-1]
    return result

"""How much of a recording is speech. False alarms counted on silence, noise or music say nothing about a detector."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from kws.audio import SAMPLE_RATE, Samples

_STRETCH = 6 * SAMPLE_RATE  # judged as a whole, so a pause between two sentences counts as speech
_MIN_STRETCH = SAMPLE_RATE
_WINDOW, _HOP = 640, 320  # 40 ms show the harmonics of a low voice
_BAND = slice(6, 100)  # 150 Hz to 2.5 kHz, in 25 Hz bins
_ENVELOPE_BINS = 13
_SYLLABLE_FRAMES = 8  # 160 ms
_FLOOR = 1e-7  # of a bin's power: about that of a muted microphone

# The three signs of speech. With these limits 96% of the stretches of speech in 35 languages pass, 90% when noise or
# music lies 10 or 15 dB under them, and 4% of those of music.
_MIN_SWING_DB = 5.5  # the level changes from one syllable to the next
_MAX_HOLD = 0.22  # the harmonics have moved a syllable later, where a note's have not
_MIN_VOICING = 0.12  # but the next frame still shows them, which it does not in noise
_MIN_SHARE = 0.5  # of a recording, or else the stretches that passed did so by chance


def speech_seconds(blocks: Iterable[Samples]) -> float:
    """It cannot tell a good synthetic voice from a person: the caller leaves those out."""
    speech = total = 0
    for stretch in _stretches(blocks):
        total += len(stretch)
        if _is_speech(stretch):
            speech += len(stretch)
    return speech / SAMPLE_RATE if speech >= _MIN_SHARE * total else 0.0


def _stretches(blocks: Iterable[Samples]) -> Iterator[Samples]:
    rest = np.empty(0, np.float32)
    for block in blocks:
        rest = np.concatenate([rest, block])
        while len(rest) >= _STRETCH:
            yield rest[:_STRETCH]
            rest = rest[_STRETCH:]
    if len(rest) >= _MIN_STRETCH:
        yield rest


def _is_speech(samples: Samples) -> bool:
    frames = sliding_window_view(samples, _WINDOW)[::_HOP] * np.hanning(_WINDOW).astype(np.float32)
    power = np.abs(np.fft.rfft(frames)[:, _BAND]) ** 2 + _FLOOR
    levels_db = 10 * np.log10(power.sum(axis=1))
    loud = levels_db >= np.percentile(levels_db, 70)
    swings_db = np.abs(levels_db[_SYLLABLE_FRAMES:] - levels_db[:-_SYLLABLE_FRAMES])[loud[:-_SYLLABLE_FRAMES]]
    if not len(swings_db) or swings_db.mean() < _MIN_SWING_DB:
        return False
    harmonics = _harmonics(np.log(power))
    hold = _likeness(harmonics, loud, _SYLLABLE_FRAMES)
    return hold <= _MAX_HOLD and _likeness(harmonics, loud, 1) - hold >= _MIN_VOICING


def _harmonics(log_power: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each frame's spectrum less its envelope, as a unit vector."""
    envelope = sliding_window_view(log_power, _ENVELOPE_BINS, axis=1).mean(axis=2)
    detail = log_power[:, _ENVELOPE_BINS // 2 : -(_ENVELOPE_BINS // 2)] - envelope
    return np.asarray(detail / (np.linalg.norm(detail, axis=1, keepdims=True) + 1e-3))


def _likeness(harmonics: NDArray[np.float32], loud: NDArray[np.bool_], lag: int) -> float:
    """The mean correlation of a loud frame with the one `lag` frames later."""
    return float((harmonics[:-lag] * harmonics[lag:]).sum(axis=1)[loud[:-lag]].mean())

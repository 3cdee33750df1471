"""Checks on one take: its level, its clipping, and where the word lies."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from kws.audio import SAMPLE_RATE, Samples
from kws.spelling import count_words

_HOP = 160
_HOP_S = _HOP / SAMPLE_RATE
_WINDOW = 400
# Hum and handling noise lie below this band; fricatives reach to its top.
_BAND = slice(4, 180)  # 160 Hz to 7.2 kHz, in 40 Hz bins
_FLOOR_DB = -100.0

# Speech stands this far above the room, and its weak sounds lie no further than this under its loudest.
_ABOVE_NOISE_DB, _BELOW_PEAK_DB = 8.0, 30.0
_FLICKER_DB = 11.0  # a restless room reaches this far above its own level for a moment
# The closure of a stop consonant, said slowly, is silent for up to this long.
_MAX_GAP_S = 0.3
_MIN_WORD_S = 0.08
# The words of a short phrase are no further apart than this, so a cough that is further off is not one of them.
_MAX_PHRASE_WORDS, _MAX_PHRASE_GAP_S = 3, 2.0
_DIGITAL_SILENCE_DB = -90.0

SILENT_DBFS = -70.0  # a muted or dead microphone; the quietest rooms are above it
QUIET_DBFS = -50.0
MIN_SNR_DB = 15.0  # the loudest moment over the room; the word as a whole is then about 8 dB above it
MAX_CLIPPED_SHARE = 0.005


class Fault(StrEnum):
    NO_WORD = "no_word"
    QUIET = "quiet"
    CLIPPED = "clipped"
    CUT_OFF = "cut_off"
    NOISY = "noisy"


@dataclass(frozen=True, slots=True)
class Quality:
    level_dbfs: float  # of the loudest 25 ms
    snr_db: float
    clipped_share: float  # of the word's samples
    word_s: tuple[float, float] | None  # all that the clip's text says
    faults: tuple[Fault, ...]


def is_silent(samples: Samples) -> bool:
    seconds = (samples[start : start + SAMPLE_RATE] for start in range(0, len(samples), SAMPLE_RATE))
    return all(_levels_db(second).max() < SILENT_DBFS for second in seconds)


def locate_word(samples: Samples, text: str | None = None) -> tuple[float, float] | None:
    """Start and end, in seconds, of what is said, or None if nothing stands out from the room.

    One word is the strongest stretch of sound. A `text` of several words takes in the stretches beyond their pauses.
    An empty `text` does not say which sounds matter, as with a false alarm, so it is the whole clip.
    """
    return _locate(_levels_db(samples), len(samples) / SAMPLE_RATE, text)


def check(samples: Samples, text: str | None = None) -> Quality:
    """`text` is as for `locate_word`."""
    levels, duration_s = _levels_db(samples), len(samples) / SAMPLE_RATE
    word = _locate(levels, duration_s, text)
    start_s, end_s = word or (0.0, duration_s)
    level_dbfs = float(levels.max())
    snr_db = level_dbfs - _noise_db(levels)
    clipped_share = float(np.mean(np.abs(samples[int(start_s * SAMPLE_RATE) : int(end_s * SAMPLE_RATE)]) >= 0.99))
    found = {
        Fault.NO_WORD: word is None,
        Fault.QUIET: level_dbfs < QUIET_DBFS,
        Fault.CLIPPED: clipped_share > MAX_CLIPPED_SHARE,
        Fault.CUT_OFF: word is not None and _words_in(text) > 0 and min(start_s, duration_s - end_s) <= _HOP_S,
        Fault.NOISY: word is not None and snr_db < MIN_SNR_DB,
    }
    return Quality(level_dbfs, snr_db, clipped_share, word, tuple(fault for fault, seen in found.items() if seen))


def _levels_db(samples: Samples) -> NDArray[np.float64]:
    """Power in the speech band, one value every 10 ms, centred on that time."""
    window = np.hanning(_WINDOW).astype(np.float32)
    padded = np.pad(samples - samples.mean(), _WINDOW // 2)
    spectrum = np.fft.rfft(sliding_window_view(padded, _WINDOW)[::_HOP] * window)[:, _BAND]
    power = (np.abs(spectrum) ** 2).sum(axis=1, dtype=np.float64) * 2 / (_WINDOW * (window**2).sum())
    levels: NDArray[np.float64] = 10 * np.log10(np.maximum(power, 10 ** (_FLOOR_DB / 10)))
    return levels


def _noise_db(levels: NDArray[np.float64]) -> float:
    """The level of the room. Digital silence is padding if the room is heard beside it, and otherwise is the room."""
    if len(heard := levels[levels > _DIGITAL_SILENCE_DB]):
        room_db = float(np.percentile(heard, 10))
        in_room = np.flatnonzero((levels > _DIGITAL_SILENCE_DB) & (levels < room_db + _ABOVE_NOISE_DB))
        longest_s = max(map(len, _runs(in_room, 1))) * _HOP_S
        if longest_s > _MAX_GAP_S and levels.max() > room_db + _ABOVE_NOISE_DB:
            return room_db
    return float(np.percentile(levels, 10))


def _runs(frames: NDArray[np.intp], max_step: float) -> list[NDArray[np.intp]]:
    return np.split(frames, np.flatnonzero(np.diff(frames) > max_step) + 1)


def _words_in(text: str | None) -> int:
    return 1 if text is None else count_words(text)


def _locate(levels: NDArray[np.float64], duration_s: float, text: str | None) -> tuple[float, float] | None:
    words = _words_in(text)
    if not words:
        return 0.0, duration_s
    noise_db, peak_db = _noise_db(levels), levels.max()
    threshold_db = max(noise_db + _ABOVE_NOISE_DB, peak_db - _BELOW_PEAK_DB, SILENT_DBFS)
    if peak_db <= threshold_db:
        return None
    bursts = _runs(np.flatnonzero(levels > threshold_db), 1)
    sounds = [burst for burst in bursts if levels[burst].max() >= min(noise_db + _FLICKER_DB, peak_db)]
    runs = _runs(np.concatenate(sounds), _MAX_GAP_S / _HOP_S)
    # Summed in decibels, a word outweighs a louder but shorter tap on the screen.
    runs = sorted(
        (run for run in runs if len(run) * _HOP_S >= _MIN_WORD_S), key=lambda run: -(levels[run] - threshold_db).sum()
    )
    if not runs:
        return None
    first, last = int(runs[0][0]), int(runs[0][-1])
    if words > _MAX_PHRASE_WORDS:
        first, last = min(int(run[0]) for run in runs), max(int(run[-1]) for run in runs)
    else:
        others = runs[1:]
        for _ in range(words - 1):
            gaps_s = [max(run[0] - last, first - run[-1]) * _HOP_S for run in others]
            if near := [index for index, gap_s in enumerate(gaps_s) if gap_s <= _MAX_PHRASE_GAP_S]:
                run = others.pop(near[0])
                first, last = min(first, int(run[0])), max(last, int(run[-1]))
    return round(first * _HOP_S, 2), min(round((last + 1) * _HOP_S, 2), duration_s)

"""The measures of waking: misses, false alarms, and how sure we are of each. All intervals are 95%."""

import bisect
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Posteriors: TypeAlias = NDArray[np.float32]

REST_S = 1.0  # after a detection, so that one utterance counts once
_Z = 1.959964
_TAIL = 0.025
_RESAMPLES = 2000
_FEW_FRAMES = 8  # as in a live stream's chunk, for which numpy is slower than a list


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Trial:
    """One clip in one condition, and the highest posterior that it drew."""

    speaker: str
    condition: str
    score: float
    text: str = ""


def wilson(count: int, total: int) -> Estimate:
    centre = (count + _Z**2 / 2) / (total + _Z**2)
    spread = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    return Estimate(count / total, max(0.0, centre - spread) if count else 0.0, min(1.0, centre + spread))


def poisson(count: int, hours: float) -> Estimate:
    """Events an hour, with the exact interval."""

    def mean_at(at_most: int, probability: float) -> float:
        counts = np.arange(at_most + 1)
        log_factorials = np.cumsum(np.log(np.maximum(counts, 1)))
        return _solve(
            lambda mean: np.exp(counts * math.log(mean) - mean - log_factorials).sum() < probability, 2 * at_most + 10
        )

    low = mean_at(count - 1, 1 - _TAIL) if count else 0.0
    return Estimate(count / hours, low / hours, mean_at(count, _TAIL) / hours)


def _solve(is_past: Callable[[float], bool], high: float) -> float:
    low = 0.0
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (low, middle) if is_past(middle) else (middle, high)
    return high


def miss_rate(trials: Sequence[Trial], threshold: float) -> Estimate:
    """The mean over conditions of the share missed. The interval resamples speakers, whose takes go wrong together."""
    speakers = np.unique([trial.speaker for trial in trials], return_inverse=True)[1]
    conditions = np.unique([trial.condition for trial in trials], return_inverse=True)[1]
    tried, missed = np.zeros((2, speakers.max() + 1, conditions.max() + 1))
    np.add.at(tried, (speakers, conditions), 1)
    np.add.at(missed, (speakers, conditions), [trial.score <= threshold for trial in trials])

    def mean(weights: NDArray[np.int64]) -> float:
        totals = weights @ tried
        return float(np.mean((weights @ missed)[totals > 0] / totals[totals > 0]))

    rng, count = np.random.default_rng(0), len(tried)
    resampled = [mean(np.bincount(rng.integers(0, count, count), minlength=count)) for _ in range(_RESAMPLES)]
    value = mean(np.ones(count, np.int64))
    # With one speaker or no misses, resampling gives no width. So the interval is at least that of independent trials,
    # and reaches as far as no miss, or no hit, in the smallest condition would allow.
    independent = wilson(round(value * len(trials)), len(trials))
    low, high = np.quantile(resampled, [_TAIL, 1 - _TAIL])
    unseen = wilson(0, int(tried.sum(axis=0).min())).high
    return Estimate(value, min(float(low), independent.low, 1 - unseen), max(float(high), independent.high, unseen))


def firing_frames(posteriors: Posteriors, threshold: float, frame_s: float, *, first: int = 0) -> list[int]:
    """The frames from `first` on that pass the threshold and do not fall in the rest after another."""
    fired: list[int] = []
    if len(posteriors) <= _FEW_FRAMES and max(posteriors.tolist(), default=0.0) <= threshold:
        return fired
    for frame in (posteriors > np.float64(threshold)).nonzero()[0].tolist():
        if frame >= first:
            fired.append(frame)
            first = frame + rest_frames(frame_s)
    return fired


def rest_frames(frame_s: float) -> int:
    return round(REST_S / frame_s)


class Background:
    """The posteriors of recordings that do not hold the word."""

    def __init__(self, recordings: Iterable[Posteriors], frame_s: float) -> None:
        tracks, gap = list(recordings), np.zeros(rest_frames(frame_s), np.float32)
        self.hours = sum(map(len, tracks)) * frame_s / 3600
        self._frame_s = frame_s
        self._posteriors = np.concatenate([gap, *(part for track in tracks for part in (track, gap))])

    def alarms(self, threshold: float) -> int:
        return len(firing_frames(self._posteriors, threshold, self._frame_s))

    def threshold_for(self, alarms: int) -> float:
        """The lowest threshold that gives at most so many false alarms."""
        # An alarm and its rest hide only so many frames, so the answer is among the highest.
        count = min(len(self._posteriors), (alarms + 1) * rest_frames(self._frame_s))
        levels = np.sort(np.partition(self._posteriors, -count)[-count:]).tolist()
        return float(levels[bisect.bisect_left(levels, True, key=lambda level: self.alarms(level) <= alarms)])

    def threshold_at(self, false_alarms_per_hour: float) -> float:
        return self.threshold_for(math.floor(false_alarms_per_hour * self.hours))

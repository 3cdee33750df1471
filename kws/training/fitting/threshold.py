"""The threshold for a rate of false alarms."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kws.evaluation.metrics import Background

_TAIL_PEAKS = 20
_STANDARD_ERRORS = 1.645  # to spare: a one-sided 95% bound
MAX_THRESHOLD = 0.9999
_WEAK_TAKES = 0.05  # this quantile of the real takes' scores stands for the weakest
_GAP_SHARE = 0.25  # how far the threshold goes from the background towards them


def logit(posteriors: Sequence[float]) -> NDArray[np.float64]:
    clipped = np.clip(posteriors, 1e-7, 1 - 1e-7)
    return np.asarray(np.log(clipped / (1 - clipped)))


def peak_logits(background: Background) -> NDArray[np.float64]:
    """The highest peaks, highest first."""
    return logit([background.threshold_for(alarms) for alarms in range(_TAIL_PEAKS + 1)])


def extrapolate(backgrounds: Sequence[Background], false_alarms_per_hour: float) -> float:
    """The logit that such audio will pass at this rate.

    A few hours hold only one or two alarms at such a rate, so counting them says little. The highest peaks fall off
    about exponentially in the logit, and twenty of them say where the rarer ones will lie.
    """
    *tail, foot = sorted(np.concatenate([peak_logits(each) for each in backgrounds]), reverse=True)[: _TAIL_PEAKS + 1]
    reach = max(0.0, math.log(_TAIL_PEAKS / (false_alarms_per_hour * sum(each.hours for each in backgrounds))))
    error = math.sqrt((reach**2 + 1) / _TAIL_PEAKS)  # from the slope of the tail, and from the count of its peaks
    return float(foot + (np.mean(tail) - foot) * (reach + _STANDARD_ERRORS * error))


def choose(background_logit: float, real_takes: Sequence[float]) -> float:
    """Speech in use varies more than held-out speech. So if real takes score well above it, the threshold is raised."""
    slack = np.quantile(logit(real_takes), _WEAK_TAKES) - background_logit if real_takes else 0.0
    threshold = 1 / (1 + math.exp(-background_logit - _GAP_SHARE * max(0.0, slack)))
    return min(max(threshold, 1 - MAX_THRESHOLD), MAX_THRESHOLD)

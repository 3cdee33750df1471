"""The held-out audio that chooses the checkpoint and the threshold."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from kws.card import Validation
from kws.detector import Detector
from kws.evaluation.metrics import Background, Trial
from kws.evaluation.scoring import Scores
from kws.training.data.audio_cache import Span
from kws.training.data.conditions import in_conditions
from kws.training.data.corpus import CachedWord, Corpus, hours_of
from kws.training.data.snippets import as_snippets
from kws.training.fitting.scanning import sample, scan

_MAX_CLIPS = 80
_MIN_REAL_CLIPS = 5  # with fewer, synthetic voices are judged too
_CHECK_S, _FINAL_S = 600, 10 * 3600  # of speech, between checkpoints and for the threshold
_NOISE_S = 1800
_TAIL_PEAKS = 20
_STANDARD_ERRORS = 1.645  # to spare: a one-sided 95% bound
_MIN_TAIL_HOURS = 0.1
_MAX_THRESHOLD = 0.9999
_WEAK_POSITIVES = 0.05  # the quantile that marks the near edge of the positives
# How far across the gap from background to positives the threshold goes. People score lower than synthetic voices.
_GAP_SHARE_REAL, _GAP_SHARE_SYNTHETIC = 0.5, 0.25


class Validator:
    def __init__(self, corpus: Corpus, rng: Generator) -> None:
        self._cache = corpus.cache
        real = [clip for clip in corpus.positives if not clip.segment.recording.synthetic]
        clips = real if len(real) >= _MIN_REAL_CLIPS else corpus.positives
        self._clips: list[CachedWord] = [clips[index] for index in rng.permutation(len(clips))[:_MAX_CLIPS]]
        self._is_synthetic = any(clip.segment.recording.synthetic for clip in self._clips)
        # A few clips are heard several times over, each time in other noise.
        repeats = min(4, _MAX_CLIPS // max(1, len(self._clips)))
        self._trials = [
            (Trial(clip.segment.speaker, condition, 0.0), corpus.cache.append([samples]))
            for clip in self._clips * repeats
            for condition, samples in in_conditions(clip, corpus, rng)
        ]
        self._speech = sample(corpus.speech, duration_s=_FINAL_S, rng=rng)
        self._snippets = as_snippets(corpus.cache, self._speech, rng)
        self._check_speech = [
            piece for kind in (self._speech, self._snippets) for piece in sample(kind, duration_s=_CHECK_S, rng=rng)
        ]
        self._noise = sample(corpus.noise, duration_s=_NOISE_S, rng=rng)
        self.speech_hours = hours_of(self._speech)

    def cost(self, detector: Detector) -> float | None:
        """A smooth count of misses at a threshold above nearly all background; None without the audio to tell."""
        if not self._trials or self.speech_hours < _MIN_TAIL_HOURS:
            return None
        scores = self._score(detector, self._check_speech)
        margins = _logit([trial.score for trial in scores.positives]) - _peak_logits(scores.background)[:5].mean()
        return float(np.mean(1 / (1 + np.exp(margins - 2))))

    def score(self, detector: Detector) -> Scores:
        return self._score(detector, self._speech + self._noise)

    def hear_snippets(self, detector: Detector) -> Background:
        """The held-out speech again, cut into snippets."""
        return Background(scan(detector, self._cache, self._snippets), detector.frame_s)

    def is_enough_for(self, false_alarms_per_hour: float) -> bool:
        """Whether at least one false alarm is to be expected in the held-out speech."""
        return self.speech_hours * false_alarms_per_hour >= 1

    def threshold(
        self, scores: Scores, snippets: Background, false_alarms_per_hour: float, *, cautious: float
    ) -> float:
        """The threshold for a rate of false alarms; with too little background to tell, no lower than `cautious`.

        A few hours hold only one or two alarms at such a rate, so counting them says little. The highest peaks fall
        off about exponentially in the logit, and twenty of them say where the rarer ones will lie.
        Speech in use is more varied than any that is held out. So its snippets count as much as the speech itself, and
        slack towards the positives is spent on caution.
        """
        if self.speech_hours < _MIN_TAIL_HOURS:
            return cautious
        *tail, foot = sorted([*_peak_logits(scores.background), *_peak_logits(snippets)], reverse=True)[
            : _TAIL_PEAKS + 1
        ]
        reach = math.log(_TAIL_PEAKS / (false_alarms_per_hour * (self.speech_hours + snippets.hours)))
        error = math.sqrt((reach**2 + 1) / _TAIL_PEAKS)  # from the slope of the tail, and from the count of its peaks
        logit = foot + (np.mean(tail) - foot) * (reach + _STANDARD_ERRORS * error)
        if len(self._clips) >= _MIN_REAL_CLIPS:
            weak = np.quantile(_logit([trial.score for trial in scores.positives]), _WEAK_POSITIVES)
            logit += max(0.0, weak - logit) * (_GAP_SHARE_SYNTHETIC if self._is_synthetic else _GAP_SHARE_REAL)
        floor = 0.0 if self.is_enough_for(false_alarms_per_hour) else cautious
        counted = scores.background.threshold_at(false_alarms_per_hour)
        return min(max(1 / (1 + math.exp(-logit)), counted, floor, 1 - _MAX_THRESHOLD), _MAX_THRESHOLD)

    def summarise(self, scores: Scores, threshold: float) -> Validation | None:
        point = scores.at(threshold)
        if point.miss_rate is None:
            return None
        return Validation(
            positives=len(self._clips),
            speakers=len({clip.segment.speaker for clip in self._clips}),
            synthetic=self._is_synthetic,
            miss_rate=point.miss_rate,
            background_hours=round(scores.background.hours, 3),
            false_alarms_per_hour=point.false_alarms_per_hour,
        )

    def _score(self, detector: Detector, background: Sequence[Span]) -> Scores:
        heard = scan(detector, self._cache, [span for _, span in self._trials])
        positives = [replace(t, score=float(track.max())) for (t, _), track in zip(self._trials, heard, strict=True)]
        return Scores(positives, [], Background(scan(detector, self._cache, background), detector.frame_s))


def _peak_logits(background: Background) -> np.typing.NDArray[np.float64]:
    """The highest peaks, highest first."""
    return _logit([background.threshold_for(alarms) for alarms in range(_TAIL_PEAKS + 1)])


def _logit(posteriors: Sequence[float]) -> np.typing.NDArray[np.float64]:
    clipped = np.clip(posteriors, 1e-7, 1 - 1e-7)
    return np.asarray(np.log(clipped / (1 - clipped)))

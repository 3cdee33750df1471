"""The held-out audio that chooses the checkpoint and the threshold."""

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
from kws.training.fitting import threshold
from kws.training.fitting.scanning import sample, scan

_MAX_CLIPS = 80
_MIN_REAL_CLIPS = 5  # with fewer, synthetic voices are judged too
_CHECK_S, _FINAL_S = 600, 10 * 3600  # of speech, between checkpoints and for the threshold
_NOISE_S = 1800
_MIN_HOURS = 0.1  # less has too few peaks to go by
# On average over several words, real speech asks for a threshold this much higher, as a logit, than synthetic speech.
_SYNTHETIC_OFFSET = 0.5


class Validator:
    def __init__(self, corpus: Corpus, rng: Generator) -> None:
        self._cache = corpus.cache
        real = [clip for clip in corpus.positives if not clip.segment.recording.synthetic]
        self._has_real_takes = len(real) >= _MIN_REAL_CLIPS
        clips = real if self._has_real_takes else corpus.positives
        self._clips: list[CachedWord] = [clips[index] for index in rng.permutation(len(clips))[:_MAX_CLIPS]]
        # A few real clips are heard several times over, each time in other noise.
        repeats = min(4, _MAX_CLIPS // len(self._clips)) if self._has_real_takes else 1
        self._trials = [
            (Trial(clip.segment.speaker, condition, 0.0), corpus.cache.append([samples]))
            for clip in self._clips * repeats
            for condition, samples in in_conditions(clip, corpus, rng)
        ]
        self._real, self._synthetic = (
            sample(spans, duration_s=_FINAL_S, rng=rng)
            for spans in (corpus.real_speech, [span for span in corpus.speech if span in corpus.synthetic_speech])
        )
        self._real_snippets = as_snippets(corpus.cache, self._real, rng)
        self._synthetic_snippets = as_snippets(corpus.cache, self._synthetic, rng)
        self._noise = sample(corpus.noise, duration_s=_NOISE_S, rng=rng)
        self.speech_hours = hours_of(self._real)
        kinds = (self._real, self._real_snippets) if self.speech_hours >= _MIN_HOURS else ()
        self._check_speech = [piece for kind in kinds for piece in sample(kind, duration_s=_CHECK_S, rng=rng)]

    def cost(self, detector: Detector) -> float | None:
        """A smooth count of misses at a threshold above nearly all background; None without real audio to tell."""
        if not (self._has_real_takes and self._check_speech):
            return None
        peaks = threshold.peak_logits(self._hear(detector, self._check_speech))
        margins = threshold.logit([trial.score for trial in self._positives(detector)]) - peaks[:5].mean()
        return float(np.mean(1 / (1 + np.exp(margins - 2))))

    def is_enough_for(self, false_alarms_per_hour: float) -> bool:
        """Whether at least one false alarm is to be expected in the real held-out speech."""
        return self.speech_hours * false_alarms_per_hour >= 1

    def calibrate(
        self, detector: Detector, false_alarms_per_hour: float, *, inherited: float | None = None
    ) -> tuple[float, Validation | None]:
        """The threshold, and the figures there. Snippets cut from the speech count as much as the speech itself.

        A very short run makes only minutes of speech, which give far too high a threshold. It keeps its starter's.
        """
        scores = Scores(self._positives(detector), [], self._hear(detector, self._real + self._noise))
        is_measurable = (
            self.is_enough_for(false_alarms_per_hour) or hours_of(self._real + self._synthetic) >= _MIN_HOURS
        )
        if inherited and not is_measurable:
            return inherited, self._summarise(scores, inherited)
        estimates = []
        needs_synthetic = bool(self._synthetic) and not self.is_enough_for(false_alarms_per_hour)
        if self._real and (self.speech_hours >= _MIN_HOURS or not needs_synthetic):
            heard = [scores.background, self._hear(detector, self._real_snippets)]
            estimates.append(threshold.extrapolate(heard, false_alarms_per_hour))
        if needs_synthetic:
            heard = [self._hear(detector, spans) for spans in (self._synthetic, self._synthetic_snippets)]
            estimates.append(threshold.extrapolate(heard, false_alarms_per_hour) + _SYNTHETIC_OFFSET)
        takes = [trial.score for trial in scores.positives if self._has_real_takes]
        chosen = threshold.choose(max(estimates, default=0.0), takes)
        if scores.background.hours:
            chosen = max(chosen, min(scores.background.threshold_at(false_alarms_per_hour), threshold.MAX_THRESHOLD))
        return chosen, self._summarise(scores, chosen)

    def _summarise(self, scores: Scores, at: float) -> Validation | None:
        point = scores.at(at)
        if point.miss_rate is None:
            return None
        return Validation(
            positives=len(self._clips),
            speakers=len({clip.segment.speaker for clip in self._clips}),
            synthetic=any(clip.segment.recording.synthetic for clip in self._clips),
            miss_rate=point.miss_rate,
            background_hours=round(scores.background.hours, 3),
            false_alarms_per_hour=point.false_alarms_per_hour if self.speech_hours >= _MIN_HOURS else None,
        )

    def _positives(self, detector: Detector) -> list[Trial]:
        heard = scan(detector, self._cache, [span for _, span in self._trials])
        return [replace(trial, score=float(track.max())) for (trial, _), track in zip(self._trials, heard, strict=True)]

    def _hear(self, detector: Detector, spans: Sequence[Span]) -> Background:
        return Background(scan(detector, self._cache, spans), detector.frame_s)

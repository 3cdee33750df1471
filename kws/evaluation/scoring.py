"""Scores a detector on labelled audio, as it would run for a user: in a stream, through the ONNX file."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Protocol

import numpy as np

from kws.audio import SAMPLE_RATE, Samples, read_blocks
from kws.errors import InputError
from kws.evaluation.metrics import Background, Estimate, Posteriors, Trial, miss_rate, poisson, wilson
from kws.manifest import Manifest, Segment, Source

GRACE_S = 1.0  # a detection counts until this long after the word's end
TAIL = np.zeros(round(GRACE_S * SAMPLE_RATE), np.float32)  # to follow a recording, which may end with the word
DEFAULT_RATES = (1.0, 0.25)  # false alarms an hour


class Scanner(Protocol):
    """A `Detector`, or another project's detector in a benchmark."""

    frame_s: float
    threshold: float

    def scan(self, blocks: Iterable[Samples]) -> Posteriors: ...


@dataclass(frozen=True, slots=True)
class Count:
    count: int
    total: int

    @property
    def share(self) -> Estimate:
        return wilson(self.count, self.total)


@dataclass(frozen=True, slots=True)
class OperatingPoint:
    """How the detector does at one threshold. A figure is None where there was no audio to measure it on."""

    target_false_alarms_per_hour: float | None  # None for the model's own threshold
    threshold: float
    miss_rate: Estimate | None  # the mean over conditions
    missed: dict[str, Count]  # by condition
    false_alarms: int
    false_alarms_per_hour: Estimate | None
    fired: dict[str, Count]  # clips of other words, by source
    confusables_fired: dict[str, Count]  # by text


@dataclass(frozen=True, slots=True)
class Scores:
    """All that the measures need from one pass over the audio. A recording's `origin` is its condition."""

    positives: Sequence[Trial]
    negatives: Sequence[Trial]  # here the condition is the source
    background: Background

    def at_rate(self, false_alarms_per_hour: float) -> OperatingPoint:
        if not self.background.hours:
            raise InputError("Misses at a rate of false alarms need background audio.")
        return self.at(self.background.threshold_at(false_alarms_per_hour), false_alarms_per_hour)

    def at(self, threshold: float, target: float | None = None) -> OperatingPoint:
        alarms, hours = self.background.alarms(threshold), self.background.hours
        confusables = [trial for trial in self.negatives if trial.condition == Source.CONFUSABLE]
        return OperatingPoint(
            target_false_alarms_per_hour=target,
            threshold=threshold,
            miss_rate=miss_rate(self.positives, threshold) if self.positives else None,
            missed=_tally((trial.condition, trial.score <= threshold) for trial in self.positives),
            false_alarms=alarms,
            false_alarms_per_hour=poisson(alarms, hours) if hours else None,
            fired=_tally((trial.condition, trial.score > threshold) for trial in self.negatives),
            confusables_fired=_tally((trial.text, trial.score > threshold) for trial in confusables),
        )


def _tally(outcomes: Iterable[tuple[str, bool]]) -> dict[str, Count]:
    groups = defaultdict(list)
    for name, outcome in outcomes:
        groups[name].append(outcome)
    return {name: Count(sum(group), len(group)) for name, group in groups.items()}


def score(scanner: Scanner, manifest: Manifest, report: Callable[[float], None] = lambda fraction: None) -> Scores:
    """Stream each recording of a labelled manifest through the detector, from a clean state."""
    by_path: defaultdict[Path, list[Segment]] = defaultdict(list)
    for segment in manifest:
        by_path[segment.recording.path].append(segment)
    positives, negatives, background = [], [], []
    for index, (path, segments) in enumerate(by_path.items()):
        has_words = not all(segment.source.is_background for segment in segments)
        posteriors = scanner.scan(chain(read_blocks(path), [TAIL] * has_words))
        word_starts_s = [segment.start_s for segment in segments if segment.source is Source.POSITIVE]
        for segment in segments:
            start_s, end_s = segment.start_s, segment.end_s or len(posteriors) * scanner.frame_s
            if segment.source.is_background:
                background.append(_between(posteriors, start_s, end_s, scanner.frame_s))
            elif segment.source is Source.POSITIVE:
                peak = _between(posteriors, start_s, end_s + GRACE_S, scanner.frame_s).max(initial=0)
                positives.append(Trial(segment.speaker, segment.recording.origin, float(peak), segment.text))
            else:
                # A wake word just before or after it in the same recording is not this word's doing.
                start_s = max(
                    [start_s, *(s.end_s + GRACE_S for s in segments if _wakes_before(s, segment) and s.end_s)]
                )
                end_s = min([end_s + GRACE_S, *(time_s for time_s in word_starts_s if time_s > segment.start_s)])
                peak = _between(posteriors, start_s, end_s, scanner.frame_s).max(initial=0)
                negatives.append(Trial(segment.speaker, segment.source, float(peak), segment.text))
        report((index + 1) / len(by_path))
    return Scores(positives, negatives, Background(background, scanner.frame_s))


def _wakes_before(segment: Segment, other: Segment) -> bool:
    return segment.source is Source.POSITIVE and segment.start_s <= other.start_s


def _between(posteriors: Posteriors, start_s: float, end_s: float, frame_s: float) -> Posteriors:
    return posteriors[round(start_s / frame_s) : round(end_s / frame_s)]

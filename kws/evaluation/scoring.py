"""Scores a detector on labelled audio, as it would run for a user: in a stream, through the ONNX file."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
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
    confusables_fired: dict[str, Count]  # by text, the largest share first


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
        by_text = _tally((trial.text, trial.score > threshold) for trial in confusables)
        return OperatingPoint(
            target_false_alarms_per_hour=target,
            threshold=threshold,
            miss_rate=miss_rate(self.positives, threshold) if self.positives else None,
            missed=_tally((trial.condition, trial.score <= threshold) for trial in self.positives),
            false_alarms=alarms,
            false_alarms_per_hour=poisson(alarms, hours) if hours else None,
            fired=_tally((trial.condition, trial.score > threshold) for trial in self.negatives),
            confusables_fired=dict(sorted(by_text.items(), key=lambda item: (-item[1].share.value, -item[1].count))),
        )


def _tally(outcomes: Iterable[tuple[str, bool]]) -> dict[str, Count]:
    groups = defaultdict(list)
    for name, outcome in outcomes:
        groups[name].append(outcome)
    return {name: Count(sum(group), len(group)) for name, group in groups.items()}


@dataclass(frozen=True, slots=True)
class Stretch:
    """The posteriors that count for one segment."""

    segment: Segment
    first_frame: int  # in the recording
    posteriors: Posteriors

    @property
    def peak(self) -> float:
        return float(self.posteriors.max(initial=0))


def score(scanner: Scanner, manifest: Manifest, report: Callable[[float], None] = lambda fraction: None) -> Scores:
    """Stream each recording of a labelled manifest through the detector, from a clean state."""
    heard = scan_recordings(scanner, manifest, report)
    found = (each for segments, posteriors in heard for each in stretches(segments, posteriors, scanner.frame_s))
    return scores_of(found, scanner.frame_s)


def scan_recordings(
    scanner: Scanner, manifest: Manifest, report: Callable[[float], None]
) -> Iterator[tuple[list[Segment], Posteriors]]:
    """Each recording's segments and posteriors. One that is not all background is followed by `TAIL`."""
    by_path: defaultdict[Path, list[Segment]] = defaultdict(list)
    for segment in manifest:
        by_path[segment.recording.path].append(segment)
    for index, (path, segments) in enumerate(by_path.items()):
        tail = [] if all(segment.source.is_background for segment in segments) else [TAIL]
        yield segments, scanner.scan(chain(read_blocks(path), tail))
        report((index + 1) / len(by_path))


def stretches(segments: Sequence[Segment], posteriors: Posteriors, frame_s: float) -> Iterator[Stretch]:
    """For the segments of one recording."""
    words = [segment for segment in segments if segment.source is Source.POSITIVE]
    for segment in segments:
        start_s, end_s = segment.start_s, segment.end_s or len(posteriors) * frame_s
        if not segment.source.is_background:
            end_s += GRACE_S
        if segment.source in (Source.CONFUSABLE, Source.BASE_NEG):
            # A wake word just before or after it in the same recording is not this word's doing.
            start_s = max([start_s, *(s.end_s + GRACE_S for s in words if s.end_s and s.start_s <= segment.start_s)])
            end_s = min([end_s, *(s.start_s for s in words if s.start_s > segment.start_s)])
        first = round(start_s / frame_s)
        yield Stretch(segment, first, posteriors[first : round(end_s / frame_s)])


def scores_of(found: Iterable[Stretch], frame_s: float) -> Scores:
    positives, negatives, background = [], [], []
    for stretch in found:
        segment = stretch.segment
        if segment.source.is_background:
            background.append(stretch.posteriors)
        elif segment.source is Source.POSITIVE:
            positives.append(Trial(segment.speaker, segment.recording.origin, stretch.peak, segment.text))
        else:
            negatives.append(Trial(segment.speaker, segment.source, stretch.peak, segment.text))
    return Scores(positives, negatives, Background(background, frame_s))

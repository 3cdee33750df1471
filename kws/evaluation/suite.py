"""All four tasks from one pass over the audio: waking, detection, spotting and localisation."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kws.audio import Samples
from kws.evaluation import localisation
from kws.evaluation.localisation import Sighting, Utterance, sight
from kws.evaluation.metrics import Posteriors, firing_frames
from kws.evaluation.ranking import Confusion, Ranking
from kws.evaluation.scoring import GRACE_S, Scanner, Scores, score
from kws.manifest import Manifest, Segment, Source

_SWEEP = [1 / (1 + math.exp(-half_logit / 2)) for half_logit in range(-10, 19)]  # 0.007 to 0.9999


class Witness:
    """A scanner that also notes, for each recording in turn, its best guess and when it fired."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner, self.frame_s, self.threshold = scanner, scanner.frame_s, scanner.threshold
        self.sightings: list[Sighting] = []
        self.detections_s: list[list[float]] = []

    def scan(self, blocks: Iterable[Samples]) -> Posteriors:
        posteriors = self._scanner.scan(blocks)
        self.sightings.append(sight(posteriors, self.frame_s))
        self.detections_s.append(
            [(n + 1) * self.frame_s for n in firing_frames(posteriors, self.threshold, self.frame_s)]
        )
        return posteriors


@dataclass(frozen=True, slots=True)
class SweepPoint:
    """A figure is None where there was no audio to measure it on."""

    threshold: float
    missed: float | None
    fired: float | None  # of the other words
    per_hour: float | None


def sweep(scores: Scores, own_threshold: float) -> list[SweepPoint]:
    positives, negatives = (np.array([trial.score for trial in some]) for some in (scores.positives, scores.negatives))
    hours = scores.background.hours
    return [
        SweepPoint(
            threshold,
            float(np.mean(positives <= threshold)) if len(positives) else None,
            float(np.mean(negatives > threshold)) if len(negatives) else None,
            scores.background.alarms(threshold) / hours if hours else None,
        )
        for threshold in sorted({*_SWEEP, own_threshold})
    ]


@dataclass(frozen=True, slots=True)
class Results:
    scores: Scores
    threshold: float
    delays_s: list[float]  # from the end of each word that was heard to its detection
    detection: Confusion
    ranking: Ranking | None  # None without both the word and other words
    localisation: Confusion
    placed: tuple[int, int]


def run_tasks(scanner: Scanner, manifest: Manifest, report: Callable[[float], None]) -> Results:
    """Detection and spotting count segments, and localisation recordings. Background counts only in waking."""
    witness = Witness(scanner)
    scores = score(witness, manifest, report)
    recordings: defaultdict[Path, list[Segment]] = defaultdict(list)
    for segment in manifest:
        recordings[segment.recording.path].append(segment)
    utterances, delays_s = [], []
    for segments, sighting, fired_s in zip(recordings.values(), witness.sightings, witness.detections_s, strict=True):
        words_s = [(s.start_s, s.end_s or math.inf) for s in segments if s.source is Source.POSITIVE]
        if not all(segment.source.is_background for segment in segments):
            utterances.append(Utterance(sighting, words_s))
        for start_s, end_s in words_s:
            delays_s += [time_s - end_s for time_s in fired_s if start_s <= time_s <= end_s + GRACE_S < math.inf][:1]
    present = [True] * len(scores.positives) + [False] * len(scores.negatives)
    peaks = np.array([trial.score for trial in (*scores.positives, *scores.negatives)])
    return Results(
        scores,
        scanner.threshold,
        delays_s,
        Confusion.of(present, peaks > scanner.threshold),
        Ranking(present, peaks) if scores.positives and scores.negatives else None,
        localisation.actual(utterances, scanner.threshold),
        localisation.oracle(utterances),
    )

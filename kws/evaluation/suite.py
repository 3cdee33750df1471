"""All four tasks from one pass over the audio: waking, detection, spotting and localisation."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from kws.audio import Samples
from kws.evaluation import localisation
from kws.evaluation.localisation import Sighting, Utterance, sight, word_spans_s
from kws.evaluation.metrics import Posteriors, firing_frames
from kws.evaluation.outcomes import Outcome, outcomes_of
from kws.evaluation.ranking import Confusion, Ranking
from kws.evaluation.scoring import GRACE_S, Scanner, Scores, Stretch, scan_recordings, scores_of, stretches
from kws.manifest import Manifest, Segment, Source

_SWEEP = [1 / (1 + math.exp(-half_logit / 2)) for half_logit in range(-10, 19)]  # 0.007 to 0.9999


class Witness:
    """A scanner that also notes each recording's highest score and its time."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner, self.frame_s, self.threshold = scanner, scanner.frame_s, scanner.threshold
        self.sightings: list[Sighting] = []

    def scan(self, blocks: Iterable[Samples]) -> Posteriors:
        posteriors = self._scanner.scan(blocks)
        self.sightings.append(sight(posteriors, self.frame_s))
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
    unplaced: int  # utterances with the word that localisation leaves out, since their labels do not say where it is
    outcomes: list[Outcome]


def run_tasks(scanner: Scanner, manifest: Manifest, report: Callable[[float], None], *, word: str) -> Results:
    """Detection and spotting count segments. Background counts only in waking."""
    frame_s, threshold = scanner.frame_s, scanner.threshold
    heard: list[Stretch] = []
    utterances: list[Utterance | None] = []
    delays_s = []
    for segments, posteriors in scan_recordings(scanner, manifest, report):
        recording_s = len(posteriors) * frame_s - GRACE_S
        spans_s = {s: word_spans_s(s, word, recording_s=recording_s) for s in segments if s.source is Source.POSITIVE}
        heard += stretches([_narrowed(s, spans_s.get(s, [])) for s in segments], posteriors, frame_s)
        for clips, first_frame, own in _utterances(segments, posteriors, frame_s):
            words_s = [spans_s[clip] for clip in clips if clip in spans_s]
            sighting = sight(own, frame_s, first_frame=first_frame)
            utterances.append(Utterance(sighting, list(chain(*words_s))) if all(words_s) else None)
        fired_s = [(frame + 1) * frame_s for frame in firing_frames(posteriors, threshold, frame_s)]
        for start_s, end_s in chain(*spans_s.values()):
            delays_s += [time_s - end_s for time_s in fired_s if start_s <= time_s <= end_s + GRACE_S][:1]
    scores, located = scores_of(heard, frame_s), [each for each in utterances if each]
    present = [True] * len(scores.positives) + [False] * len(scores.negatives)
    peaks = np.array([trial.score for trial in (*scores.positives, *scores.negatives)])
    return Results(
        scores=scores,
        threshold=threshold,
        delays_s=delays_s,
        detection=Confusion.of(present, peaks > threshold),
        ranking=Ranking(present, peaks) if scores.positives and scores.negatives else None,
        localisation=localisation.actual(located, threshold),
        placed=localisation.oracle(located),
        unplaced=len(utterances) - len(located),
        outcomes=[each for stretch in heard for each in outcomes_of(stretch, threshold=threshold, frame_s=frame_s)],
    )


def _narrowed(segment: Segment, spans_s: Sequence[tuple[float, float]]) -> Segment:
    """A sentence is a hit only if the detector fires for the word in it."""
    return replace(segment, start_s=spans_s[0][0], end_s=spans_s[-1][1]) if spans_s else segment


def _utterances(
    segments: Sequence[Segment], posteriors: Posteriors, frame_s: float
) -> list[tuple[list[Segment], int, Posteriors]]:
    """What localisation searches, as clips, first frame and posteriors: each timed sentence, or else the recording."""
    clips = [segment for segment in segments if not segment.source.is_background]
    if any(clip.words for clip in clips):
        return [([each.segment], each.first_frame, each.posteriors) for each in stretches(clips, posteriors, frame_s)]
    return [(clips, 0, posteriors)] if clips else []

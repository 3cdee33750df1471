"""Whether a candidate has shown itself better than the model that it would replace.

Both are heard on the same audio, each at its own threshold.
"""

import math
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum

from kws.evaluation.scoring import Scores
from kws.manifest import Source

MIN_SPEAKERS, MIN_POSITIVES, MIN_BACKGROUND_HOURS = 5, 50, 1.0
# Lenient, because calling a rise too soon only leaves the decision to a person.
_CLEAR_RISE_P = 0.1
_MAX_FIRST_MISS_RATE = 0.5  # anything beats having no model, but not everything is worth showing


class Objection(StrEnum):
    FEW_SPEAKERS = "few_speakers"
    FEW_POSITIVES = "few_positives"
    LITTLE_BACKGROUND = "little_background"
    MISSES_MOST = "misses_most"
    NO_FEWER_MISSES = "no_fewer_misses"
    MORE_FALSE_ALARMS = "more_false_alarms"
    MORE_CONFUSABLES = "more_confusables"


LACKS = (Objection.FEW_SPEAKERS, Objection.FEW_POSITIVES, Objection.LITTLE_BACKGROUND)  # of audio to judge by


@dataclass(frozen=True, slots=True)
class Hearing:
    """One model on held-out audio. Each positive clip gives several trials, one for each condition."""

    scores: Scores
    threshold: float
    positive_ids: tuple[str, ...] = ()  # the segment behind each of `scores.positives`
    negative_ids: tuple[str, ...] = ()
    loudest_background: tuple[tuple[str, float, float], ...] = ()  # for each segment: id, time_s and posterior
    synthetic: bool = False  # whether the positives are, for want of real ones

    def misses_by_speaker(self) -> Counter[str]:
        return Counter(trial.speaker for trial in self.scores.positives if trial.score <= self.threshold)

    def confusables_fired(self) -> set[int]:
        trials = enumerate(self.scores.negatives)
        return {n for n, trial in trials if trial.condition == Source.CONFUSABLE and trial.score > self.threshold}

    def false_alarms(self) -> int:
        return self.scores.background.alarms(self.threshold)


@dataclass(frozen=True, slots=True)
class Candidate:
    model: bytes  # ONNX files
    int8: bytes
    validation: Hearing
    rival_validation: Hearing | None
    test: Hearing


def objections(candidate: Hearing, incumbent: Hearing | None) -> list[Objection]:
    """Why the candidate should not go live by itself. No incumbent is like one that never fires."""
    real = not candidate.synthetic
    lacks = {
        Objection.FEW_SPEAKERS: real * len({trial.speaker for trial in candidate.scores.positives}) < MIN_SPEAKERS,
        Objection.FEW_POSITIVES: real * len(set(candidate.positive_ids)) < MIN_POSITIVES,
        Objection.LITTLE_BACKGROUND: candidate.scores.background.hours < MIN_BACKGROUND_HOURS,
    }
    if any(lacks.values()):
        return [objection for objection, holds in lacks.items() if holds]
    if incumbent is None and candidate.misses_by_speaker().total() > _MAX_FIRST_MISS_RATE * len(
        candidate.scores.positives
    ):
        return [Objection.MISSES_MOST]
    incumbent = incumbent or Hearing(candidate.scores, threshold=1.0)
    ours, theirs = candidate.misses_by_speaker(), incumbent.misses_by_speaker()
    # One speaker's many takes must not outvote the others, so it must also help more people than it harms.
    fewer = ours.total() < theirs.total() and len(theirs - ours) > len(ours - theirs)
    return [Objection.NO_FEWER_MISSES] * (not fewer) + _rises(candidate, incumbent)


def is_worse(candidate: Hearing, other: Hearing) -> bool:
    """Whether there is evidence against the candidate. With no audio to tell by, there is none."""
    return candidate.misses_by_speaker().total() > other.misses_by_speaker().total() or bool(_rises(candidate, other))


def _rises(candidate: Hearing, incumbent: Hearing) -> list[Objection]:
    ours, theirs = candidate.confusables_fired(), incumbent.confusables_fired()
    counts = {
        Objection.MORE_FALSE_ALARMS: (candidate.false_alarms(), incumbent.false_alarms()),
        Objection.MORE_CONFUSABLES: (len(ours - theirs), len(theirs - ours)),
    }
    return [objection for objection, pair in counts.items() if _clearly_more(*pair)]


def _clearly_more(ours: int, theirs: int) -> bool:
    """A one-sided sign test: would a fair coin give us this many of all the errors?"""
    total = ours + theirs
    return bool(sum(math.comb(total, count) for count in range(ours, total + 1)) / 2**total < _CLEAR_RISE_P)

"""Whether a candidate has shown itself better than the model that it would replace.

Both are heard on the same audio, each at its own threshold. `benchmarks/gate.py` simulates how often this errs.
"""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from kws.evaluation.metrics import poisson
from kws.evaluation.scoring import Scores
from kws.manifest import Source

# Five sessions of seven takes, of which review may reject one each.
MIN_SPEAKERS, MIN_POSITIVES = 5, 30
MIN_SPEECH_S = 3600.0
MIN_FIRST_SPEAKERS = 3  # to replace a model that has heard no real person
# Lenient, because calling a rise too soon only leaves the decision to a person.
_CLEAR_RISE_P = 0.1
_MAX_FIRST_MISS_RATE = 0.5  # for a word's first model, once there is audio enough to measure it
_TOLERABLE_ALARMS_PER_HOUR = 2.0  # in a model that replaces one which has heard no real person


class Objection(StrEnum):
    FEW_SPEAKERS = "few_speakers"
    FEW_POSITIVES = "few_positives"
    LITTLE_BACKGROUND = "little_background"
    FEW_FIRST_SPEAKERS = "few_first_speakers"
    MISSES_MOST = "misses_most"
    NO_FEWER_MISSES = "no_fewer_misses"
    NO_FEWER_ERRORS = "no_fewer_errors"
    MORE_FALSE_ALARMS = "more_false_alarms"
    MORE_CONFUSABLES = "more_confusables"


# These say that there is too little audio to judge by, and nothing about the model.
LACKS = (Objection.FEW_SPEAKERS, Objection.FEW_POSITIVES, Objection.LITTLE_BACKGROUND, Objection.FEW_FIRST_SPEAKERS)


@dataclass(frozen=True, slots=True)
class Hearing:
    """One model on held-out audio. Each positive clip gives several trials, one for each condition."""

    scores: Scores
    threshold: float
    positive_ids: tuple[str, ...] = ()  # the segment behind each of `scores.positives`
    negative_ids: tuple[str, ...] = ()
    loudest_background: tuple[tuple[str, float, float], ...] = ()  # for each segment: id, time_s and posterior
    synthetic: bool = False  # whether the positives are, for want of real ones
    speech_s: float = 0.0  # of the background, what is real speech: see `speech_time`

    def real_speakers(self) -> int:
        return 0 if self.synthetic else len({trial.speaker for trial in self.scores.positives})

    def real_takes(self) -> int:
        return 0 if self.synthetic else len(set(self.positive_ids))

    def misses_by_speaker(self) -> Counter[str]:
        return Counter(trial.speaker for trial in self.scores.positives if trial.score <= self.threshold)

    def confusables_fired(self) -> set[int]:
        trials = enumerate(self.scores.negatives)
        return {n for n, trial in trials if trial.condition == Source.CONFUSABLE and trial.score > self.threshold}

    def false_alarms(self) -> int:
        return self.scores.background.alarms(self.threshold)


@dataclass(frozen=True, slots=True)
class Errors:
    """What went wrong on real people, added up over hearings of different speakers."""

    speakers: int
    trials: int
    missed: int
    other_words: int
    fired: int

    @classmethod
    def of(cls, hearings: Iterable[Hearing]) -> "Errors":
        real = [hearing for hearing in hearings if hearing.real_speakers()]
        return cls(
            speakers=sum(each.real_speakers() for each in real),
            trials=sum(len(each.scores.positives) for each in real),
            missed=sum(each.misses_by_speaker().total() for each in real),
            other_words=sum(len(each.scores.negatives) for each in real),
            fired=sum(trial.score > each.threshold for each in real for trial in each.scores.negatives),
        )

    @property
    def cost(self) -> float:
        """The share missed plus the share of other words that fired: 1 if it never fires, and 1 if it always does."""
        return self.missed / self.trials + self.fired / max(self.other_words, 1)


@dataclass(frozen=True, slots=True)
class Candidate:
    model: bytes  # ONNX files
    int8: bytes
    validation: Hearing
    rival_validation: Hearing | None
    test: Hearing
    turns: tuple[tuple[Hearing, Hearing], ...] = ()  # train speakers, heard by a model without them and by the rival
    notes: tuple[str, ...] = ()  # what training used and left out

    def errors(self) -> tuple[Errors, Errors]:
        """Its own and the rival's, on every real speaker who was held out."""
        pairs = [(self.validation, self.rival_validation), *self.turns] if self.rival_validation else []
        return Errors.of(ours for ours, _ in pairs), Errors.of(theirs for _, theirs in pairs)


def objections(candidate: Hearing, incumbent: Hearing | None) -> list[Objection]:
    """Why the candidate should not go live by itself. No incumbent is like one that never fires."""
    lacks = {
        Objection.FEW_SPEAKERS: candidate.real_speakers() < MIN_SPEAKERS,
        Objection.FEW_POSITIVES: candidate.real_takes() < MIN_POSITIVES,
        Objection.LITTLE_BACKGROUND: candidate.speech_s < MIN_SPEECH_S,
    }
    if any(lacks.values()):
        return [objection for objection, holds in lacks.items() if holds]
    ours = candidate.misses_by_speaker()
    if incumbent is None:
        if ours.total() > _MAX_FIRST_MISS_RATE * len(candidate.scores.positives):
            return [Objection.MISSES_MOST]
        incumbent = Hearing(candidate.scores, threshold=1.0)
    theirs, rises = incumbent.misses_by_speaker(), _rises(candidate, incumbent)
    # One speaker's many takes must not outvote the others, so it must also help more people than it harms.
    if ours.total() < theirs.total() and len(theirs - ours) > len(ours - theirs):
        return rises
    return [Objection.NO_FEWER_MISSES, *rises]


def first_voices_objections(candidate: Candidate) -> list[Objection]:
    """Why the candidate should not replace a rival that has heard no real person.

    Such a rival may never fire for people, rightly or wrongly. So a rise in false wakes, which the gate
    refuses, is here weighed against the fall in misses.
    """
    ours, theirs = candidate.errors()
    if ours.speakers < MIN_FIRST_SPEAKERS:
        return [Objection.FEW_FIRST_SPEAKERS]
    found = []
    if ours.cost >= theirs.cost:
        found.append(Objection.NO_FEWER_ERRORS)
    if _wakes_too_often(candidate):
        found.append(Objection.MORE_FALSE_ALARMS)
    return found


def is_worse(candidate: Candidate) -> bool:
    """Whether there is evidence that it is worse than such a rival. With no audio to tell by, there is none."""
    ours, theirs = candidate.errors()
    return (ours.speakers > 0 and ours.cost > theirs.cost) or _wakes_too_often(candidate)


def _wakes_too_often(candidate: Candidate) -> bool:
    ours, theirs = candidate.validation, candidate.rival_validation
    if not theirs or not _clearly_more(ours.false_alarms(), theirs.false_alarms()):
        return False
    return poisson(ours.false_alarms(), ours.scores.background.hours).low > _TOLERABLE_ALARMS_PER_HOUR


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

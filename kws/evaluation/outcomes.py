"""What the detector made of each clip, and each of its false alarms."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from kws.evaluation.metrics import firing_frames, rest_frames
from kws.evaluation.scoring import Stretch
from kws.manifest import Segment, Source


class Verdict(StrEnum):
    HIT = "hit"
    MISS = "miss"
    FIRED = "fired"  # on a clip of other words
    IGNORED = "ignored"
    FALSE_ALARM = "false_alarm"  # in background


@dataclass(frozen=True, slots=True)
class Outcome:
    segment: Segment
    verdict: Verdict
    time_s: float  # of the highest posterior, from the start of the recording
    score: float


def outcomes_of(stretch: Stretch, *, threshold: float, frame_s: float) -> Iterator[Outcome]:
    """One for a clip, and for background one for each false alarm."""
    source, posteriors = stretch.segment.source, stretch.posteriors

    def peak(verdict: Verdict, start: int, end: int) -> Outcome:
        frame = start + (int(posteriors[start:end].argmax()) if len(posteriors) else 0)
        time_s = round((stretch.first_frame + frame + 1) * frame_s, 3)
        return Outcome(stretch.segment, verdict, time_s, float(posteriors[start:end].max(initial=0)))

    if source.is_background:
        for frame in firing_frames(posteriors, threshold, frame_s):
            yield peak(Verdict.FALSE_ALARM, frame, frame + rest_frames(frame_s))
    elif source is Source.POSITIVE:
        yield peak(Verdict.HIT if stretch.peak > threshold else Verdict.MISS, 0, len(posteriors))
    else:
        yield peak(Verdict.FIRED if stretch.peak > threshold else Verdict.IGNORED, 0, len(posteriors))


def worst(outcomes: Iterable[Outcome], *verdicts: Verdict) -> list[Outcome]:
    """Those with these verdicts: takes of the word from the lowest score up, and the rest from the highest down."""
    chosen = (each for each in outcomes if each.verdict in verdicts)
    return sorted(chosen, key=lambda each: each.score if each.segment.source is Source.POSITIVE else -each.score)

"""When in a recording the word was said."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kws.evaluation.metrics import Posteriors
from kws.evaluation.ranking import Confusion
from kws.manifest import Segment
from kws.spelling import same_word

# A streaming detector rises as the word ends, and the shortest wake words last about half a second.
_INSIDE_WORD_S = 0.3
_EDGE_S = 0.1  # a segment that comes this near to both ends of its file is the whole file


@dataclass(frozen=True, slots=True)
class Sighting:
    """A recording's best guess at the word."""

    score: float
    time_s: float


def sight(posteriors: Posteriors, frame_s: float, *, first_frame: int = 0) -> Sighting:
    """The highest posterior, and a time inside the word that drew it: shortly before the rise to that peak."""
    if not len(posteriors):
        return Sighting(0.0, 0.0)
    peak = int(posteriors.argmax())
    below = np.flatnonzero(posteriors[:peak] < posteriors[peak] / 2)
    rise_s = (first_frame + (int(below[-1]) + 2 if len(below) else 1)) * frame_s
    return Sighting(float(posteriors[peak]), round(max(rise_s - _INSIDE_WORD_S, 0.0), 3))


def word_spans_s(segment: Segment, word: str, *, recording_s: float) -> list[tuple[float, float]]:
    """Where the word lies in a positive segment's recording. Empty if the labels do not say.

    The ends of a sentence or of a whole file say nothing: any guess would lie between them.
    """
    if spans_s := segment.timed_spans_s(word):
        return spans_s
    if segment.end_s is None or not same_word(segment.text, word):
        return []
    is_whole_file = segment.start_s < _EDGE_S and segment.end_s > recording_s - _EDGE_S
    return [] if is_whole_file else [(segment.start_s, segment.end_s)]


@dataclass(frozen=True, slots=True)
class Utterance:
    sighting: Sighting
    words_s: Sequence[tuple[float, float]]  # where the wake word really is, if anywhere

    @property
    def is_placed(self) -> bool:
        return any(start_s <= self.sighting.time_s < end_s for start_s, end_s in self.words_s)


def actual(utterances: Sequence[Utterance], threshold: float) -> Confusion:
    """A word that is found, but in the wrong place, is a false positive."""
    found = [each.sighting.score > threshold for each in utterances]
    return Confusion.of([u.is_placed if f else bool(u.words_s) for u, f in zip(utterances, found, strict=True)], found)


def oracle(utterances: Sequence[Utterance]) -> tuple[int, int]:
    """Of the utterances that hold the word: how many have it placed rightly with no threshold, and their number."""
    holding = [each for each in utterances if each.words_s]
    return sum(each.is_placed for each in holding), len(holding)

"""Cutting a recording of any length into clips, with only the current one in memory."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kws.audio import SAMPLE_RATE, Samples, read_blocks
from kws.manifest import Segment

MAX_CLIP_S = 300  # background is cut into pieces of this length
_MARGIN_S = 1.0  # a detector needs what comes before a word, and decides after its end


@dataclass(frozen=True, slots=True)
class Cut:
    segment: Segment
    samples: Samples  # empty if the segment lies past the end of the recording
    offset_s: float  # where the samples start in the recording


def cut_recording(segments: Sequence[Segment]) -> Iterator[Cut]:
    """The audio of one recording's segments, in order of time. Background gives as many cuts as it needs."""
    segments = sorted(segments, key=lambda segment: segment.start_s)
    reader = _ForwardReader(read_blocks(segments[0].recording.path))
    for before, segment, after in zip([None, *segments], segments, [*segments[1:], None], strict=False):
        start_s, end_s = segment.start_s, segment.end_s or math.inf
        if segment.source.is_background:
            for offset_s in itertools.count(start_s, MAX_CLIP_S):
                if not len(samples := reader.read(offset_s, min(offset_s + MAX_CLIP_S, end_s))):
                    break
                yield Cut(segment, samples, offset_s)
            continue
        # Neighbours share the pause between them, so that no audio is in two clips.
        lead_s = (start_s - (before.end_s or math.inf)) / 2 if before else start_s
        tail_s = (after.start_s - end_s) / 2 if after else _MARGIN_S
        offset_s = start_s - min(max(lead_s, 0), _MARGIN_S)
        samples = reader.read(offset_s, min(end_s + min(max(tail_s, 0), _MARGIN_S), offset_s + MAX_CLIP_S + 1))
        yield Cut(segment, samples if offset_s + len(samples) / SAMPLE_RATE > start_s else samples[:0], offset_s)


class _ForwardReader:
    """Reads stretches whose starts never go backwards."""

    def __init__(self, blocks: Iterator[Samples]) -> None:
        self._blocks, self._held, self._first = blocks, np.empty(0, np.float32), 0

    def read(self, start_s: float, end_s: float) -> Samples:
        start, end = round(start_s * SAMPLE_RATE), round(end_s * SAMPLE_RATE)
        parts, reach = [self._held], self._first + len(self._held)
        while reach < end and (block := next(self._blocks, None)) is not None:
            if reach <= start:
                parts, self._first = [], reach
            parts.append(block)
            reach += len(block)
        skip = min(max(start - self._first, 0), reach - self._first)
        self._held, self._first = (np.concatenate(parts) if len(parts) > 1 else parts[0])[skip:], self._first + skip
        return self._held[: max(end - self._first, 0)]

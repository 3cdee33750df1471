"""Decoded audio on disk, so that training can read any stretch at once and hold none of it in memory."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from kws.audio import Samples, to_float, to_pcm16


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of a cache, in samples."""

    start: int
    length: int

    def part(self, offset: int, length: int) -> "Span":
        """The stretch that begins `offset` samples in, cut to fit inside this one."""
        first, last = np.clip([offset, offset + length], 0, self.length)
        return Span(self.start + int(first), int(last - first))


class AudioCache:
    """One file of raw 16-bit samples: 115 MB an hour."""

    def __init__(self, path: Path) -> None:
        self._path = path
        path.touch()

    def __len__(self) -> int:
        return self._path.stat().st_size // 2

    def append(self, blocks: Iterable[Samples]) -> Span:
        start = len(self)
        with self._path.open("ab") as file:
            for block in blocks:
                file.write(to_pcm16(block).tobytes())
        return Span(start, len(self) - start)

    def truncate(self, length: int) -> None:
        os.truncate(self._path, 2 * length)

    def read(self, span: Span) -> Samples:
        return to_float(np.fromfile(self._path, np.int16, span.length, offset=2 * span.start))


def draw_spans(spans: Sequence[Span], count: int, length: int, rng: Generator) -> list[Span]:
    """Stretches of `length` samples, or less from a short span, spread evenly over all the spans' time."""
    lengths = np.array([span.length for span in spans])
    chosen = rng.choice(len(spans), count, p=lengths / lengths.sum())
    return [spans[i].part(int(rng.integers(0, max(1, lengths[i] - length))), length) for i in chosen]

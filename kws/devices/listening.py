"""Several detectors on one source of audio."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from kws.detector import Detector, Update


@dataclass(frozen=True, slots=True)
class Heard:
    name: str  # of the model
    word: str
    time_s: float
    score: float


class Listener:
    def __init__(self, detectors: Mapping[str, Detector], *, threshold: float | None = None) -> None:
        self._streams = {name: detector.stream(threshold=threshold) for name, detector in detectors.items()}

    def push(self, samples: NDArray[Any]) -> list[Heard]:
        return self._in_order({name: stream.push(samples) for name, stream in self._streams.items()})

    def finish(self) -> list[Heard]:
        return self._in_order({name: stream.finish() for name, stream in self._streams.items()})

    def hear(self, blocks: Iterable[NDArray[Any]]) -> Iterator[Heard]:
        for block in blocks:
            yield from self.push(block)
        yield from self.finish()

    def _in_order(self, updates: Mapping[str, Update]) -> list[Heard]:
        heard = [
            Heard(name, self._streams[name].detector.word, found.time_s, found.score)
            for name, update in updates.items()
            for found in update.detections
        ]
        return sorted(heard, key=lambda each: each.time_s)

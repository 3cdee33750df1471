"""Streams that are ready share one call to the model, off the event loop."""

import asyncio
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from kws import Detector
from kws.detector import Stream, Update

_MAX_BATCH = 48  # a larger one falls out of the cache, and its first stream waits longer
_LONG_QUEUE, _BEHIND_S = 2 * _MAX_BATCH, 1.0


@dataclass(slots=True)
class _Request:
    stream: Stream
    samples: NDArray[Any]
    answer: asyncio.Future[Update]


class Batcher:
    """A lone stream is scored at once. A batch is whatever arrived while the one before it was being computed."""

    def __init__(self) -> None:
        self._waiting: defaultdict[Detector, list[_Request]] = defaultdict(list)
        self._thread = ThreadPoolExecutor(1, "detector")
        self._worker: asyncio.Task[None] | None = None
        self._short_at_s = 0.0  # when the queue was last short

    @property
    def is_behind(self) -> bool:
        """Whether the queue stays long. After a brief stall it is long too, and soon short again."""
        return bool(self._waiting) and time.monotonic() - self._short_at_s > _BEHIND_S

    def push(self, detector: Detector, stream: Stream, samples: NDArray[Any]) -> asyncio.Future[Update]:
        """A stream must await one answer before it pushes again."""
        request = _Request(stream, samples, asyncio.get_running_loop().create_future())
        self._waiting[detector].append(request)
        if self._worker is None or self._worker.done():
            self._worker, self._short_at_s = asyncio.create_task(self._drain()), time.monotonic()
        return request.answer

    async def _drain(self) -> None:
        while self._waiting:
            if sum(map(len, self._waiting.values())) <= _LONG_QUEUE:
                self._short_at_s = time.monotonic()
            detector = next(iter(self._waiting))
            waiting = self._waiting.pop(detector)
            batch = waiting[:_MAX_BATCH]
            if rest := waiting[_MAX_BATCH:]:
                self._waiting[detector] = rest
            streams, chunks = [request.stream for request in batch], [request.samples for request in batch]
            try:
                updates = await asyncio.wrap_future(self._thread.submit(detector.push_many, streams, chunks))
            except Exception as error:
                for request in batch:
                    if not request.answer.done():
                        request.answer.set_exception(error)
                continue
            for request, update in zip(batch, updates, strict=True):
                if not request.answer.done():  # its client has gone
                    request.answer.set_result(update)

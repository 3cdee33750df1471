import asyncio
from types import SimpleNamespace

import numpy as np
import pytest

from kws import Detector
from webapp.live import batching


@pytest.mark.parametrize(("streams", "batch_s", "is_behind"), [(300, 0.2, True), (300, 0.01, False), (60, 0.2, False)])
def test_only_a_queue_that_stays_long_turns_new_streams_away(monkeypatch, streams, batch_s, is_behind):
    detector, batcher, batches, verdicts = Detector.load(), batching.Batcher(), [], []
    monkeypatch.setattr(batching, "time", SimpleNamespace(monotonic=lambda: batch_s * len(batches)))
    push_many = detector.push_many
    detector.push_many = lambda *batch: batches.append(len(batch[0])) or push_many(*batch)

    async def speak(stream):
        for _ in range(3):
            await batcher.push(detector, stream, np.zeros(640, np.float32))
            verdicts.append(batcher.is_behind)

    async def crowd():
        await asyncio.gather(*(speak(detector.stream()) for _ in range(streams)))

    asyncio.run(crowd())
    assert (any(verdicts), batcher.is_behind) == (is_behind, False)
    assert (sum(batches), max(batches)) == (3 * streams, 48)

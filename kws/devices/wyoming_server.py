"""A detector as a wake word service for Home Assistant, over the Wyoming protocol."""

import asyncio
import contextlib
import sys
from functools import partial
from importlib.metadata import version

import numpy as np
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event
from wyoming.info import Attribution, Describe, Info, WakeModel, WakeProgram
from wyoming.server import AsyncEventHandler, AsyncServer
from wyoming.wake import Detection, NotDetected

from kws.audio import Resampler, Samples
from kws.detector import Detector
from kws.errors import InputError

_ATTRIBUTION = Attribution(name="Akylai", url="")


class _Connection(AsyncEventHandler):
    """All state is the connection's own, so a client that vanishes leaves nothing behind for the next."""

    def __init__(self, detector: Detector, threshold: float | None, *streams: asyncio.StreamReader) -> None:
        super().__init__(*streams)  # type: ignore[arg-type]
        self._detector, self._threshold = detector, threshold
        self._restart()

    def _restart(self) -> None:
        self._stream, self._detected = self._detector.stream(threshold=self._threshold), False
        self._resampler: Resampler | None = None

    async def run(self) -> None:
        with contextlib.suppress(ConnectionError, asyncio.IncompleteReadError):
            await super().run()

    async def handle_event(self, event: Event) -> bool:
        if Describe.is_type(event.type):
            await self.write_event(self._info().event())
        elif AudioStart.is_type(event.type):
            self._restart()
        elif AudioStop.is_type(event.type):
            if not self._detected:
                await self.write_event(NotDetected().event())
            self._restart()
        elif AudioChunk.is_type(event.type):
            try:
                await self._hear(AudioChunk.from_event(event))
            except (InputError, KeyError, TypeError) as error:
                await self.write_event(Error(text=f"This audio cannot be used: {error}", code="bad-audio").event())
                return False
        return True

    async def _hear(self, chunk: AudioChunk) -> None:
        if self._resampler is None or self._resampler.rate_hz != chunk.rate:
            self._resampler = Resampler(chunk.rate)
        for found in self._stream.push(self._resampler.push(_mono(chunk))).detections:
            self._detected = True
            await self.write_event(Detection(name=self._detector.word, timestamp=round(1000 * found.time_s)).event())

    def _info(self) -> Info:
        word, about = (
            self._detector.word,
            {"attribution": _ATTRIBUTION, "installed": True, "version": version("akylai")},
        )
        model = WakeModel(name=word, phrase=word, description=word, languages=[], **about)  # type: ignore[arg-type]
        return Info(wake=[WakeProgram(name="kws", description="Akylai wake word", models=[model], **about)])  # type: ignore[arg-type]


def _mono(chunk: AudioChunk) -> Samples:
    if chunk.width not in (2, 4) or chunk.channels < 1 or len(chunk.audio) % (chunk.width * chunk.channels):
        raise InputError("it must be whole frames of 16-bit or 32-bit samples.")
    frames = np.frombuffer(chunk.audio, f"<i{chunk.width}").reshape(-1, chunk.channels)
    return np.asarray(frames.mean(axis=1) / 2 ** (8 * chunk.width - 1), np.float32)


async def serve(detector: Detector, *, uri: str, threshold: float | None = None) -> None:
    try:
        server = AsyncServer.from_uri(uri)
    except ValueError as error:
        raise InputError(f"{uri} is not an address like tcp://127.0.0.1:10400.") from error
    running = asyncio.create_task(server.run(partial(_Connection, detector, threshold)))
    if not (await asyncio.wait([running], timeout=0.3))[0]:  # a busy port fails at once
        print(f"Serving «{detector.word}» at {uri}. Ctrl-C stops it.", file=sys.stderr)
    await running

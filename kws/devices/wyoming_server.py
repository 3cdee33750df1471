"""Detectors as a wake word service for Home Assistant, over the Wyoming protocol."""

import asyncio
import contextlib
import sys
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event
from wyoming.info import Attribution, Describe, Info, WakeModel, WakeProgram
from wyoming.server import AsyncEventHandler, AsyncServer
from wyoming.wake import Detect, Detection, NotDetected

from kws import __version__
from kws.detector import Detector
from kws.devices import discovery
from kws.devices.listening import Heard, Listener
from kws.devices.pcm import PcmConverter, PcmFormat
from kws.errors import InputError

_ABOUT: dict[str, Any] = {"attribution": Attribution(name="Akylai", url=""), "installed": True, "version": __version__}
_ENCODINGS = {2: "PCM_16", 3: "PCM_24", 4: "PCM_32"}  # by width. Clients disagree on whether 8 bits have a sign


class _Connection(AsyncEventHandler):
    """All state is the connection's own, so a client that vanishes leaves nothing behind for the next."""

    def __init__(self, detectors: Mapping[str, Detector], threshold: float | None, *streams: Any) -> None:
        super().__init__(*streams)
        self._detectors = self._chosen = detectors
        self._threshold = threshold
        self._restart()

    def _restart(self) -> None:
        self._listener, self._converter = Listener(self._chosen, threshold=self._threshold), PcmConverter()
        self._detected = False

    async def run(self) -> None:
        with contextlib.suppress(ConnectionError, asyncio.IncompleteReadError):
            await super().run()

    async def handle_event(self, event: Event) -> bool:
        if Describe.is_type(event.type):
            await self.write_event(self._info().event())
        elif Detect.is_type(event.type):
            await self._choose(Detect.from_event(event).names)
        elif AudioStart.is_type(event.type):
            self._restart()
        elif AudioStop.is_type(event.type):
            await self._announce(self._listener.hear([self._converter.finish()]))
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

    async def _choose(self, names: object) -> None:
        """No names mean all models. The choice holds until the next `detect`."""
        asked = {str(name).casefold() for name in (names if isinstance(names, list) else [names]) if name}
        chosen = {name: each for name, each in self._detectors.items() if not asked or name.casefold() in asked}
        if not chosen:
            text = f"This service has none of those wake words. It has: {', '.join(self._detectors)}."
            await self.write_event(Error(text=text, code="unknown-model").event())
        if chosen != self._chosen:
            self._chosen = chosen
            self._restart()

    async def _hear(self, chunk: AudioChunk) -> None:
        if chunk.width not in _ENCODINGS:
            raise InputError("Samples must have 16, 24 or 32 bits.")
        pcm = PcmFormat(chunk.rate, chunk.channels, _ENCODINGS[chunk.width])
        await self._announce(self._listener.push(self._converter.push(chunk.audio, pcm)))

    async def _announce(self, detections: Iterable[Heard]) -> None:
        for heard in detections:
            self._detected = True
            await self.write_event(Detection(name=heard.name, timestamp=round(1000 * heard.time_s)).event())

    def _info(self) -> Info:
        models = [
            WakeModel(name=name, phrase=detector.word, description=name, languages=[], **_ABOUT)
            for name, detector in self._detectors.items()
        ]
        return Info(wake=[WakeProgram(name="kws", description="Akylai wake word", models=models, **_ABOUT)])


async def serve(
    detectors: Mapping[str, Detector], *, uri: str, threshold: float | None = None, zeroconf: bool = False
) -> None:
    try:
        server = AsyncServer.from_uri(uri)
    except ValueError as error:
        raise InputError(f"{uri} is not an address like tcp://127.0.0.1:10400.") from error
    announcement = discovery.announced(*discovery.reachable_at(uri)) if zeroconf else contextlib.nullcontext()
    running = asyncio.create_task(server.run(partial(_Connection, detectors, threshold)))
    if (await asyncio.wait([running], timeout=0.3))[0]:  # a busy port fails at once
        return await running
    async with announcement:
        print(f"Serving {', '.join(f'«{name}»' for name in detectors)} at {uri}. Ctrl-C stops it.", file=sys.stderr)
        return await running

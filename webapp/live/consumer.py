"""One stream of audio in, its posteriors and detections out. The audio is never stored or logged."""

import asyncio
import contextlib
import json
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from channels.exceptions import StopConsumer
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from numpy.typing import NDArray
from prometheus_client import Counter

from kws.audio import SAMPLE_RATE, Resampler
from webapp.live import protocol, registry
from webapp.live.batching import Batcher
from webapp.live.protocol import Closing
from webapp.live.stream_limits import StreamLimits
from webapp.web.refusal_log import log_refusal

# A longer message takes several turns, so that it holds up no other stream.
_MAX_TURN = SAMPLE_RATE // 4
_WATCH_S = 1.0

batcher, stream_limits = Batcher(), StreamLimits()
_closings = Counter("akylai_streams_closed", "Streams that the server refused or ended.", ["reason"])


class DetectionConsumer(AsyncWebsocketConsumer):
    async def __call__(self, scope: Any, receive: Callable[[], Awaitable[Any]], send: Any) -> None:
        # Channels' own loop visits Django's one sync thread before each message. That would double the cost of a
        # chunk and put every stream behind any slow view.
        self.scope, self.base_send, self._receive = scope, send, receive
        self._pace = protocol.Pace(time.monotonic())
        with contextlib.suppress(StopConsumer, OSError, TimeoutError):  # the client has gone, or reads nothing
            await self._next_message()
            await self.accept()
            try:
                self._check_origin()
                with stream_limits.take((scope.get("client") or [""])[0], busy=batcher.is_behind):
                    await self._serve_within_time()
            except Closing as closing:
                _closings.labels(closing.reason).inc()
                log_refusal(f"A socket was refused or ended, as «{closing.reason}»: {closing}")
                async with asyncio.timeout(_WATCH_S):
                    await self._send_json(type="error", error=closing.reason, message=str(closing))
                    await self.close(closing.close_code, closing.reason)

    def _check_origin(self) -> None:
        """Other sites' pages may not spend this server's CPU. Programs send no origin."""
        headers = dict(self.scope["headers"])
        origin, host = (headers.get(name, b"").decode("latin-1") for name in (b"origin", b"host"))
        if origin not in ("", settings.SITE_URL, f"http://{host}", f"https://{host}"):
            raise Closing("origin", "Pages of other sites may not use this socket.")

    async def _serve_within_time(self) -> None:
        # A timer for every message would cost as much as the message, so the limit is moved on only now and then.
        self._end_s = time.monotonic() + protocol.MAX_STREAM_S
        try:
            async with asyncio.timeout(protocol.MAX_IDLE_S) as self._limit:
                self._renew_at_s = 0.0
                await self._serve()
        except TimeoutError:
            message = f"No audio came, or no answer was read, for {protocol.MAX_IDLE_S:g} s."
            raise Closing("idle", message) from None

    def _renew_limit(self, now_s: float) -> None:
        if now_s >= self._end_s:
            raise Closing("time_up", f"A stream lasts {protocol.MAX_STREAM_S / 60:g} minutes at most.")
        self._limit.reschedule(asyncio.get_running_loop().time() + protocol.MAX_IDLE_S)
        self._renew_at_s = now_s + _WATCH_S

    async def _serve(self) -> None:
        start = protocol.parse_start((await self._next_message()).get("text"))
        slot = await registry.open_slot(self.scope["url_route"]["kwargs"]["slug"], start.preview)
        resampler = Resampler(start.rate_hz)
        await self._begin(slot.current() if slot else None)
        while slot:
            samples = protocol.parse_audio((await self._next_message()).get("bytes"))
            now_s = time.monotonic()
            self._pace.admit(len(samples) / start.rate_hz, now_s)
            if now_s >= self._renew_at_s:
                self._renew_limit(now_s)
            if (served := slot.current()) is not self._served:
                await self._begin(served)
            await self._answer(resampler.push(samples))

    async def _begin(self, served: registry.Served | None) -> None:
        """Start from clean state on this model."""
        if served is None:
            raise Closing("no_model", "There is no model for this wake word.")
        detector = served.detector
        self._served, self._stream = served, detector.stream()
        await self._send_json(
            type="ready",
            word=detector.word,
            model=served.version,
            threshold=detector.threshold,
            frame_s=detector.frame_s,
        )

    async def _answer(self, samples: NDArray[Any]) -> None:
        posteriors = b""
        for first in range(0, len(samples), _MAX_TURN):
            update = await batcher.push(self._served.detector, self._stream, samples[first : first + _MAX_TURN])
            posteriors += update.posteriors.tobytes()
            for detection in update.detections:
                await self._send_json(type="detection", time_s=detection.time_s, score=detection.score)
        await self.send(bytes_data=posteriors)

    async def _next_message(self) -> Mapping[str, Any]:
        message: Mapping[str, Any] = await self._receive()
        if message["type"] == "websocket.disconnect":
            raise StopConsumer
        return message

    async def _send_json(self, **message: object) -> None:
        await self.send(text_data=json.dumps(message, ensure_ascii=False))

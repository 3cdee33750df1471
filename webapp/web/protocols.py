"""uvicorn's HTTP and WebSocket protocols under `connection_limits`. Unchanged, they wait for a client for ever."""

import contextlib
import socket
from collections import deque
from time import monotonic
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from webapp.web.connection_limits import Connection, ConnectionLimits

KEEP_ALIVE_S = 130  # longer than a proxy keeps an idle connection, or it would now and then use a closed one
# A request has this long for its headers, and then for each step of its body. That is 2 kbit/s.
REQUEST_STEP_S, _STEP_BYTES = 30, 8 << 10
# Long, because a proxy's buffers hide the progress of a slow reader.
UNREAD_S = 120
_MAX_HEADER_BYTES = 64 << 10
_MAX_PIPELINED = 16  # browsers send none
_WAITING_ANSWER_BYTES = 384 << 10  # a chunk from storage, and the transport's buffer
_UNSENT_BYTES = 128 << 10  # what the kernel takes beyond what is on its way; by default it takes megabytes
_TCP_NOTSENT_LOWAT = getattr(socket, "TCP_NOTSENT_LOWAT", 25)  # Pythons built for old Linux lack the name

limits = ConnectionLimits()


class HttpProtocol(HttpToolsProtocol):
    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        with contextlib.suppress(OSError):  # some sandboxes lack it
            transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, _TCP_NOTSENT_LOWAT, _UNSENT_BYTES)
        self._connection = Connection(self._hang_up, {"client": self.client}, files=2)  # itself and a download
        self._unanswered: deque[RequestResponseCycle] = deque()
        self._is_in_headers, self._header_bytes, self._body_bytes = True, 0, 0
        self._expect("idle", REQUEST_STEP_S)
        limits.add(self._connection)

    def connection_lost(self, exc: Exception | None) -> None:
        limits.remove(self._connection)
        self._tell_requests_of_the_end()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._connection.active_at_s = monotonic()
        super().data_received(data)
        if self._is_in_headers:
            self._header_bytes += len(data)
        if self._header_bytes > _MAX_HEADER_BYTES or len(self.pipeline) > _MAX_PIPELINED:
            limits.close(self._connection, "too_big")
        self._count_memory()

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self.scope["state"]["hang_up"] = self._hang_up  # for `downloads`
        self._connection.scope, self._connection.asked_at_s = self.scope, monotonic()
        self._is_in_headers = True
        self._expect("slow", REQUEST_STEP_S)

    def on_headers_complete(self) -> None:
        self._is_in_headers, self._header_bytes = False, 0
        self._expect("slow", REQUEST_STEP_S)
        if len(self.pipeline) <= _MAX_PIPELINED:
            super().on_headers_complete()
            if self.cycle and self.cycle.scope is self.scope:  # or else it is becoming a WebSocket
                self._unanswered.append(self.cycle)

    def on_body(self, body: bytes) -> None:
        super().on_body(body)
        if self._unanswered:  # the body of a request that has been refused is thrown away, and earns no time
            before, self._body_bytes = self._body_bytes, self._body_bytes + len(body)
            if before // _STEP_BYTES < self._body_bytes // _STEP_BYTES:
                self._expect("slow", REQUEST_STEP_S)

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self._expect(None if self._unanswered else "idle", KEEP_ALIVE_S)

    def on_response_complete(self) -> None:
        self._unanswered.popleft()
        super().on_response_complete()
        if not self._unanswered:
            self._body_bytes = 0
            self._expect("idle", KEEP_ALIVE_S)
            self._count_memory()

    def handle_websocket_upgrade(self) -> None:
        limits.remove(self._connection)
        super().handle_websocket_upgrade()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._connection.deadlines_s["unread"] = monotonic() + UNREAD_S
        self._count_memory()

    def resume_writing(self) -> None:
        super().resume_writing()
        self._connection.deadlines_s.pop("unread", None)
        self._connection.active_at_s = monotonic()
        self._count_memory()

    def _hang_up(self) -> None:
        self._tell_requests_of_the_end()
        self.transport.abort()

    def _tell_requests_of_the_end(self) -> None:
        """uvicorn tells only the latest, and a moment later. One that answered meanwhile would fail loudly."""
        for request in self._unanswered:
            request.disconnected = True
            request.message_event.set()

    def _expect(self, reason: str | None, within_s: float) -> None:
        """Close the connection for this reason, unless the client does its next step in time."""
        deadlines_s = self._connection.deadlines_s
        deadlines_s.pop("idle", None)
        deadlines_s.pop("slow", None)
        if reason:
            deadlines_s[reason] = monotonic() + within_s

    def _count_memory(self) -> None:
        waiting_bytes = _WAITING_ANSWER_BYTES if self.flow.write_paused else 0
        limits.hold(self._connection, self._header_bytes + self._body_bytes + waiting_bytes)


class WebSocketProtocol(WebSocketsSansIOProtocol):
    """The stream has limits of its own (see `live.protocol`). These hold also after it has been closed."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._connection = Connection(self._hang_up, {"client": self.client}, asked_at_s=monotonic())
        limits.add(self._connection)

    def connection_lost(self, exc: Exception | None) -> None:
        limits.remove(self._connection)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._connection.active_at_s = monotonic()
        super().data_received(data)

    async def run_asgi(self) -> None:
        self._connection.scope = self.scope
        try:
            await super().run_asgi()
        finally:
            self._connection.deadlines_s["idle"] = monotonic() + REQUEST_STEP_S

    def pause_writing(self) -> None:
        """Answers are a few bytes each, so a client that has let the buffers fill is not reading."""
        limits.close(self._connection, "unread")

    def _hang_up(self) -> None:
        self.disconnected = True  # at once, so that the stream does not write to a closed transport
        self.transport.abort()

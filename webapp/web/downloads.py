"""Files as responses. Under ASGI, Django reads a synchronous iterator whole into memory, so these are asynchronous."""

import asyncio
import re
import threading
from collections.abc import AsyncIterator, Callable, Generator, Iterator
from http import HTTPStatus

from django.http import Http404, HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header

from webapp.storage.backend import store
from webapp.web.view_pool import in_pool


class _Download(StreamingHttpResponse):
    """A chunk is made only once the one before it has been sent, so a slow reader holds one chunk and no thread."""

    def __init__(self, chunks: Iterator[bytes], *, content_type: str, filename: str) -> None:
        super().__init__(self._produce(), content_type=content_type, headers={"Cache-Control": "private, no-store"})
        if filename:
            self["Content-Disposition"] = content_disposition_header(True, filename) or ""
        self._chunks, self._reading = chunks, threading.Lock()
        self.while_true: Callable[[], bool] | None = None
        self.hang_up: Callable[[], None] | None = None

    def close(self) -> None:
        with self._reading:  # the client may go in the middle of a chunk
            if isinstance(self._chunks, Generator):
                self._chunks.close()
        super().close()

    async def _produce(self) -> AsyncIterator[bytes]:
        try:
            while (chunk := await in_pool(self._next_chunk)) is not None:
                yield chunk
        except _Recalled:
            if self.hang_up:
                self.hang_up()
                await asyncio.Future()  # Django cancels this once it sees that the connection has gone

    def _next_chunk(self) -> bytes | None:
        with self._reading:
            if self.while_true and not self.while_true():
                raise _Recalled
            return next(self._chunks, None)


class _Recalled(Exception):
    pass


def stream(chunks: Iterator[bytes], *, content_type: str, filename: str = "") -> StreamingHttpResponse:
    """A generator is closed when the response ends, or its client goes."""
    return _Download(chunks, content_type=content_type, filename=filename)


def stored_file(
    request: HttpRequest,
    name: str,
    *,
    content_type: str,
    filename: str = "",
    while_true: Callable[[], bool] | None = None,
) -> StreamingHttpResponse:
    """A file from storage, or the range of it that was asked for: Safari plays no audio without that.

    `while_true` is asked before each chunk. Once it says no, the connection is cut.
    """
    try:
        size = store.size(name)
    except FileNotFoundError as error:
        raise Http404 from error
    asked = re.fullmatch(r"bytes=(\d{1,15})-(\d{0,15})", request.headers.get("Range", ""))
    start, end = (int(asked[1]), min(int(asked[2] or size) + 1, size)) if asked else (0, size)
    if start >= end:
        asked, start, end = None, 0, size

    response = _Download(store.read(name, start, end), content_type=content_type, filename=filename)
    response.while_true = while_true
    response.hang_up = getattr(request, "scope", {}).get("state", {}).get("hang_up")  # see `protocols`
    response["Accept-Ranges"], response["Content-Length"] = "bytes", end - start
    if asked:
        response.status_code = HTTPStatus.PARTIAL_CONTENT
        response["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
    return response

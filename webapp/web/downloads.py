"""Files as responses. Under ASGI, Django reads a synchronous iterator whole into memory, so these are asynchronous."""

import re
from collections.abc import AsyncIterator, Iterator
from http import HTTPStatus

from django.http import Http404, HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header

from webapp.storage.backend import store
from webapp.web.view_pool import in_pool


def stream(chunks: Iterator[bytes], *, content_type: str, filename: str = "") -> StreamingHttpResponse:
    async def produce() -> AsyncIterator[bytes]:
        while (chunk := await in_pool(lambda: next(chunks, None))) is not None:
            yield chunk

    response = StreamingHttpResponse(produce(), content_type=content_type)
    response["Cache-Control"] = "private, no-store"
    if filename:
        response["Content-Disposition"] = content_disposition_header(True, filename) or ""
    return response


def stored_file(request: HttpRequest, name: str, *, content_type: str, filename: str = "") -> StreamingHttpResponse:
    """A file from storage, or the range of it that was asked for: Safari plays no audio without that."""
    try:
        size = store.size(name)
    except FileNotFoundError as error:
        raise Http404 from error
    asked = re.fullmatch(r"bytes=(\d{1,15})-(\d{0,15})", request.headers.get("Range", ""))
    start, end = (int(asked[1]), min(int(asked[2] or size) + 1, size)) if asked else (0, size)
    if start >= end:
        asked, start, end = None, 0, size

    response = stream(store.read(name, start, end), content_type=content_type, filename=filename)
    response["Accept-Ranges"], response["Content-Length"] = "bytes", end - start
    if asked:
        response.status_code = HTTPStatus.PARTIAL_CONTENT
        response["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
    return response

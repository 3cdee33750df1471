"""Reading a large file from the web over a connection that may break."""

import io
import urllib.error
import urllib.request
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse, IncompleteRead
from pathlib import Path
from typing import Any

from kws.errors import InputError

_TIMEOUT_S = 30
_ATTEMPTS = 3  # in a row that bring nothing


class DownloadError(InputError):
    """The server could not be reached, or broke off. What has arrived is kept."""


class Download(io.RawIOBase):
    """A stream of `url` from its start. What is read is kept in `partial`, and no later reader fetches it again."""

    def __init__(self, url: str, partial: Path) -> None:
        self.url, self._partial = url, partial
        self._response: HTTPResponse | None = None
        partial.parent.mkdir(parents=True, exist_ok=True)
        self._kept = partial.open("a+b")
        self._kept.seek(0)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self._kept.readinto(buffer):
            return count
        data = self._fetch(len(buffer))
        self._kept.write(data)
        buffer[: len(data)] = data
        return len(data)

    def discard(self) -> None:
        """Forget what has arrived, because it is not what was expected."""
        self._partial.unlink(missing_ok=True)

    def close(self) -> None:
        self._hang_up()
        self._kept.close()
        super().close()

    def _fetch(self, size: int) -> bytes:
        for _ in range(_ATTEMPTS):
            try:
                self._response = self._response or self._connect(self._kept.tell())
                data = self._response.read1(size)
                if not data and self._response.length:
                    raise IncompleteRead(data, self._response.length)
                return data
            except (OSError, HTTPException) as error:
                self._hang_up()
                if (
                    isinstance(error, urllib.error.HTTPError)
                    and error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE
                ):
                    return b""  # we have all of it
                cause = error
        raise DownloadError(f"Cannot download {self.url} ({cause}). Try again: what has arrived is kept.") from cause

    def _connect(self, start: int) -> HTTPResponse:
        request = urllib.request.Request(self.url, headers={"Range": f"bytes={start}-"} if start else {})
        response: HTTPResponse = urllib.request.urlopen(request, timeout=_TIMEOUT_S)
        if response.status != HTTPStatus.PARTIAL_CONTENT:  # the server sends it from the beginning
            while start and (passed := response.read(min(start, 1 << 20))):
                start -= len(passed)
        return response

    def _hang_up(self) -> None:
        if self._response:
            self._response.close()
        self._response = None

"""How many connections a web process holds, with how much memory, and for how long.

There is no fixed share for an address, as a lecture hall has only one. When the process is full, the address that
holds the most loses a connection, so a flood pushes out only itself.
"""

import asyncio
import contextlib
import math
import resource
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import prometheus_client
from django.conf import settings

from webapp.web.address_limits import network_of
from webapp.web.refusal_log import log_refusal

# For all requests that are arriving or being answered, and all answers that wait for their reader.
MAX_HELD_BYTES = 128 << 20
_MAX_CONNECTIONS = 4096  # besides streams: a hall of 600 phones with 6 each
_SPARE_FILES = 64  # for the database, storage and the broker
_SWEEP_S = 1.0
_REASONS = {
    "idle": "",  # every browser leaves some open
    "slow": "its request stopped arriving",
    "unread": "its answer was not being read",
    "too_big": "its headers were too long, or it sent too much without reading the answers",
    "connections": "the process had its most connections, and this address held the most",
    "memory": "requests filled the memory that they may use, and this address held the most",
}
_closed = prometheus_client.Counter("akylai_connections_closed", "Connections that were cut off.", ["reason"])


@dataclass(slots=True, eq=False)
class Connection:
    hang_up: Callable[[], None]
    scope: Any  # of its latest request, into which the server puts the address that a trusted proxy forwarded
    files: int = 1  # how many open files it may need
    active_at_s: float = field(default_factory=time.monotonic)  # when it last sent something, or read
    asked_at_s: float = 0.0  # when its latest request began
    held_bytes: int = 0
    deadlines_s: dict[str, float] = field(default_factory=dict)  # by the reason for closing it then
    _parsed: tuple[str, str] = ("", "")  # an address and its network: a full process asks for all of them often

    @property
    def network(self) -> str:
        address = (self.scope.get("client") or [""])[0]
        if address != self._parsed[0]:
            self._parsed = address, network_of(address)
        return self._parsed[1]


class ConnectionLimits:
    """Used from the event loop alone."""

    def __init__(self) -> None:
        self._open: set[Connection] = set()
        self._held_bytes = self._files = 0
        self._timer: asyncio.TimerHandle | None = None
        wanted = 2 * _MAX_CONNECTIONS + settings.MAX_STREAMS + _SPARE_FILES
        self._max_files = min(wanted, _allow_open_files(wanted)) - _SPARE_FILES

    def add(self, connection: Connection) -> None:
        while self._open and self._files + connection.files > self._max_files:
            theirs = self._of_greediest(lambda each: each.files)
            self.close(min(theirs, key=lambda each: each.active_at_s), "connections")
        self._open.add(connection)
        self._files += connection.files
        if self._timer is None:
            self._sweep()

    def remove(self, connection: Connection) -> None:
        if connection in self._open:
            self._open.remove(connection)
            self._files -= connection.files
            self._held_bytes -= connection.held_bytes

    def hold(self, connection: Connection, held_bytes: int) -> None:
        """Count this much memory against a connection, in place of what was counted before."""
        if connection not in self._open:
            return
        self._held_bytes += held_bytes - connection.held_bytes
        connection.held_bytes = held_bytes
        while self._held_bytes > MAX_HELD_BYTES:
            self._close_largest_and_oldest()

    def close(self, connection: Connection, reason: str) -> None:
        self.remove(connection)
        connection.hang_up()
        _closed.labels(reason).inc()
        if _REASONS[reason]:
            log_refusal(f"A connection was closed: {_REASONS[reason]}.")

    def _close_largest_and_oldest(self) -> None:
        now_s, theirs = time.monotonic(), self._of_greediest(lambda each: each.held_bytes)
        self.close(max(theirs, key=lambda each: each.held_bytes * (now_s - each.asked_at_s)), "memory")

    def _of_greediest(self, amount: Callable[[Connection], int]) -> list[Connection]:
        """The connections of the address that holds the most of this."""
        totals: Counter[str] = Counter()
        for each in self._open:
            totals[each.network] += amount(each)
        [(network, _)] = totals.most_common(1)
        return [each for each in self._open if each.network == network]

    def _sweep(self) -> None:
        now_s = time.monotonic()
        for each in [each for each in self._open if min(each.deadlines_s.values(), default=math.inf) < now_s]:
            self.close(each, min(each.deadlines_s, key=each.deadlines_s.__getitem__))
        self._timer = asyncio.get_running_loop().call_later(_SWEEP_S, self._sweep)


def _allow_open_files(wanted: int) -> int:
    """How many this process may now have. The usual limit, 1,024 or on macOS 256, can mostly be raised."""
    soft, hard = (wanted if n == resource.RLIM_INFINITY else n for n in resource.getrlimit(resource.RLIMIT_NOFILE))
    if soft < wanted:
        with contextlib.suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(wanted, hard), hard))
            return min(wanted, hard)
    return soft

"""How many streams this process carries."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings

from webapp.live.protocol import Closing
from webapp.web.address_limits import network_of


class StreamLimits:
    def __init__(self) -> None:
        self._taken: Counter[str] = Counter()
        self.count = 0

    @contextmanager
    def take(self, address: str, *, busy: bool) -> Iterator[None]:
        """A `busy` process is full whatever the count: one more stream would delay all the others."""
        network = network_of(address)
        if busy or self.count >= settings.MAX_STREAMS:
            raise Closing("full", "The server has no room for another stream. Try again in a minute.")
        if network and self._taken[network] >= settings.MAX_STREAMS_PER_ADDRESS:
            raise Closing("full", f"This address has {settings.MAX_STREAMS_PER_ADDRESS} streams open already.")
        self.count += 1
        self._taken[network] += 1
        try:
            yield
        finally:
            self.count -= 1
            self._taken[network] -= 1
            if not self._taken[network]:
                del self._taken[network]

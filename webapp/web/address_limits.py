"""Limits for each client address. Addresses are counted in one web process's memory, and go nowhere else."""

import ipaddress
import threading
from collections import Counter
from time import monotonic

from django.http import HttpRequest


def network_of(address: str) -> str:
    """What counts as one address: with IPv6, a household has a whole /64. Local clients have none."""
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError:
        return address
    parsed = getattr(parsed, "ipv4_mapped", None) or parsed
    if parsed.is_loopback:
        return ""
    return str(ipaddress.ip_network((parsed, 64), strict=False) if parsed.version == 6 else parsed)


def client_of(request: HttpRequest) -> str:
    """The server has already put the forwarded address here, if it came from the trusted proxy."""
    return network_of(request.META.get("REMOTE_ADDR", ""))


class Allowance:
    """So much for each key in each period. All is forgotten when the period ends."""

    def __init__(self, amount: int, *, period_s: float) -> None:
        self.amount, self._period_s = amount, period_s
        self._spent: Counter[int] = Counter()
        self._end_s = 0.0
        self._lock = threading.Lock()

    def spend(self, key: object, amount: int = 1) -> bool:
        """False, and nothing is spent, if that much is not left. A negative amount gives some back."""
        with self._lock:
            if monotonic() >= self._end_s:
                self._spent, self._end_s = Counter(), monotonic() + self._period_s
            if self._spent[hash(key)] + amount > self.amount:
                return False
            self._spent[hash(key)] += amount
            return True

"""Announcing a Wyoming service by zeroconf, which is how Home Assistant finds one."""

import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from ipaddress import ip_address
from urllib.parse import urlparse

import ifaddr
from zeroconf.asyncio import AsyncServiceInfo, AsyncZeroconf

from kws.errors import InputError

SERVICE_TYPE = "_wyoming._tcp.local."
_MAX_HOST_NAME = 40  # a DNS label has 63 bytes


def reachable_at(uri: str) -> tuple[list[str], int]:
    """The IPv4 addresses and the port at which other machines reach a server that listens at `uri`."""
    parts, addresses = urlparse(uri), []
    if parts.hostname == "0.0.0.0":
        addresses = [each.ip for adapter in ifaddr.get_adapters() for each in adapter.ips if isinstance(each.ip, str)]
    elif parts.scheme == "tcp" and parts.hostname and ":" not in parts.hostname:
        addresses = [socket.gethostbyname(parts.hostname)]
    addresses = [address for address in addresses if not ip_address(address).is_loopback]
    if not (addresses and parts.port):
        raise InputError(
            f"No other machine can reach {uri} by IPv4, so there is nothing to announce. Connect to a network, and "
            "open the service to it with --uri tcp://0.0.0.0:10400."
        )
    return addresses, parts.port


@asynccontextmanager
async def announced(addresses: Sequence[str], port: int) -> AsyncIterator[None]:
    """Only on the networks of these addresses. The name is the same at every start, so it is discovered only once."""
    name = f"kws-{socket.gethostname().partition('.')[0][:_MAX_HOST_NAME]}-{port}"
    service = AsyncServiceInfo(
        SERVICE_TYPE, f"{name}.{SERVICE_TYPE}", port=port, parsed_addresses=list(addresses), server=f"{name}.local."
    )
    async with AsyncZeroconf(interfaces=list(addresses)) as zeroconf:
        await zeroconf.async_register_service(service, allow_name_change=True)
        yield

import asyncio

import ifaddr
import pytest
from zeroconf import ServiceStateChange
from zeroconf.asyncio import AsyncServiceBrowser, AsyncZeroconf

from kws.cli import main
from kws.devices import discovery


def test_a_browser_on_loopback_finds_the_address_and_the_port():
    async def browse():
        names = asyncio.Queue()

        def on_change(name, state_change, **_):
            if state_change is ServiceStateChange.Added and name.endswith("-10987._wyoming._tcp.local."):
                names.put_nowait(name)

        async with discovery.announced(["127.0.0.1"], 10987), AsyncZeroconf(interfaces=["127.0.0.1"]) as client:
            async with AsyncServiceBrowser(client.zeroconf, "_wyoming._tcp.local.", handlers=[on_change]):
                name = await asyncio.wait_for(names.get(), 30)
            return await client.async_get_service_info("_wyoming._tcp.local.", name)

    service = asyncio.run(browse())
    assert (service.parsed_addresses(), service.port) == (["127.0.0.1"], 10987)


def test_a_server_on_every_interface_is_announced_at_each_address_but_loopback(monkeypatch):
    ips = [ifaddr.IP(ip, 24, "eth") for ip in ("127.0.0.1", "192.0.2.7", ("fe80::1", 0, 2))]
    monkeypatch.setattr(ifaddr, "get_adapters", lambda: [ifaddr.Adapter("eth", "eth", ips)])
    assert discovery.reachable_at("tcp://0.0.0.0:10400") == (["192.0.2.7"], 10400)


@pytest.mark.parametrize("uri", ["tcp://127.0.0.1:10400", "tcp://localhost:10400", "stdio://"])
def test_zeroconf_does_not_open_the_service_to_the_network(uri, capsys):
    assert main(["wyoming", "--zeroconf", "--uri", uri]) == 1
    assert "--uri tcp://0.0.0.0:10400" in capsys.readouterr().err

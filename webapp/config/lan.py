"""HTTPS on the local network, under a certificate of our own, to try the site on a phone before it has a domain."""

import ipaddress
from pathlib import Path

import ifaddr
from django.core.exceptions import ImproperlyConfigured

_NOT_THE_LAN = ("docker", "br-", "veth", "virbr", "tun", "utun", "bridge")


def lan_address() -> str:
    for adapter in ifaddr.get_adapters():
        for address in (ipaddress.ip_address(each.ip) for each in adapter.ips if isinstance(each.ip, str)):
            usable = address.is_private and not (address.is_loopback or address.is_link_local)
            if usable and not adapter.name.startswith(_NOT_THE_LAN):
                return str(address)
    raise ImproperlyConfigured("This computer is on no local network. Join the phone's Wi-Fi, or set AKYLAI_LAN.")


def certificate(address: str, folder: Path) -> Path:
    """Key and certificate in one file. It is kept, so that a phone which has accepted it is not asked again."""
    import trustme  # cryptography is 20 MB of memory that nothing else needs

    path = folder / f"{address}.pem"
    if not path.exists():
        trustme.CA(organization_name="Akylai").issue_cert(address).private_key_and_cert_chain_pem.write_to_path(path)
    return path

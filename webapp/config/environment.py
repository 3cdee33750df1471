"""Settings from the environment. A wrong one is an error that names it."""

import ipaddress
import os
import re
import zoneinfo
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import SplitResult, urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

T = TypeVar("T")

_OURS = re.compile(r"akylai\..*|.*\.lock|broker|cache|collected-static|files|keys|lost\+found|scratch|withdrawals\.txt")


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def read(name: str, parse: Callable[[str], T], default: str, *, expected: str) -> T:
    """The message leaves the value out, as it may hold a password."""
    try:
        return parse(text(name, default))
    except OSError as error:
        raise ImproperlyConfigured(f"{name} must be {expected}: {error}") from error
    except (KeyError, ValueError) as error:
        raise ImproperlyConfigured(f"{name} must be {expected}.") from error


def number(name: str, default: int) -> int:
    return read(name, int, str(default), expected=f"a whole number, like {default}")


def flag(name: str, *, default: bool) -> bool:
    words = {"1": True, "true": True, "yes": True, "on": True, "0": False, "false": False, "no": False, "off": False}
    return read(name, lambda value: words[value.lower()], str(default), expected="1 or 0")


def private_folder(value: str) -> Path:
    """A folder that has other people's files keeps its mode. What we put in it is private by the umask."""
    folder = Path(value).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    is_ours = all(_OURS.fullmatch(path.name) for path in folder.iterdir())
    if is_ours and folder.stat().st_uid == os.getuid():
        folder.chmod(0o700)
    return folder


def site_address(value: str) -> SplitResult:
    address = urlsplit(value.rstrip("/").lower())
    if address.scheme not in ("http", "https") or not address.hostname or address.path:
        raise ValueError
    return address


def networks(value: str) -> list[str]:
    return [str(ipaddress.ip_network(each, strict=False)) for each in value.replace(",", " ").split()]


def time_zone(value: str) -> str:
    return zoneinfo.ZoneInfo(value).key


def database(value: str) -> dict[str, Any]:
    if urlsplit(value).scheme not in ("postgres", "postgresql", "sqlite"):
        raise ValueError
    return dict(environ.Env.db_url_config(value))


def broker(value: str) -> str:
    if value and urlsplit(value).scheme not in ("redis", "rediss"):
        raise ValueError
    return value


def file_content(value: str) -> str:
    return Path(value).read_text().strip() if value else ""

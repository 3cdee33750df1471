"""Secrets that a site makes for itself on first use."""

import contextlib
import os
import secrets
import sys
import tempfile
import time
from pathlib import Path


def kept_secret(path: Path, new: str = "") -> str:
    """The secret in this file, made if there is none. Processes that start together all get the same one."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, contextlib.suppress(FileExistsError):
            print(new or secrets.token_urlsafe(48), file=draft, flush=True)
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_text().strip()


def replace_secret(path: Path, secret: str) -> None:
    """The one that was there is kept beside it, as some other database may still need it."""
    if path.exists() and kept_secret(path) != secret:
        path.rename(path.with_name(f"{path.name}.before-{time.strftime('%Y%m%d-%H%M%S')}"))
    kept_secret(path, secret)


if __name__ == "__main__":
    kept_secret(Path(sys.argv[1]))

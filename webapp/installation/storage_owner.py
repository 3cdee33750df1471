"""A file in storage that says which database its files belong to.

Sweeps delete the files that no row names, and clips whose files are missing count as unreadable. Under the wrong
database, or on the wrong storage, either would destroy a site.
"""

import hashlib

from django.core.files.base import ContentFile
from django.db import connection

from webapp.storage.backend import read_whole, store

NAME = "site-id"
RESTORING = "restoring"
FOLDERS = ("clips", "models", "exports")


def read() -> str:
    try:
        return read_whole(NAME).decode(errors="replace").strip()
    except FileNotFoundError:
        return ""


def write(text: str) -> None:
    store.save(NAME, ContentFile(f"{text}\n".encode()))


def restoring() -> str:
    """What this file says while a backup is being restored into this very database."""
    where = repr([str(connection.settings_dict[part]) for part in ("HOST", "PORT", "NAME")])
    return f"{RESTORING} {hashlib.sha256(where.encode()).hexdigest()[:16]}"


def storage_is_unused() -> bool:
    return not read() and not any(next(store.walk(folder), None) for folder in FOLDERS)

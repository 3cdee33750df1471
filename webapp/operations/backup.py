"""A running site as one archive. docs/backups.md describes its members."""

import fcntl
import functools
import gzip
import io
import json
import tarfile
import tempfile
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import IO

from django.conf import settings
from django.utils import timezone

from kws.formats.shared.tar_streams import add_member
from kws.progress import Progress, Report
from webapp.corpus import withdrawal_list
from webapp.operations import inventory, tables
from webapp.operations.inventory import Entry
from webapp.storage.backend import open_stream, read_whole, store, sync

FORMAT = 1
SUFFIX = ".tar.gz"
ABOUT, DATABASE, FILES = "about.json", "database.jsonl", "files/"


@dataclass(frozen=True, slots=True)
class Backup:
    clips: int
    lost: list[str]  # files that rows name and the storage lacks


def list_beside(archive: Path) -> Path:
    return archive.with_name(settings.WITHDRAWALS_FILE.name)


def back_up(target: Path, report: Report) -> Backup:
    """The archive appears only once it is whole, and only its owner can read it."""
    draft = target.with_name("akylai-unfinished.part")  # always this name, so the next backup replaces a killed one's
    with (settings.DATA_DIR / "backup.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        withdrawal_list.keep_copy(list_beside(target))
        try:
            while (made := _attempt(draft, report)) is None:
                pass
            sync(draft)
            withdrawal_list.keep_copy(list_beside(target))
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    sync(target.parent)
    return made


def _attempt(draft: Path, report: Report) -> Backup | None:
    draft.touch(0o600)
    # Audio hardly compresses. Gzip is here for its checksum.
    with gzip.open(draft, "wb", compresslevel=0) as packed, tarfile.open(fileobj=packed, mode="w") as archive:
        clips, missing = _write(archive, draft.parent, report)
    lost = missing.intersection(inventory.entries()) if missing else set()
    # A clip that was erased meanwhile is on the list of withdrawals. A model or an export may not be.
    if any(entry.kind != "audio" for entry in missing - lost):
        return None
    return Backup(clips - sum(entry.kind == "audio" for entry in missing), sorted(entry.name for entry in lost))


def _write(archive: tarfile.TarFile, folder: Path, report: Report) -> tuple[int, set[Entry]]:
    add = functools.partial(add_member, archive, mode=0o600)
    about = {
        "format": FORMAT,
        "made_at": timezone.now().isoformat(),
        "migrations": tables.schema(),
        "speaker_key": settings.SPEAKER_KEY,
    }
    text = json.dumps(about).encode()
    add(ABOUT, io.BytesIO(text), len(text))
    report(Progress("Reading the database", 0))
    with tempfile.TemporaryFile(dir=folder) as rows, tempfile.TemporaryFile("w+", dir=folder) as listing:
        with tables.snapshot():
            tables.dump(rows)
            total = 0
            for entry in inventory.entries():
                print(json.dumps(astuple(entry)), file=listing)
                total += 1
        size = rows.tell()
        rows.seek(0)
        add(DATABASE, rows, size)
        listing.seek(0)
        clips, missing = 0, set()
        fetched = inventory.overlapped(_fetch, (Entry(*json.loads(line)) for line in listing))
        for done, (entry, content, size) in enumerate(fetched):
            report(Progress("Copying files", done / total))
            clips += entry.kind == "audio"
            if content:
                add(FILES + entry.name, content, size)
            elif entry.kind != "features":
                missing.add(entry)
    return clips, missing


def _fetch(entry: Entry) -> tuple[Entry, IO[bytes] | None, int]:
    try:
        if entry.kind == "export":  # it may not fit in memory
            return entry, open_stream(entry.name), store.size(entry.name)
        content = read_whole(entry.name)
    except FileNotFoundError:
        return entry, None, 0
    return entry, io.BytesIO(content), len(content)

"""Removing clips and speakers so that nothing of them can be read back. `rights` decides when."""

import contextlib
import sqlite3
import uuid
from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta

from django.db import connection, transaction
from django.utils import timezone

from webapp.corpus import withdrawal_list
from webapp.corpus.models import Erasure, speaker_folder
from webapp.storage.backend import store

# A request or a task that began before the erasure may still write a file; none runs for this long.
_IN_FLIGHT = timedelta(minutes=10)
_READER_WAIT_S = 0.05  # a page's query ends within this; a backup's does not
_BATCH = 5000


def note_erasures(erasures: Iterable[Erasure], *, has_files: bool = True) -> None:
    """Call this in the transaction that deletes the rows. The files go once it commits, or at the next sweep."""
    noted = Erasure.objects.bulk_create(erasures, ignore_conflicts=True)
    withdrawal_list.note(noted)
    if noted and has_files:
        transaction.on_commit(lambda: _erase_files(noted))
        transaction.on_commit(_empty_log)


def settle_erasures() -> None:
    """Delete the files of recent erasures again, in case a crash or a late write has left some."""
    withdrawal_list.catch_up()
    now, unsettled = timezone.now(), Erasure.objects.filter(settled=False)
    if batch := list(unsettled.order_by("pk")[:_BATCH]):
        _erase_files(batch)
        if _empty_log():
            done = unsettled.filter(pk__in=[erasure.pk for erasure in batch])
            done.exclude(asked_at__range=(now - _IN_FLIGHT, now + _IN_FLIGHT)).update(settled=True)


def _erase_files(erasures: list[Erasure]) -> None:
    """Each speaker's folder is listed once. Going by the folder also finds files that never got a row."""
    by_speaker: defaultdict[str, set[uuid.UUID | None]] = defaultdict(set)
    for erasure in erasures:
        by_speaker[erasure.speaker_key].add(erasure.clip_uid)
    for key, uids in by_speaker.items():
        folder, whole, stems = speaker_folder(key), None in uids, {uid.hex for uid in uids if uid}
        for name, _written in store.walk(folder):
            if whole or name.removeprefix(f"{folder}/")[:32] in stems:
                store.delete(name)
        if whole:
            with contextlib.suppress(OSError):  # a write in flight; the next sweep finds it
                store.delete(folder)


def _empty_log() -> bool:
    """SQLite's log still has the rows as they were. Writers wait meanwhile, so behind a long reader this gives up."""
    if connection.vendor != "sqlite":
        return True
    with contextlib.closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=_READER_WAIT_S)) as database:
        try:
            busy, *_pages = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        except sqlite3.OperationalError:
            return False
    return not busy

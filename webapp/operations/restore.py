"""An archive of `backup` as a site again, less all that has been withdrawn since."""

import gzip
import json
import os
import tarfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.contrib.admin.models import LogEntry
from django.core.files.base import ContentFile, File
from django.core.management import call_command
from django.db import transaction

from kws.errors import InputError
from kws.formats.shared.tar_streams import files_in
from kws.progress import Progress, Report, portion
from webapp.config import environment
from webapp.config.keys import replace_secret
from webapp.corpus import withdrawal_list
from webapp.corpus.models import Clip, Speaker
from webapp.installation import preparing, storage_owner
from webapp.installation.models import Installation
from webapp.jobs import worker_heartbeats
from webapp.jobs.models import WorkerHeartbeat
from webapp.operations import backup, inventory, tables
from webapp.rights import retention
from webapp.rights.replaying import replay
from webapp.storage.backend import CHUNK_BYTES, store

_IN_MEMORY_BYTES = 16 << 20


@dataclass(frozen=True, slots=True)
class Restored:
    made_at: datetime
    clips: int
    withheld: int  # clips that were withdrawn, deleted or expired after the backup


def restore(archive: Path, *, lists: list[Path], report: Report) -> Restored:
    """Nothing is changed until the archive and the lists have been read through."""
    asked = withdrawal_list.read(lists)
    with preparing.one_at_a_time():
        _require_unused_site()
        about = _check(archive, portion(report, 0, 0.1))
        made_at = datetime.fromisoformat(about["made_at"])
        _adopt_key(about["speaker_key"])
        storage_owner.write(storage_owner.restoring())
        members = _members(archive, portion(report, 0.1, 1))
        next(members)
        models = tables.recreate(about["migrations"])
        with transaction.atomic():
            models.get_model("installation.installation").objects.create(key_print=preparing.key_print())
            tables.load(next(members)[1], models)
        call_command("migrate", verbosity=0)
        held = Clip.objects.count()
        replay(asked, backed_up_at=made_at)
        while retention.erase_expired():
            pass
        _store_files(members)
        withdrawal_list.keep_copy(settings.WITHDRAWALS_FILE)
        if os.access(backup.list_beside(archive), os.W_OK):
            withdrawal_list.keep_copy(backup.list_beside(archive))
        storage_owner.write(str(Installation.objects.get()))
    clips = Clip.objects.count()
    return Restored(made_at, clips, held - clips)


def _require_unused_site() -> None:
    if preparing.has_rows(WorkerHeartbeat) and worker_heartbeats.alive():
        raise InputError("This site is running. Stop it first.")
    if (marked := storage_owner.read()) == storage_owner.restoring():
        return
    if preparing.has_rows(Speaker) or preparing.has_rows(LogEntry):
        raise InputError(
            "This site has data of its own, which a restore would destroy. Restore into a new data folder, "
            "and with PostgreSQL into a new database too."
        )
    if marked and not (preparing.has_rows(Installation) and marked == str(Installation.objects.get())):
        raise InputError(
            f"{store.address('')} is in use by another site. Restore into a new data folder or bucket. "
            f"If that site's database is gone for good, delete {store.address(storage_owner.NAME)} instead."
        )


def _check(archive: Path, report: Report) -> dict[str, Any]:
    try:
        members = _members(archive, report)
        name, content, _ = next(members)
        about = json.load(content) if name == backup.ABOUT else None
        size = archive.stat().st_size
        with archive.open("rb") as file, gzip.open(file) as packed:
            while packed.read(CHUNK_BYTES):
                report(Progress("Checking the archive", file.tell() / size))
    except (EOFError, StopIteration, ValueError, gzip.BadGzipFile, tarfile.TarError, zlib.error) as error:
        raise InputError(f"{archive} is damaged or cut short, or is not from `akylai backup` ({error}).") from error
    if not isinstance(about, dict) or "speaker_key" not in about:
        raise InputError(f"{archive} is not from `akylai backup`.")
    about["migrations"] = [(app, name) for app, name in about["migrations"]]
    if about["format"] > backup.FORMAT or not tables.are_known(about["migrations"]):
        raise InputError("This backup was made by a later version of Akylai. Upgrade first.")
    return about


def _adopt_key(key: str) -> None:
    if environment.text("AKYLAI_SPEAKER_KEY") not in ("", key):
        raise InputError("AKYLAI_SPEAKER_KEY is not this backup's key. Unset it: the backup brings its own.")
    replace_secret(settings.SPEAKER_KEY_FILE, key)
    settings.SPEAKER_KEY = key


def _members(archive: Path, report: Report) -> Iterator[tuple[str, IO[bytes], int]]:
    size = archive.stat().st_size
    with archive.open("rb") as file, tarfile.open(fileobj=file, mode="r:gz") as tar:
        for member in files_in(tar):
            report(Progress("Restoring", file.tell() / size))
            yield member


def _store_files(members: Iterator[tuple[str, IO[bytes], int]]) -> None:
    """Only those that a row still names, so a withdrawn voice is never written at all."""
    wanted = {backup.FILES + entry.name for entry in inventory.entries()}

    def small_files() -> Iterator[tuple[str, File[Any]]]:
        for name, content, size in members:
            if name in wanted and size > _IN_MEMORY_BYTES:
                store.save(name.removeprefix(backup.FILES), File(content))
            elif name in wanted:
                yield name.removeprefix(backup.FILES), ContentFile(content.read())

    for _ in inventory.overlapped(lambda file: store.save(*file), small_files()):
        pass

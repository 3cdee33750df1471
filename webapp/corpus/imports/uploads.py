"""Imports from the console. Files come in pieces, each under the size limit of a request, and a job joins them."""

import contextlib
import uuid
from datetime import timedelta
from pathlib import Path, PurePosixPath

from django.core.files.base import ContentFile
from django.utils import timezone

from kws.errors import InputError
from kws.formats import stream_dataset
from kws.formats.shared.archives import is_archive, unpack
from kws.manifest import Source
from webapp.campaigns.models import WakeWord
from webapp.corpus.balance.tables import clips_url
from webapp.corpus.imports.importing import import_segments
from webapp.jobs import queue
from webapp.jobs.models import ACTIVE_STATES, Job, JobKind
from webapp.jobs.running import Interrupted, Run
from webapp.storage.backend import store

PIECE_BYTES = 3 << 20
MAX_FILES = 2000  # more than this belong in an archive
_ABANDONED_AFTER = timedelta(days=1)


def save_piece(upload: uuid.UUID, *, file: int, piece: int, content: bytes) -> None:
    store.save(_piece_name(upload.hex, file, piece), ContentFile(content))


def start_import(
    word: WakeWord, upload: uuid.UUID, *, listing: list[tuple[str, int]], name: str, licence: str, background: str
) -> Job:
    """`listing` has the names and sizes of what was uploaded, in order."""
    arguments = {"upload": upload.hex, "files": listing, "name": name, "licence": licence, "background": background}
    return queue.enqueue(
        JobKind.IMPORT, f"{word}, {name} ({upload.hex[:4]})", run_import, word_id=word.pk, **arguments
    )[0]


def run_import(
    run: Run, *, word_id: int, upload: str, files: list[tuple[str, int]], name: str, licence: str, background: str
) -> None:
    word = WakeWord.objects.get(pk=word_id)
    try:
        folder = run.job.scratch / _safe_name(name)
        folder.mkdir()
        for index, (file_name, size) in enumerate(files):
            run.report("Unpacking", 0.1 * index / len(files))
            _join(upload, index, size, target=folder / _safe_name(file_name))
        segments = stream_dataset(folder, background=Source(background), word=word.text)
        report = import_segments(
            segments, word=word, licence=licence, progress=lambda done: run.report("Importing", 0.1 + 0.9 * done)
        )
    except InputError as error:
        _remove(upload)
        raise InputError(str(error).replace(f"{run.job.scratch}/", "")) from error
    except Interrupted:
        if not Job.objects.filter(pk=run.job.pk, state__in=ACTIVE_STATES).exists():
            _remove(upload)
        raise
    run.job.outcome, run.job.result_url = str(report).replace(f"{run.job.scratch}/", ""), clips_url(word)
    with run.publishing():
        pass
    _remove(upload)


def remove_abandoned() -> None:
    waiting = {job.arguments["upload"] for job in Job.objects.filter(kind=JobKind.IMPORT, state__in=ACTIVE_STATES)}
    pieces = [(name.split("/")[1], written) for name, written in store.walk("uploads")]
    recent = {upload for upload, written in pieces if written > timezone.now() - _ABANDONED_AFTER}
    for upload in {upload for upload, _ in pieces} - recent - waiting:
        _remove(upload)


def _join(upload: str, index: int, size: int, *, target: Path) -> None:
    if target.exists():
        target = target.with_name(f"{index}-{target.name}")
    try:
        with target.open("wb") as whole:
            for piece in range(-(-size // PIECE_BYTES)):
                whole.writelines(store.read(_piece_name(upload, index, piece)))
    except FileNotFoundError as error:
        raise InputError(f"{target.name} is no longer on the server in full. Upload it again.") from error
    if is_archive(target):
        unpack(target, target.parent)
        target.unlink()


def _safe_name(name: str) -> str:
    return PurePosixPath(name.replace("\\", "/").replace("\0", "")).name.lstrip(".")[-100:] or "upload"


def _piece_name(upload: str, file: int, piece: int) -> str:
    return f"uploads/{upload}/{file}-{piece}"


def _remove(upload: str) -> None:
    with contextlib.suppress(OSError):
        for name, _ in store.walk(f"uploads/{upload}"):
            store.delete(name)
        store.delete(f"uploads/{upload}")

"""Files for an import come from the console in pieces, each under the size limit of a request."""

import contextlib
import uuid
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path, PurePosixPath

from django.core.files.base import ContentFile
from django.utils import timezone
from django.utils.translation import gettext as _

from kws.errors import InputError
from kws.formats.folder import may_be_audio
from kws.formats.shared.archives import is_archive, unpack, without_wrapper
from webapp.corpus.imports.report import UNREADABLE
from webapp.jobs.models import ACTIVE_STATES, Job, JobKind
from webapp.storage.backend import store

PIECE_BYTES = 3 << 20
MAX_FILES = 2000  # more than this belong in an archive
_ABANDONED_AFTER = timedelta(days=1)
_MAX_NAME_BYTES = 200  # file systems allow 255


def save_piece(upload: uuid.UUID, *, file: int, piece: int, content: bytes) -> None:
    store.save(_piece_name(upload.hex, file, piece), ContentFile(content))


def assemble(upload: str, files: Iterable[tuple[str, int]], *, folder: Path, are_takes: bool) -> None:
    """Fill a new folder with the uploaded files of these names and sizes, unpacked. No file replaces another."""
    unpacked = []
    folder.mkdir(parents=True)
    for index, (file_name, size) in enumerate(files):
        file = _free_path(folder, safe_name(file_name))
        _join(upload, index, size, target=file)
        if is_archive(file):
            contents = folder.with_name(".unpacked") / str(index) / (file.name.partition(".")[0] or "archive")
            contents.mkdir(parents=True)
            try:
                unpack(file, contents)
            except InputError as error:
                raise InputError(UNREADABLE % {"detail": error}) from error
            file.unlink()
            unpacked.append(contents)
    for contents in unpacked:
        if are_takes:
            _place_takes(contents, folder)
        else:
            _place_data(contents, folder, is_only_archive=len(unpacked) == 1)


def remove(upload: str) -> None:
    with contextlib.suppress(OSError):
        for name, _written in store.walk(f"uploads/{upload}"):
            store.delete(name)
        store.delete(f"uploads/{upload}")


def remove_abandoned() -> None:
    waiting = {job.arguments["upload"] for job in Job.objects.filter(kind=JobKind.IMPORT, state__in=ACTIVE_STATES)}
    pieces = [(name.split("/")[1], written) for name, written in store.walk("uploads")]
    recent = {upload for upload, written in pieces if written > timezone.now() - _ABANDONED_AFTER}
    for upload in {upload for upload, _written in pieces} - recent - waiting:
        remove(upload)


def _join(upload: str, index: int, size: int, *, target: Path) -> None:
    try:
        with target.open("wb") as whole:
            for piece in range(-(-size // PIECE_BYTES)):
                whole.writelines(store.read(_piece_name(upload, index, piece)))
    except FileNotFoundError as error:
        message = _("%(name)s is no longer on the server in full. Upload it again.")
        raise InputError(message % {"name": target.name}) from error


def _place_data(contents: Path, folder: Path, *, is_only_archive: bool) -> None:
    """An archive is a subfolder, unless all the other uploads may be tables that belong beside its files."""
    entries = list(contents.iterdir())
    names = {entry.name for entry in entries}
    if is_only_archive and not any(other.name in names or may_be_audio(other) for other in folder.iterdir()):
        for entry in entries:
            entry.rename(folder / entry.name)
    else:
        contents.rename(_free_path(folder, contents.name))


def _place_takes(contents: Path, folder: Path) -> None:
    """Each of an archive's folders is a speaker, and its loose files are one more."""
    contents = without_wrapper(contents)
    for entry in list(contents.iterdir()):
        if entry.is_dir():
            entry.rename(_free_path(folder, entry.name))
    contents.rename(_free_path(folder, contents.name))


def _free_path(folder: Path, name: str) -> Path:
    path, number = folder / name, 1
    while path.exists():
        number += 1
        path = folder / f"{number}-{name}"
    return path


def safe_name(name: str) -> str:
    plain = PurePosixPath(name.replace("\\", "/").replace("\0", "")).name.encode(errors="replace")
    return plain[-_MAX_NAME_BYTES:].decode(errors="ignore").lstrip(".") or "upload"


def _piece_name(upload: str, file: int, piece: int) -> str:
    return f"uploads/{upload}/{file}-{piece}"

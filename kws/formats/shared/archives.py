"""Unpacking ZIP and tar files that someone else made."""

import shutil
import tarfile
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from kws.errors import InputError

# Audio hardly compresses, so an honest archive is far below this; one of silent WAVs is refused with the bombs.
MAX_EXPANSION = 50
_ALWAYS_ALLOWED_BYTES = 100 << 20
MAX_MEMBERS = 2_000_000


def is_archive(path: Path) -> bool:
    return path.is_file() and path.name.lower().endswith((".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz"))


@contextmanager
def unpacked(path: Path, *, scratch: Path | None = None) -> Iterator[Path]:
    """The path itself or, for an archive, a temporary folder of the same name with its files."""
    if not is_archive(path):
        yield path
        return
    with tempfile.TemporaryDirectory(dir=scratch) as parent:
        folder = Path(parent) / (path.name.partition(".")[0] or "archive")
        folder.mkdir()
        unpack(path, folder)
        yield folder


def without_wrapper(folder: Path) -> Path:
    """An archive is often made from one folder, which then holds all of its files. It is not a speaker."""
    inside = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
    return inside[0] if len(inside) == 1 and inside[0].is_dir() else folder


def unpack(archive: Path, folder: Path) -> None:
    """Write the archive's plain files below `folder`. Links and devices are passed over."""
    room = min(max(archive.stat().st_size * MAX_EXPANSION, _ALWAYS_ALLOWED_BYTES), shutil.disk_usage(folder).free)
    try:
        for count, (name, size, content) in enumerate(_members(archive)):
            parts = PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/")).parts
            if not parts or parts[0].startswith("/") or ".." in parts:
                raise InputError(f"{archive.name} tries to write outside its folder: {name}")
            room -= size  # both libraries stop reading at the size that a member declares
            if room < 0 or count >= MAX_MEMBERS:
                raise InputError(
                    f"{archive.name} expands to more than {MAX_EXPANSION} times its size, more than the disk has "
                    f"free, or more than {MAX_MEMBERS} files. Unpack it yourself if you trust it."
                )
            target = folder.joinpath(*parts)
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as file:
                shutil.copyfileobj(content, file)
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, OSError, RuntimeError) as error:
        raise InputError(f"{archive.name} cannot be unpacked: {error}") from error


def _members(archive: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    if archive.suffix.lower() == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    with zipped.open(entry) as content:
                        yield _zip_name(entry), entry.file_size, content
    else:
        with tarfile.open(archive, "r|*") as tarred:
            for member in tarred:
                if member.isfile() and (file := tarred.extractfile(member)):
                    yield member.name, member.size, file


def _zip_name(entry: zipfile.ZipInfo) -> str:
    """Without the UTF-8 flag, a name is UTF-8 all the same from macOS, and CP866 from a Russian Windows."""
    if entry.flag_bits & 0x800:
        return entry.filename
    raw = entry.filename.encode("cp437")
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("cp866")

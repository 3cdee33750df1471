"""Where clips, models and exports are kept: a folder here, or a bucket (see `bucket`). Both behave alike."""

import errno
import io
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Protocol, cast

from django.core.files.base import File
from django.core.files.storage import FileSystemStorage, default_storage

CHUNK_BYTES = 1 << 18
# Files stop short of the end of the disk, so that the database can still record a withdrawal.
RESERVE_BYTES = 64 << 20


class Store(Protocol):
    """A missing file is a `FileNotFoundError`, and any other failure an `OSError`."""

    def save(self, name: str, content: File[Any]) -> str:
        """Replace any file of this name. The new one appears whole, and is durable by the time this returns."""

    def read(self, name: str, start: int = 0, end: int | None = None) -> Iterator[bytes]: ...

    def size(self, name: str) -> int: ...

    def delete(self, name: str) -> None: ...

    def walk(self, folder: str) -> Iterator[tuple[str, datetime]]:
        """Each file below this folder, with the time when it was written."""

    def mirror(self, names: Iterable[str], scratch: Path) -> Path:
        """A local folder under which those of these files that exist can be read. Any copies go in `scratch`."""

    def address(self, name: str) -> str:
        """Where an operator finds this file."""

    def require_room(self) -> None: ...


store = cast(Store, default_storage)


def read_whole(name: str) -> bytes:
    return b"".join(store.read(name))


def open_stream(name: str) -> io.BufferedReader:
    """A file of any size, to be read from its start to its end."""
    return io.BufferedReader(_Chunks(store.read(name)))


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = chunks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        count = min(len(buffer), len(rest))
        buffer[:count], self._rest = rest[:count], rest[count:]
        return count


class ScratchFile(File[Any]):
    """A large file that is of no further use where it is. Local storage moves it, where it would copy another."""

    def __init__(self, path: Path) -> None:
        super().__init__(path.open("rb"), str(path))

    def temporary_file_path(self) -> str:
        return str(self.name)


class FolderStorage(FileSystemStorage):
    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: File[Any]) -> str:
        self.require_room()
        # A new folder, like a new file, is an entry in the folder above it.
        new_folders = [folder for folder in Path(name).parents if not self.exists(str(folder))]
        draft = f"{name}.{secrets.token_hex(4)}.part"
        try:
            super()._save(draft, content)  # type: ignore[misc]  # the hook that Django documents for subclasses
            sync(Path(self.path(draft)))
            Path(self.path(draft)).replace(self.path(name))
        except OSError:
            self.delete(draft)
            raise
        for folder in Path(name).parents[: len(new_folders) + 1]:
            sync(Path(self.path(str(folder))))
        return name

    def read(self, name: str, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        with self.open(name) as file:
            file.seek(start)
            while chunk := file.read(CHUNK_BYTES if end is None else min(CHUNK_BYTES, end - file.tell())):
                yield chunk

    def walk(self, folder: str) -> Iterator[tuple[str, datetime]]:
        for parent, _, names in os.walk(self.path(folder)):
            for path in (Path(parent, name) for name in names):
                try:
                    written = datetime.fromtimestamp(path.stat().st_mtime, UTC)
                except FileNotFoundError:
                    continue
                yield str(path.relative_to(self.location)), written

    def mirror(self, names: Iterable[str], scratch: Path) -> Path:
        return Path(self.location)

    def address(self, name: str) -> str:
        return self.path(name)

    def require_room(self) -> None:
        root = Path(self.location)
        if shutil.disk_usage(root if root.exists() else root.parent).free < RESERVE_BYTES:
            raise OSError(errno.ENOSPC, f"The disk has under {RESERVE_BYTES >> 20} MB free")


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

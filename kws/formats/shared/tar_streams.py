"""Tar files of any number of members in flat memory. Left alone, `tarfile` keeps an entry for each."""

import tarfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

_CHUNK_BYTES = 1 << 20


class TarWriter:
    """A new tar file. `tarfile` makes the headers; its own copying, 16 kB at a time, would take most of an export."""

    def __init__(self, path: Path, *, mtime: int = 0) -> None:
        self._file, self._mtime, self.offset = path.open("wb", buffering=_CHUNK_BYTES), mtime, 0

    def add(self, name: str, content: IO[bytes], size: int, *, also: Callable[[bytes], object] | None = None) -> None:
        """`also` is given the content as it passes."""
        member = tarfile.TarInfo(name)
        member.size, member.mtime = size, self._mtime
        self.offset += self._file.write(member.tobuf(tarfile.GNU_FORMAT if name.isascii() else tarfile.PAX_FORMAT))
        end = self.offset + size
        while self.offset < end:
            if not (chunk := content.read(min(end - self.offset, _CHUNK_BYTES))):
                raise OSError(f"{name} was cut short while it was read.")
            self.offset += self._file.write(chunk)
            if also:
                also(chunk)
        self.offset += self._file.write(bytes(-size % tarfile.BLOCKSIZE))

    def close(self) -> None:
        if not self._file.closed:
            with self._file:
                ending = 2 * tarfile.BLOCKSIZE
                self._file.write(bytes(ending + -(self.offset + ending) % tarfile.RECORDSIZE))


def add_member(archive: tarfile.TarFile, name: str, content: IO[bytes], size: int, *, mode: int = 0o644) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mode, member.mtime = size, mode, int(time.time())
    archive.addfile(member, content)
    _forget(archive)


def files_in(archive: tarfile.TarFile) -> Iterator[tuple[str, IO[bytes], int]]:
    """Each plain file's name, content and size."""
    while member := archive.next():
        _forget(archive)
        if member.isfile() and (content := archive.extractfile(member)):
            yield member.name, content, member.size


def _forget(archive: tarfile.TarFile) -> None:
    archive.members.clear()  # type: ignore[attr-defined]

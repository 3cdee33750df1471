"""Tar files of any number of members in flat memory. Left alone, `tarfile` keeps an entry for each."""

import tarfile
import time
from collections.abc import Iterator
from typing import IO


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

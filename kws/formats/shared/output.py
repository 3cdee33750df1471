"""Where a writer's files go: into a folder, or straight into one tar file."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from kws.formats.shared.tar_streams import TarWriter

CHECKSUMS = "SHA256SUMS"


class Output:
    """A writer makes its tables in `folder`, and hands audio to `add`."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self._checksums = (folder / CHECKSUMS).open("w", encoding="utf-8")

    def add(self, name: str, content: BinaryIO, size: int) -> None:
        (target := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as file:
            shutil.copyfileobj(content, file)

    def done_with(self, path: Path) -> None:
        """This large file in `folder` will not change any more."""

    def finish(self) -> None:
        for path in self._files():
            with path.open("rb") as file:
                self._note(hashlib.file_digest(file, "sha256").hexdigest(), str(path.relative_to(self.folder)))
        self._checksums.close()

    def close(self) -> None:
        self._checksums.close()

    def _note(self, sha256: str, name: str) -> None:
        self._checksums.write(f"{sha256}  {name}\n")

    def _files(self) -> Iterator[Path]:
        for parent, folders, names in os.walk(self.folder):
            folders.sort()
            paths = (Path(parent, name) for name in sorted(names))
            yield from (path for path in paths if path != self.folder / CHECKSUMS)


class TarOutput(Output):
    """The archive unpacks to a folder of the same name and content. Audio is written once, and in no small files."""

    def __init__(self, folder: Path, archive: Path) -> None:
        super().__init__(folder)
        self._tar, self._root = TarWriter(archive, mtime=int(time.time())), folder.name
        self.offsets: dict[str, int] = {}  # in the archive, of the files that were made in `folder`

    def add(self, name: str, content: BinaryIO, size: int) -> None:
        digest = hashlib.sha256()
        self._tar.add(f"{self._root}/{name}", content, size, also=digest.update)
        self._note(digest.hexdigest(), name)

    def done_with(self, path: Path) -> None:
        name = str(path.relative_to(self.folder))
        self.offsets[name] = self._tar.offset
        with path.open("rb") as file:
            self.add(name, file, path.stat().st_size)
        path.unlink()

    def finish(self) -> None:
        for path in self._files():
            self.done_with(path)
        self._checksums.close()
        with (path := self.folder / CHECKSUMS).open("rb") as file:
            self._tar.add(f"{self._root}/{CHECKSUMS}", file, path.stat().st_size)
        self._tar.close()

    def close(self) -> None:
        super().close()
        self._tar.close()

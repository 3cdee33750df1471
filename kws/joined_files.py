"""Audio files that were joined end to end, as recorded radio is. A decoder would stop after the first of them."""

import io
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, BinaryIO

# How a file of each container begins. MP3 and AAC need none: their decoders read on.
_HEADERS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        rb"OggS\0\x02.{20}\x01.(?:OpusHead|\x01vorbis|\x7fFLAC|Speex)",
        rb"RIFF.{4}WAVE",
        rb"fLaC[\0\x80]\0\0\x22",
        rb"\x1aE\xdf\xa3.{1,8}B\x86\x81\x01",  # WebM
        rb"\0\0\0[\x10-\x40]ftyp(?:iso|mp4|M4A|3gp|qt )",
    )
]
_HEADER_BYTES = 40
# The tracks of one Ogg file have their headers side by side. A file with any audio is longer than this.
_MIN_PART_BYTES = 100
_CHUNK_BYTES = 1 << 20


def parts_of(file: BinaryIO) -> Iterator[BinaryIO]:
    """The file itself or, if it is several of one kind, each of them. Only one can be read at a time."""
    size = file.seek(0, io.SEEK_END)
    starts = list(_starts(file, size))
    if len(starts) == 1:
        file.seek(0)
        yield file
    else:
        for start, end in pairwise([*starts, size]):
            yield io.BufferedReader(_Part(file, start, end))


def _starts(file: BinaryIO, size: int) -> Iterator[int]:
    yield 0
    file.seek(0)
    first = file.read(_HEADER_BYTES)
    header = next((header for header in _HEADERS if header.match(first)), None)
    is_one_wav = first.startswith(b"RIFF") and int.from_bytes(first[4:8], "little") + 8 == size
    if header is None or is_one_wav:
        return
    last = 0
    for offset in range(0, size, _CHUNK_BYTES):
        file.seek(offset)
        for found in header.finditer(file.read(_CHUNK_BYTES + _HEADER_BYTES)):
            if offset + found.start() >= last + _MIN_PART_BYTES:
                last = offset + found.start()
                yield last


class _Part(io.RawIOBase):
    def __init__(self, file: BinaryIO, start: int, end: int) -> None:
        self._file, self._start, self._size, self._position = file, start, end - start, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._size)[whence], 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._start + self._position)
        content = self._file.read(max(min(len(buffer), self._size - self._position), 0))
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)

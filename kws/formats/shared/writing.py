"""What the writers of all formats share."""

import hashlib
import io
import sqlite3
import tempfile
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TypeAlias

import soundfile

from kws.audio import SAMPLE_RATE, header_of, open_audio, plain_wav_frames, read_blocks, to_pcm16
from kws.formats.shared.output import Output
from kws.manifest import Segment

Recordings: TypeAlias = Iterable[list[Segment]]  # the segments of one recording and one split at a time
Skip: TypeAlias = Callable[[Iterable[Segment], str], None]  # is told what was left out, and why

_MAX_NAME_BYTES = 200  # a file's name may have 255
NAMES_SCHEMA = "CREATE TABLE names (kind, name, PRIMARY KEY (kind, name)) WITHOUT ROWID;"


def plain_name(text: str) -> str:
    """Safe as a file name, as a Kaldi key and as a WebDataset key, which ends at the first dot."""
    if text.isascii() and text.replace("-", "").isalnum():
        return text[-100:]
    plain = "".join(each if each == "-" or unicodedata.category(each)[0] in "LMN" else "_" for each in text)
    return plain[-100:].encode()[-_MAX_NAME_BYTES:].decode(errors="ignore") or "_"


def plain_speaker(segment: Segment) -> str:
    """An id that had to be changed ends in a digest of the original, so that two speakers never become one."""
    if (plain := plain_name(segment.speaker)) == segment.speaker:
        return plain
    return f"{plain}_{hashlib.sha256(segment.speaker.encode(errors='backslashreplace')).hexdigest()[:6]}"


def unique_name(database: sqlite3.Connection, kind: str, wanted: str) -> str:
    """Two data sets may use the same ids, and a file system may ignore letter case."""
    name, copies = wanted, 1
    while not database.execute("INSERT OR IGNORE INTO names VALUES (?, ?)", (kind, name.casefold())).rowcount:
        copies += 1
        name = f"{wanted}-{copies}"
    return name


@dataclass(frozen=True, slots=True)
class Audio:
    """An open file, at its start."""

    file: BinaryIO
    size: int
    duration_s: float
    format: str  # of a WAV file's samples


@contextmanager
def as_wav(source: Path, *, scratch: Path, any_wav: bool = False) -> Iterator[Audio]:
    """The file as 16 kHz mono PCM16, or with `any_wav` as it is if it is any WAV file."""
    with open_audio(source) as file:
        if frames := plain_wav_frames(file):
            yield rewound(file, frames / SAMPLE_RATE, "PCM_16")
            return
        info = header_of(file)
        standard = info and (info.samplerate, info.channels, info.subtype) == (SAMPLE_RATE, 1, "PCM_16")
        if info and info.format in ("WAV", "WAVEX") and (any_wav or standard):
            yield rewound(file, info.frames / info.samplerate, info.subtype)
            return
    with tempfile.TemporaryFile(dir=scratch) as converted:
        with soundfile.SoundFile(converted, "w", SAMPLE_RATE, 1, "PCM_16", format="WAV") as wav:
            for block in read_blocks(source):
                wav.write(to_pcm16(block))
            frames = wav.frames
        yield rewound(converted, frames / SAMPLE_RATE, "PCM_16")


def rewound(file: BinaryIO, duration_s: float, format: str) -> Audio:
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    return Audio(file, size, duration_s, format)


def add_as_wav(source: Path, out: Output, name: str) -> float:
    """Returns its seconds."""
    with as_wav(source, scratch=out.folder) as wav:
        out.add(name, wav.file, wav.size)
        return wav.duration_s


def within(segments: list[Segment], duration_s: float, skip: Skip) -> list[tuple[Segment, float]]:
    """The segments that start inside their recording, each with its end."""
    skip([segment for segment in segments if segment.start_s >= duration_s], "it starts after its recording's end")
    return [(s, min(s.end_s or duration_s, duration_s)) for s in segments if s.start_s < duration_s]

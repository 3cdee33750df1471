"""What the writers of all formats share."""

import hashlib
import shutil
import sqlite3
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeAlias

import soundfile

from kws.audio import SAMPLE_RATE, header_of, open_audio, read_blocks, to_pcm16
from kws.manifest import Segment

Recordings: TypeAlias = Iterable[list[Segment]]  # the segments of one recording and one split at a time
Skip: TypeAlias = Callable[[Iterable[Segment], str], None]  # is told what was left out, and why

_MAX_NAME_BYTES = 200  # a file's name may have 255
NAMES_SCHEMA = "CREATE TABLE names (kind, name, PRIMARY KEY (kind, name)) WITHOUT ROWID;"


def plain_name(text: str) -> str:
    """Safe as a file name, as a Kaldi key and as a WebDataset key, which ends at the first dot."""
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


def copy_as_wav(source: Path, target: Path, *, any_wav: bool = False) -> tuple[float, str]:
    """Write 16 kHz mono PCM16, or with `any_wav` keep a WAV file as it is. Returns its seconds and sample format."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with open_audio(source) as file:
        info = header_of(file)
        standard = info and (info.samplerate, info.channels, info.subtype) == (SAMPLE_RATE, 1, "PCM_16")
        if info and info.format in ("WAV", "WAVEX") and (any_wav or standard):
            file.seek(0)
            with target.open("wb") as copy:
                shutil.copyfileobj(file, copy)
            return info.frames / info.samplerate, info.subtype
    try:
        with soundfile.SoundFile(target, "w", SAMPLE_RATE, 1, "PCM_16", format="WAV") as wav:
            for block in read_blocks(source):
                wav.write(to_pcm16(block))
            return wav.frames / SAMPLE_RATE, "PCM_16"
    except BaseException:
        target.unlink(missing_ok=True)
        raise


def within(segments: list[Segment], duration_s: float, skip: Skip) -> list[tuple[Segment, float]]:
    """The segments that start inside their recording, each with its end."""
    skip([segment for segment in segments if segment.start_s >= duration_s], "it starts after its recording's end")
    return [(s, min(s.end_s or duration_s, duration_s)) for s in segments if s.start_s < duration_s]

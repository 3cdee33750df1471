"""Kaldi data directories: one, or one for each split in folders named after them."""

import math
import os
import sqlite3
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from kws.errors import InputError
from kws.formats.folder import children
from kws.formats.shared.tables import find, read_lines, scratch_database, split_named
from kws.formats.shared.writing import NAMES_SCHEMA, Recordings, Skip, copy_as_wav, plain_name, unique_name, within
from kws.manifest import Recording, Segment, Source, Split

# Ours, and optional: without it, noise and untranscribed speech could not be told from utterances.
_SOURCES = "utt2source"
_TABLES = ("wav.scp", "segments", "text", "utt2spk", _SOURCES)
_ROWS_SCHEMA = "CREATE TABLE rows (name, key, value, line, PRIMARY KEY (name, key)) WITHOUT ROWID;"


def recognises(folder: Path) -> bool:
    if find(folder, "wav.scp"):
        return True
    parts = [child for child in children(folder) if child.is_dir()]
    return bool(parts) and all(split_named(part.name) and find(part, "wav.scp") for part in parts)


def read(folder: Path) -> Iterator[Segment]:
    if find(folder, "wav.scp"):
        yield from _read_directory(folder, None)
    else:
        for part in filter(Path.is_dir, children(folder)):
            yield from _read_directory(part, split_named(part.name))


def _read_directory(folder: Path, split: Split | None) -> Iterator[Segment]:
    with scratch_database(_ROWS_SCHEMA) as database:
        tables = _Tables(database, folder)
        for key, value, place in tables.rows("segments" if "segments" in tables else "wav.scp"):
            recording_id, start_s, end_s = _span(value, place) if "segments" in tables else (key, 0.0, None)
            if not (entry := tables.get("wav.scp", recording_id)):
                raise InputError(f"{place}: recording {recording_id} is not in wav.scp.")
            if not (text := tables.get("text", key)):
                raise InputError(f"{folder / 'text'} has no line for utterance {key}.")
            # With no speakers named, a recording is the most that is known to be one voice.
            speaker = tables.get("utt2spk", key) if "utt2spk" in tables else (f"{folder.name}/{recording_id}", "")
            if not (speaker and speaker[0]):
                raise InputError(f"{folder / 'utt2spk'} names no speaker for utterance {key}.")
            source, source_place = tables.get(_SOURCES, key) or (Source.BASE_NEG, "")
            if source not in list(Source):
                raise InputError(f"{source_place}: expected one of {', '.join(Source)}.")
            recording = Recording(recording_id, _audio_path(*entry, folder))
            yield Segment(key, recording, speaker[0], Source(source), text[0], start_s, end_s, split)


class _Tables:
    def __init__(self, database: sqlite3.Connection, folder: Path) -> None:
        self._database = database
        self._paths = {name: path for name in _TABLES if (path := find(folder, name))}
        for name, path in self._paths.items():
            for number, line in read_lines(path):
                key, *rest = line.strip().split(maxsplit=1)
                row = (name, key, "".join(rest), number)
                is_new = database.execute("INSERT OR IGNORE INTO rows VALUES (?, ?, ?, ?)", row).rowcount
                if not is_new and (earlier := self.get(name, key)) and earlier[0] != row[2]:
                    raise InputError(f"{path}, line {number}: {key} already has another entry.")

    def __contains__(self, name: str) -> bool:
        return name in self._paths

    def get(self, name: str, key: str) -> tuple[str, str] | None:
        """The value, and its place for an error message."""
        row = self._database.execute("SELECT value, line FROM rows WHERE name = ? AND key = ?", (name, key)).fetchone()
        return (row[0], f"{self._paths[name]}, line {row[1]}") if row else None

    def rows(self, name: str) -> Iterator[tuple[str, str, str]]:
        for key, value, line in self._database.execute("SELECT key, value, line FROM rows WHERE name = ?", (name,)):
            yield key, value, f"{self._paths[name]}, line {line}"


def _audio_path(value: str, place: str, folder: Path) -> Path:
    if value.endswith("|"):
        raise InputError(f"{place}: this is a shell command, and those are never run. Name an audio file instead.")
    if not value or "\0" in value or len(value) > 1000:
        raise InputError(f"{place}: expected a recording id and a path.")
    path = Path(value.replace("\\", "/"))
    # Kaldi's own recipes write paths from the working directory. `Path.exists` would raise for too long a name.
    return next(filter(os.path.exists, [folder / path, path]), folder / path)


def _span(value: str, place: str) -> tuple[str, float, float | None]:
    try:
        key, start, end = value.split()
        start_s, end_s = float(start), float(end)
    except ValueError as error:
        raise InputError(f"{place}: expected utterance, recording, start and end, with times like 1.25.") from error
    if end_s == -1 and 0 <= start_s < math.inf:  # Kaldi's "to the end"
        return key, start_s, None
    if not 0 <= start_s < end_s < math.inf:
        raise InputError(f"{place}: a segment cannot run from {start} to {end} s.")
    return key, start_s, end_s


def write(recordings: Recordings, out: Path, skip: Skip) -> None:
    """Paths in `wav.scp` are relative to their directory."""
    with scratch_database(f"{NAMES_SCHEMA} CREATE TABLE lines (file, key, value)") as database:
        for segments in recordings:
            part, recording = Path(segments[0].split or ""), segments[0].recording
            name = unique_name(database, "recording", plain_name(recording.id))
            try:
                duration_s, _ = copy_as_wav(recording.path, out / part / f"audio/{name}.wav")
            except InputError as error:
                skip(segments, str(error))
                continue
            lines = [("wav.scp", name, f"audio/{name}.wav"), ("reco2dur", name, _seconds(duration_s))]
            for segment, end_s in within(segments, duration_s, skip):
                speaker, key = plain_name(segment.speaker), plain_name(segment.id)
                key = unique_name(database, "utterance", key if key.startswith(f"{speaker}-") else f"{speaker}-{key}")
                lines += [
                    ("segments", key, f"{name} {_seconds(segment.start_s)} {_seconds(end_s)}"),
                    ("text", key, " ".join(segment.text.split())),
                    ("utt2spk", key, speaker),
                    ("spk2utt", speaker, key),
                    ("utt2dur", key, _seconds(end_s - segment.start_s)),
                    (_SOURCES, key, segment.source),
                ]
            database.executemany("INSERT INTO lines VALUES (?, ?, ?)", [(str(part / f), *rest) for f, *rest in lines])
        for file, rows in groupby(database.execute("SELECT * FROM lines ORDER BY file, key, value"), itemgetter(0)):
            with (out / file).open("w", encoding="utf-8") as table:
                for key, own in groupby(rows, itemgetter(1)):
                    print(key, *(row[2] for row in own), file=table)


def _seconds(value: float) -> str:
    return f"{value:.7f}".rstrip("0").rstrip(".")  # a sample is 0.0000625 s

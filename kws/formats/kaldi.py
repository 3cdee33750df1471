"""Kaldi data directories."""

import functools
import os
import sqlite3
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from kws.errors import InputError
from kws.formats.shared.output import Output
from kws.formats.shared.tables import find, read_lines, scratch_database
from kws.formats.shared.word_times import CTM_NAME, append_ctm
from kws.formats.shared.writing import (
    NAMES_SCHEMA,
    Recordings,
    Skip,
    add_as_wav,
    plain_name,
    plain_speaker,
    unique_name,
    within,
)
from kws.manifest import MAX_TIME_S, Recording, Segment, Source
from kws.notices import Notice, Notify, Reason, log_notice

MAX_DEPTH = 3  # of a data directory in its recipe, as in data/local/train
# Ours, and optional: without it, noise and untranscribed speech could not be told from utterances.
_SOURCES = "utt2source"
_TABLES = ("wav.scp", "segments", "text", "utt2spk", _SOURCES)
_ROWS_SCHEMA = "CREATE TABLE rows (name, key, value, line, PRIMARY KEY (name, key)) WITHOUT ROWID;"


def recognises(folder: Path) -> bool:
    return bool(_table(folder, "wav.scp"))


def read(folder: Path, notify: Notify = log_notice) -> Iterator[Segment]:
    """An utterance that one of the tables lacks is left out, as Kaldi's `fix_data_dir.sh` does."""
    with scratch_database(_ROWS_SCHEMA) as database:
        tables = _Tables(database, folder)
        if "text" not in tables:
            raise InputError(f"{folder} has a wav.scp and no file named text, so it does not say what is spoken.")
        utterances = "segments" if "segments" in tables else "wav.scp"
        for key, value, place in tables.rows(utterances):
            recording_id, start_s, end_s = _span(value, place) if "segments" in tables else (key, 0.0, None)
            entry, text = tables.get("wav.scp", recording_id), tables.get("text", key)
            # With no speakers named, a recording is the most that is known to be one voice.
            speaker = tables.get("utt2spk", key) if "utt2spk" in tables else (f"{folder.name}/{recording_id}", "")
            if not (entry and text and speaker and speaker[0]):
                notify(Notice(key, Reason.NO_LINE, "wav.scp" if not entry else "text" if not text else "utt2spk"))
                continue
            source, source_place = tables.get(_SOURCES, key) or (Source.BASE_NEG, "")
            if source.lower() not in list(Source):
                raise InputError(f"{source_place}: expected one of {', '.join(Source)}.")
            recording = Recording(recording_id, _audio_path(*entry, folder))
            yield Segment(key, recording, speaker[0], Source(source.lower()), text[0], start_s, end_s)
        for key, _, _ in tables.rows("text"):
            if not tables.get(utterances, key):
                notify(Notice(key, Reason.NO_LINE, utterances))


def audio_paths(folder: Path) -> Iterator[Path]:
    """All that `wav.scp` names, whether an utterance uses it or not."""
    for _, value, _ in _entries(path) if (path := _table(folder, "wav.scp")) else ():
        if _is_path(value):
            yield _audio_path(value, "", folder)


def _table(folder: Path, name: str) -> Path | None:
    """Notepad adds `.txt` to a name."""
    return next((path for each in (name, f"{name}.txt") if (path := find(folder, each)) and path.is_file()), None)


def _entries(path: Path) -> Iterator[tuple[str, str, int]]:
    for number, line in read_lines(path):
        key, *rest = line.strip().split(maxsplit=1)
        yield key, "".join(rest), number


class _Tables:
    def __init__(self, database: sqlite3.Connection, folder: Path) -> None:
        self._database = database
        self._paths = {name: path for name in _TABLES if (path := _table(folder, name))}
        for name, path in self._paths.items():
            for key, value, number in _entries(path):
                row = (name, key, value, number)
                is_new = database.execute("INSERT OR IGNORE INTO rows VALUES (?, ?, ?, ?)", row).rowcount
                if not is_new and (earlier := self.get(name, key)) and earlier[0] != value:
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


def _is_path(value: str) -> bool:
    return 0 < len(value) <= 1000 and "\0" not in value and not value.endswith("|")


def _audio_path(value: str, place: str, folder: Path) -> Path:
    if value.endswith("|"):
        raise InputError(f"{place}: this is a shell command, and those are never run. Name an audio file instead.")
    if not _is_path(value):
        raise InputError(f"{place}: expected a recording id and a path.")
    path = Path(value.strip('"').replace("\\", "/"))
    # Kaldi's own recipes write paths from the recipe's root. `Path.exists` would raise for too long a name.
    candidates = (base / path for base in (folder, *folder.parents[:MAX_DEPTH], Path.cwd()))
    return next(filter(os.path.exists, candidates), folder / path)


def _span(value: str, place: str) -> tuple[str, float, float | None]:
    try:
        key, start, end, *channel = value.split()
        start_s, end_s = float(start), float(end)
        if len(channel) > 1 or not all(name.isalnum() for name in channel):
            raise ValueError(value)
    except ValueError as error:
        raise InputError(f"{place}: expected utterance, recording, start and end, with times like 1.25.") from error
    if end_s == -1 and 0 <= start_s < MAX_TIME_S:  # Kaldi's "to the end"
        return key, start_s, None
    if not 0 <= start_s < end_s < MAX_TIME_S:
        raise InputError(f"{place}: a segment cannot run from {start} to {end} s.")
    return key, start_s, end_s


def write(recordings: Recordings, out: Output, skip: Skip) -> None:
    """Paths in `wav.scp` are relative to their directory."""
    schema = f"""{NAMES_SCHEMA}
        CREATE TABLE lines (file, key, value);
        CREATE TABLE utterances (part, speaker, id, span, text, duration, source);
        CREATE INDEX by_speaker ON utterances (speaker);
    """

    @functools.cache
    def folder_of(part: str) -> Path:
        (out.folder / part).mkdir(exist_ok=True)
        return out.folder / part

    with scratch_database(schema) as database:
        for segments in recordings:
            part, recording = str(segments[0].split or "."), segments[0].recording
            name = unique_name(database, "recording", plain_name(recording.id))
            try:
                duration_s = add_as_wav(recording.path, out, f"{part}/audio/{name}.wav".removeprefix("./"))
            except InputError as error:
                skip(segments, str(error))
                continue
            _add_lines(database, part, name, {"wav.scp": f"audio/{name}.wav", "reco2dur": _seconds(duration_s)})
            append_ctm(folder_of(part) / CTM_NAME, name, segments)
            for segment, end_s in within(segments, duration_s, skip):
                whose = part, plain_speaker(segment), plain_name(segment.id)
                span, text = f"{name} {_seconds(segment.start_s)} {_seconds(end_s)}", " ".join(segment.text.split())
                row = (*whose, span, text, _seconds(end_s - segment.start_s), segment.source)
                database.execute("INSERT INTO utterances VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        for folder, speaker, name, span, text, duration, source in database.execute("SELECT * FROM utterances"):
            key = unique_name(database, "utterance", _prefix(database, speaker) + name.removeprefix(f"{speaker}-"))
            values = {"segments": span, "text": text, "utt2spk": speaker, "utt2dur": duration, _SOURCES: source}
            _add_lines(database, folder, key, values)
            _add_lines(database, folder, speaker, {"spk2utt": key})
        for file, rows in groupby(database.execute("SELECT * FROM lines ORDER BY file, key, value"), itemgetter(0)):
            with (out.folder / file).open("w", encoding="utf-8") as table:
                for key, own in groupby(rows, itemgetter(1)):
                    print(key, *(row[2] for row in own), file=table)


def _prefix(database: sqlite3.Connection, speaker: str) -> str:
    """Kaldi wants utterances and speakers in the same order. With speakers "a" and "a-f", "a-x" would come too late."""
    query = "SELECT 1 FROM utterances WHERE speaker >= ? AND speaker < ?"
    is_extended = database.execute(query, (f"{speaker}-", f"{speaker}.")).fetchone()
    return f"{speaker}+" if is_extended else f"{speaker}-"


def _add_lines(database: sqlite3.Connection, folder: str, key: str, values: dict[str, str]) -> None:
    rows = [(f"{folder}/{table}", key, value) for table, value in values.items()]
    database.executemany("INSERT INTO lines VALUES (?, ?, ?)", rows)


def _seconds(value: float) -> str:
    return f"{value:.7f}".rstrip("0").rstrip(".")  # a sample is 0.0000625 s

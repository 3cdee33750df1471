"""When each word of a transcript is said, from the CTM and TextGrid files that aligners write."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from kws.errors import InputError
from kws.formats.shared.tables import read_lines, scratch_database
from kws.formats.shared.textgrid import read_textgrid
from kws.manifest import MAX_TIME_S, Recording, Segment, Source, TimedWord

CTM_NAME = "words.ctm"
_PAUSES = {"<eps>", "<sil>", "!sil", "sil", "sp", "<p:>"}
_UTTERANCE_GAP_S = 0.5


@contextmanager
def word_times_in(folder: Path, *, below: bool) -> Iterator["WordTimes"]:
    """The CTM files in a folder, and its TextGrids: with `below`, those in its subfolders too."""
    schema = "CREATE TABLE words (key, start_s, end_s, text, PRIMARY KEY (key, start_s, text)) WITHOUT ROWID"
    grids: defaultdict[str, list[Path]] = defaultdict(list)
    with scratch_database(schema) as database:
        for parent, folders, names in os.walk(folder):
            folders[:] = sorted(name for name in folders if below and not name.startswith((".", "__")))
            for name in sorted(name for name in names if not name.startswith(".")):
                stem, _, suffix = name.rpartition(".")
                if suffix.lower() == "textgrid":
                    grids[stem].append(Path(parent, name))
                elif suffix.lower() == "ctm" and Path(parent) == folder and "phone" not in stem.lower():
                    database.executemany("INSERT OR IGNORE INTO words VALUES (?, ?, ?, ?)", _read_ctm(folder / name))
        yield WordTimes(database, grids)


class WordTimes:
    def __init__(self, database: sqlite3.Connection, grids: dict[str, list[Path]]) -> None:
        self._database, self._grids = database, grids
        self._has_ctm = bool(database.execute("SELECT 1 FROM words").fetchone())
        self._of_recording = lru_cache(maxsize=1)(self._read_recording)

    def attach(self, segment: Segment) -> Segment:
        """Times under an utterance's id count from the utterance's start, and those of a recording from its own."""
        if segment.words or not (self._has_ctm or self._grids):
            return segment
        if segment.id != segment.recording.id and (own := self._named(segment.id, segment.recording.path)):
            words = [TimedWord(w.text, segment.start_s + w.start_s, segment.start_s + w.end_s) for w in own]
        else:
            start_s, end_s = segment.start_s, segment.end_s or MAX_TIME_S
            words = [w for w in self._of_recording(segment.recording) if start_s <= (w.start_s + w.end_s) / 2 < end_s]
        return replace(segment, words=tuple(words))

    def utterances(self, path: Path, name: str, source: Source) -> list[Segment]:
        """A file that has word times and no other labels, cut at its pauses. Its folder is its speaker."""
        recording, runs = Recording(name, path), list[list[TimedWord]]()
        for word in self._read_recording(recording):
            if not runs or word.start_s - runs[-1][-1].end_s >= _UTTERANCE_GAP_S:
                runs.append([])
            runs[-1].append(word)
        return [
            Segment(
                id=f"{name}@{run[0].start_s:g}",
                recording=recording,
                speaker=path.parent.name,
                source=source,
                text=" ".join(word.text for word in run),
                start_s=run[0].start_s,
                end_s=max(word.end_s for word in run),
                words=tuple(run),
            )
            for run in runs
        ]

    def _read_recording(self, recording: Recording) -> list[TimedWord]:
        names = (recording.id, recording.path.stem, recording.path.name)
        return next(filter(None, (self._named(name, recording.path) for name in names)), [])

    def _named(self, name: str, audio: Path) -> list[TimedWord]:
        if grids := self._grids.get(name):  # speakers' folders may use the same file names
            words = read_textgrid(max(grids, key=lambda grid: grid.parent.name == audio.parent.name))
        else:
            query = "SELECT text, start_s, end_s FROM words WHERE key = ? ORDER BY start_s"
            key = name.encode(errors="backslashreplace").decode()
            words = [TimedWord(*row) for row in self._database.execute(query, (key,))] if self._has_ctm else []
        return [word for word in words if word.text.lower() not in _PAUSES and word.end_s > word.start_s]


def _read_ctm(path: Path) -> Iterator[tuple[str, float, float, str]]:
    for number, line in read_lines(path):
        if line.lstrip().startswith((";;", "#")):
            continue
        try:
            key, _, start, duration, text, *_ = line.split()
            start_s, duration_s = float(start), float(duration)
            if not (0 <= start_s < MAX_TIME_S and 0 <= duration_s < MAX_TIME_S):
                raise ValueError(line)
        except ValueError as error:
            raise InputError(
                f"{path}, line {number}: expected id, channel, start, duration and word, with times like 1.25."
            ) from error
        yield key, start_s, round(start_s + duration_s, 7), text


def append_ctm(path: Path, recording_key: str, segments: Iterable[Segment]) -> None:
    lines = [
        f"{recording_key} 1 {word.start_s:.4f} {word.end_s - word.start_s:.4f} {'_'.join(word.text.split())}\n"
        for segment in segments
        for word in segment.words
    ]
    if lines:
        with path.open("a", encoding="utf-8") as file:
            file.writelines(lines)

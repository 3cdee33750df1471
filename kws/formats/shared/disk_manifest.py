"""A manifest on disk, for work that goes through a data set of any size one recording at a time."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from kws.audio import size_of
from kws.formats.shared.tables import scratch_database
from kws.manifest import Manifest, Recording, Segment, Source, Split
from kws.splits import arrival_order, assign_splits

_FIXED_COST_BYTES = 10_000  # opening a file takes about as long as decoding this much


class DiskManifest:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def recordings(self) -> Iterator[tuple[list[Segment], float]]:
        """Each recording's segments, and the share of the work that lies before it. Background comes last."""
        query = self._database.execute
        [(total,)] = query("SELECT SUM(cost) FROM (SELECT MAX(cost) AS cost FROM segments GROUP BY path)")
        rows = query(
            "SELECT path, cost, segment FROM segments JOIN "
            "(SELECT path, MIN(turn) AS first_turn, MIN(rowid) AS first_row FROM segments GROUP BY path) USING (path) "
            "ORDER BY first_turn, first_row, segments.rowid"
        )
        done = 0
        for (_, cost), own in groupby(rows, itemgetter(0, 1)):
            yield [pickle.loads(row[2]) for row in own], done / total
            done += cost

    def given_splits(self) -> dict[str, Split]:
        rows = self._database.execute("SELECT speaker, MIN(split) FROM segments WHERE split NOT NULL GROUP BY speaker")
        return {speaker: Split(split) for speaker, split in rows}

    def origins_with_splits(self) -> set[str]:
        return {
            origin for (origin,) in self._database.execute("SELECT DISTINCT origin FROM segments WHERE split NOT NULL")
        }

    def splits(self) -> dict[str, Split]:
        """The given splits, and one by `assign_splits` for every other speaker who is not just background."""
        given, origins = self.given_splits(), dict[str, Recording]()
        rows = self._database.execute(
            "SELECT speaker, MIN(origin), MAX(positive) FROM segments WHERE turn = x'' GROUP BY speaker"
        )
        voices = Manifest.of(
            Segment(
                speaker,
                origins.setdefault(origin, Recording("", Path(), origin)),
                speaker,
                Source.POSITIVE if positive else Source.BASE_NEG,
                split=given.get(speaker),
            )
            for speaker, origin, positive in rows
        )
        return given | {voice.speaker: voice.split for voice in assign_splits(voices) if voice.split}


@contextmanager
def on_disk(segments: Iterable[Segment]) -> Iterator[DiskManifest]:
    with scratch_database(
        "CREATE TABLE segments (path, cost, turn, speaker, origin, positive, split, segment)"
    ) as database:
        database.executemany("INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?, ?, ?)", map(_row, segments))
        database.execute("CREATE INDEX by_path ON segments (path)")
        yield DiskManifest(database)


def _row(segment: Segment) -> tuple[object, ...]:
    # A file name need not be valid Unicode, but an id must be.
    segment = replace(segment, id=_valid(segment.id), speaker=_valid(segment.speaker))
    recording = segment.recording
    recording = replace(recording, origin=_valid(recording.origin), original_path=_valid(recording.original_path))
    segment = replace(segment, recording=recording)
    path, origin = segment.recording.path, segment.recording.origin
    turn = arrival_order(segment.speaker) if segment.source.is_background else b""
    cost, positive = _FIXED_COST_BYTES + size_of(path), segment.source is Source.POSITIVE
    return bytes(path), cost, turn, segment.speaker, origin, positive, segment.split, pickle.dumps(segment)


def _valid(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()

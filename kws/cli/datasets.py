"""Going through a data set of any size, for the subcommands that write another from it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from kws.cli.progress import progress_bar
from kws.formats import stream_dataset
from kws.formats.shared.disk_manifest import on_disk
from kws.formats.shared.writing import Recordings
from kws.manifest import Segment, Split
from kws.progress import Progress


@contextmanager
def recordings_of(folder: Path, *, word: str | None, stage: str) -> Iterator[Recordings]:
    """No split is invented for a data set that has none. In one that has, a speaker without one is train."""
    with on_disk(stream_dataset(folder, word=word)) as stored, progress_bar() as report:
        given = stored.given_splits()

        def by_split() -> Iterator[list[Segment]]:
            for segments, done in stored.recordings():
                report(Progress(stage, done))
                if given:
                    segments = [replace(s, split=s.split or given.get(s.speaker, Split.TRAIN)) for s in segments]
                for split in dict.fromkeys(segment.split for segment in segments):
                    yield [segment for segment in segments if segment.split == split]

        yield by_split()

"""Going through data sets of any size, for the subcommands that write another from them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from kws.cli.progress import progress_bar
from kws.errors import InputError
from kws.formats.shared.disk_manifest import DiskManifest, on_disk
from kws.formats.shared.writing import Recordings
from kws.manifest import Segment, Split
from kws.progress import Progress
from kws.splits import BackgroundSplitter, seconds_of


@contextmanager
def recordings_of(segments: Iterable[Segment], *, stage: str, needs_splits: bool = False) -> Iterator[Recordings]:
    """Everyone gets a split if anyone has one, or with `needs_splits`. All are read before any is given."""
    with on_disk(segments) as stored, progress_bar() as report:
        splitter = _Splitter(stored) if needs_splits or stored.given_splits() else None

        def by_split() -> Iterator[list[Segment]]:
            for own, done in stored.recordings():
                report(Progress(stage, done))
                if splitter:
                    own = [replace(segment, split=splitter.split_of(segment, own)) for segment in own]
                for split in dict.fromkeys(segment.split for segment in own):
                    yield [segment for segment in own if segment.split == split]

        yield by_split()


class _Splitter:
    """A data set that has splits keeps its validation and test as they are, so its other speakers go to train."""

    def __init__(self, stored: DiskManifest) -> None:
        self._given, self._splits = stored.given_splits(), stored.splits()
        self._origins_with_splits, self._background = stored.origins_with_splits(), BackgroundSplitter()

    def split_of(self, segment: Segment, of_recording: list[Segment]) -> Split:
        if split := segment.split or self._given.get(segment.speaker):
            return split
        if segment.recording.origin in self._origins_with_splits:
            return self._given.setdefault(segment.speaker, Split.TRAIN)
        if segment.speaker not in self._splits:
            seconds = 0.0
            with suppress(InputError):  # the writer lists a file that cannot be read
                seconds = seconds_of(of_recording)
            self._splits[segment.speaker] = self._background.place(segment.source, seconds)
        return self._given.setdefault(segment.speaker, self._splits[segment.speaker])

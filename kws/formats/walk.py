"""Going through a folder of data sets, so that each file is read with its labels, read as background, or listed."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TypeAlias

from kws.formats import common_voice, folder, kaldi, speech_commands, webdataset
from kws.formats.shared import synthetic_list
from kws.formats.shared.split_list import SplitLists
from kws.formats.shared.tables import scratch_database, split_named
from kws.formats.shared.word_times import WordTimes, word_times_in
from kws.manifest import MANIFEST_NAME, Segment, Source, read_segments
from kws.notices import Notice, Notify, Reason

Reader: TypeAlias = Callable[[Path, Notify], Iterator[Segment]]

_MAX_NAMED_FILES = 20  # of one folder. Common Voice leaves thousands of clips unvalidated.


def reader_of(path: Path) -> Reader | None:
    """The reader for a folder that is a labelled data set."""
    if (path / MANIFEST_NAME).is_file():
        return _read_manifest
    layouts = (kaldi, webdataset, common_voice, speech_commands)
    return next((layout.read for layout in layouts if layout.recognises(path)), None)


def _read_manifest(path: Path, notify: Notify) -> Iterator[Segment]:
    return read_segments(path / MANIFEST_NAME)


@dataclass(slots=True)
class _Claims:
    """The audio that labelled data sets keep outside their own folders, as a Kaldi recipe does."""

    files: set[Path] = field(default_factory=set)
    folders: set[Path] = field(default_factory=set)
    missing_names: set[str] = field(default_factory=set)


class Walk:
    def __init__(
        self, root: Path, *, background: Source | None, word: str | None, notify: Notify, apart: Collection[Path]
    ) -> None:
        self._root, self._background, self._word, self._notify = root, background, word, notify
        self._apart, self._split_lists = apart, SplitLists()

    def segments(self) -> Iterator[Segment]:
        if not self._root.is_file():
            yield from self._folder(self._root)
            return
        with word_times_in(self._root.parent, below=False) as times:
            yield from self._finished(self._file(self._root, times), self._root.parent)

    def _folder(self, path: Path) -> Iterator[Segment]:
        if read := reader_of(path):
            yield from self._data_set(path, read)
            return
        with word_times_in(path, below=False) as times:
            for entry in folder.entries(path, self._apart):
                yield from self._folder(entry) if entry.is_dir() else self._finished(self._file(entry, times), path)

    def _data_set(self, path: Path, read: Reader) -> Iterator[Segment]:
        segments, named_after = read(path, self._notify), path
        if read is kaldi.read and path != self._root and (split := split_named(path.name)):
            segments, named_after = (replace(segment, split=split) for segment in segments), path.parent
        with word_times_in(path, below=True) as times:
            timed = map(times.attach, self._listing_the_rest(segments, path, read))
            yield from self._finished(timed, path, named_after=named_after)

    def _file(self, path: Path, times: WordTimes) -> Iterator[Segment]:
        name = path.relative_to(self._root.parent).as_posix()
        if (real := path.resolve()) in self._claims.files:
            return
        if path != self._root and not folder.may_be_audio(path):
            self._notify(Notice(self._inner_name(path), Reason.NOT_AUDIO))
        elif path.name in self._claims.missing_names or (real.parent in self._claims.folders and folder.is_short(path)):
            self._notify(Notice(self._inner_name(path), Reason.UNLISTED))
        elif utterances := times.utterances(path, name, self._background or Source.BASE_NEG):
            yield from utterances
        else:
            yield folder.unlabelled(path, self._background, self._word, root=self._root)

    def _finished(
        self, segments: Iterable[Segment], place: Path, *, named_after: Path | None = None
    ) -> Iterator[Segment]:
        """Add what the folders around the segments say of them."""

        def placed(segment: Segment) -> Segment:
            recording = segment.recording
            origin = recording.origin or (named_after or place).name
            original_path = recording.original_path or self._inner_name(recording.path)
            return replace(segment, recording=replace(recording, origin=origin, original_path=original_path))

        for segment in synthetic_list.marked(map(placed, segments), place):
            yield self._split_lists.apply(segment, place)

    def _inner_name(self, path: Path) -> str:
        """The path within what was given. It may be published, so it names no folder above a Kaldi recipe."""
        if (name := str(path).removeprefix(f"{self._root}/")) != str(path) and ".." not in name:
            return name
        parts = Path(os.path.relpath(path, self._root)).parts
        if not parts or parts.count("..") > kaldi.MAX_DEPTH:
            return path.name
        return "/".join(part for part in parts if part != "..")

    @cached_property
    def _claims(self) -> _Claims:
        claims, waiting = _Claims(), [self._root] if self._root.is_dir() else []
        while waiting:
            place = waiting.pop()
            if (read := reader_of(place)) is None:
                waiting += filter(Path.is_dir, folder.entries(place))
                continue
            for path in _named_audio(place, read):
                if not os.path.exists(path):  # noqa: PTH110  (`Path.exists` raises for too long a name)
                    claims.missing_names.add(path.name)
                elif not (real := path.resolve()).is_relative_to(place):
                    claims.files.add(real)
                    claims.folders.add(real.parent)
        return claims

    def _listing_the_rest(self, segments: Iterable[Segment], place: Path, read: Reader) -> Iterator[Segment]:
        """After the last segment, tell of the audio files in the data set's folder that it does not use."""
        with scratch_database("CREATE TABLE used (path PRIMARY KEY) WITHOUT ROWID") as database:

            def use(path: Path) -> None:
                database.execute("INSERT OR IGNORE INTO used VALUES (?)", (_key(path),))

            for segment in segments:
                use(segment.recording.path)
                yield segment
            for path in kaldi.audio_paths(place) if read is kaldi.read else ():
                use(path)
            for inner, paths in folder.audio_files_below(place):
                query = "SELECT 1 FROM used WHERE path = ?"
                unused = [path for path in paths if not database.execute(query, (_key(path),)).fetchone()]
                if len(unused) > _MAX_NAMED_FILES:
                    self._notify(Notice(self._inner_name(inner), Reason.UNLISTED_FILES, str(len(unused))))
                else:
                    for path in unused:
                        self._notify(Notice(self._inner_name(path), Reason.UNLISTED))


def _named_audio(place: Path, read: Reader) -> Iterable[Path]:
    """The audio of the layouts that can name a file anywhere."""
    if read is kaldi.read:
        return kaldi.audio_paths(place)
    if read is _read_manifest:
        return (segment.recording.path for segment in read_segments(place / MANIFEST_NAME))
    return ()


def _key(path: Path) -> bytes:
    """The same however a table spells the way to the file's folder."""
    parent, _, name = str(path).rpartition("/")
    return f"{_real_folder(parent)}/{name}".encode(errors="backslashreplace")


_real_folder = lru_cache(maxsize=64)(os.path.realpath)

"""Data set formats, recognised by their layout."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from kws.errors import InputError
from kws.formats import takes
from kws.formats.walk import Walk
from kws.manifest import Manifest, Segment, Source, label_segments
from kws.notices import Notice, Notify, log_notice


class NoAudioError(InputError):
    """There is no audio at a path, or all of it was left out."""


def read_dataset(
    path: Path,
    *,
    background: Source | None = None,
    word: str | None = None,
    confusables: Collection[str] = (),
    notify: Notify = log_notice,
) -> Manifest:
    """Read a data set in any known layout, or a folder of them. Speaker ids are those of the data set.

    Audio with no labels becomes `background`: by default noise in a folder whose name says so, otherwise speech.
    Nothing is positive without `word`. With it, unlabelled audio that may be takes of the word raises
    `folder.UnlabelledError`. `notify` is told of each clip or file that is left out.
    """
    return Manifest.of(stream_dataset(path, background=background, word=word, confusables=confusables, notify=notify))


def stream_dataset(
    path: Path,
    *,
    background: Source | None = None,
    word: str | None = None,
    confusables: Collection[str] = (),
    notify: Notify = log_notice,
    apart: Collection[Path] = (),
) -> Iterator[Segment]:
    """As `read_dataset`, for a data set of any size. Plain folders are read without what is `apart` from them."""
    witness = _Witness(path, notify)
    segments = Walk(path.resolve(), background=background, word=word, notify=witness, apart=apart).segments()
    if word:
        segments = label_segments(segments, word, confusables=confusables, notify=witness)
    return witness.require_some(segments)


def stream_takes(
    path: Path, *, word: str, notify: Notify = log_notice, apart: Collection[Path] = ()
) -> Iterator[Segment]:
    """Recordings of `word` under any names. Each subfolder is a speaker, and the loose files are one more."""
    witness = _Witness(path, notify)
    return witness.require_some(takes.read(path.resolve(), word, witness, apart))


class _Witness:
    """Passes notices on, and keeps the first to say why nothing was left."""

    def __init__(self, path: Path, notify: Notify) -> None:
        self._path, self._notify, self._first = path, notify, ""

    def __call__(self, notice: Notice) -> None:
        self._first = self._first or str(notice)
        self._notify(notice)

    def require_some(self, segments: Iterable[Segment]) -> Iterator[Segment]:
        if not self._path.exists():
            raise InputError(f"{self._path} does not exist.")
        segment = None
        for segment in segments:
            yield segment
        if segment is None and self._first:
            raise NoAudioError(f"{self._path} holds no audio that can be used. {self._first}")
        if segment is None:
            raise NoAudioError(f"{self._path} holds no audio.")

"""Data set formats, recognised by their layout."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from kws.errors import InputError
from kws.formats import common_voice, folder, kaldi, speech_commands, webdataset
from kws.formats.shared import synthetic_list
from kws.manifest import MANIFEST_NAME, Manifest, Segment, Source, read_segments, words_of


def read_dataset(path: Path, *, background: Source | None = None, word: str | None = None) -> Manifest:
    """Read a data set in any known layout, or a folder of them. Speaker ids are those of the data set.

    Audio with no labels becomes `background`: by default noise in a folder whose name says so, otherwise speech.
    Nothing is positive without `word`.
    """
    return Manifest.of(stream_dataset(path, background=background, word=word))


def stream_dataset(path: Path, *, background: Source | None = None, word: str | None = None) -> Iterator[Segment]:
    """As `read_dataset`, for a data set of any size."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    path, segment = path.resolve(), None
    for segment in _read(path, background, word, root=path.parent):
        yield segment.labelled(word) if word else segment
    if segment is None:
        raise InputError(f"{path} holds no audio.")


def _read(path: Path, background: Source | None, word: str | None, *, root: Path) -> Iterator[Segment]:
    if path.is_file():
        segment = folder.unlabelled(path, background, root=root)
        if word:
            _refuse_takes(path.relative_to(root.parent) if path.parent == root else path.relative_to(root), word)
        yield _from(segment, path.parent)
    elif (labelled := _read_labelled(path)) is not None:
        yield from synthetic_list.marked((_from(segment, path) for segment in labelled), path)
    else:
        for child in folder.children(path):
            yield from _read(child, background, word, root=root)


def _refuse_takes(path: Path, word: str) -> None:
    """Taken as background, takes of the word would teach the detector to ignore it."""
    for name in reversed(path.parts[:-1]):
        if folder.names_background(name):
            return
        if words_of(name) == words_of(word):
            raise InputError(
                f"{path.parent} has no labels, so it would be background that never holds «{word}». If it is, move it "
                f"to a folder named background. Name takes {word}/<speaker>_nohash_<number>.wav, and give the folder "
                "above."
            )


def _read_labelled(path: Path) -> Iterator[Segment] | None:
    if (path / MANIFEST_NAME).is_file():
        return read_segments(path / MANIFEST_NAME)
    layouts = (kaldi, webdataset, common_voice, speech_commands)
    return next((layout.read(path) for layout in layouts if layout.recognises(path)), None)


def _from(segment: Segment, origin: Path) -> Segment:
    return replace(segment, recording=replace(segment.recording, origin=segment.recording.origin or origin.name))

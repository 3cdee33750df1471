"""A folder of recordings that the user says are the wake word."""

from collections.abc import Collection, Iterator
from pathlib import Path

from kws.audio import duration_s
from kws.errors import InputError
from kws.formats import folder, speech_commands
from kws.formats.shared.split_list import SplitLists
from kws.formats.walk import reader_of
from kws.manifest import Recording, Segment, Source
from kws.notices import Notice, Notify, Reason
from kws.spelling import same_word


def read(root: Path, word: str, notify: Notify, apart: Collection[Path]) -> Iterator[Segment]:
    place, split_lists = root if root.is_dir() else root.parent, SplitLists()
    for path in _files(root, word, apart):
        inner = path.relative_to(place)
        try:
            duration_s(path, up_to_s=0.01)
        except InputError as error:
            reason = Reason.UNREADABLE if folder.may_be_audio(path) else Reason.NOT_AUDIO
            notify(Notice(inner.as_posix(), reason, str(error).removeprefix(f"{path}: ")))
            continue
        speaker = inner.parts[0] if len(inner.parts) > 1 else speech_commands.speaker_in(path.stem) or place.name
        recording = Recording(inner.as_posix(), path, place.name, original_path=inner.as_posix())
        yield split_lists.apply(
            Segment(f"{place.name}/{recording.id}", recording, speaker, Source.POSITIVE, word), place
        )


def _files(path: Path, word: str, apart: Collection[Path]) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    elif _has_labels(path, word):
        raise InputError(f"{path} is a data set with its own labels, which may name other words. Give it as data.")
    else:
        for entry in folder.entries(path, apart):
            yield from _files(entry, word, apart)


def _has_labels(path: Path, word: str) -> bool:
    """File names like those of Speech Commands are labels only if the folders are named after words."""
    if (read_labelled := reader_of(path)) is not speech_commands.read:
        return read_labelled is not None
    names = [entry.name for entry in folder.entries(path) if entry.is_dir()]
    return speech_commands.has_tables(path) or (len(names) > 1 and any(same_word(name, word) for name in names))

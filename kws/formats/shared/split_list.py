"""The list that `kws split` writes. It holds for all audio in its folder and below, before a data set's own splits."""

import csv
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from kws.errors import InputError
from kws.formats.shared.tables import as_text, from_text, read_rows, split_named
from kws.manifest import Segment, Split

NAME = "speaker-splits.tsv"


def name_in(folder: Path, segment: Segment) -> str:
    """How a list in `folder` names the speaker. A background file is named by its path, whichever folder was given."""
    if segment.is_unlabelled:
        name = Path(os.path.relpath(segment.recording.path, folder)).as_posix()
    else:
        name = segment.speaker
    return name.strip().encode(errors="backslashreplace").decode()


def read(path: Path) -> dict[str, Split]:
    splits: dict[str, Split] = {}
    for number, row in read_rows(path, ("speaker", "split")):
        speaker = from_text(row["speaker"])
        if not (speaker and (split := split_named(row["split"]))):
            raise InputError(f"{path}, line {number}: expected a speaker, and one of {', '.join(Split)}.")
        if splits.setdefault(speaker, split) != split:
            raise InputError(f"{path}, line {number}: {speaker} is already in {splits[speaker]}.")
    return splits


def write(splits: Mapping[str, Split], path: Path) -> None:
    staged = path.with_name(f".{path.name}")
    with staged.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, delimiter="\t", lineterminator="\n")
        table.writerows([("speaker", "split"), *((as_text(name), split) for name, split in sorted(splits.items()))])
    staged.replace(path)


class SplitLists:
    """Finds the lists in and above a folder, and reads each once."""

    def __init__(self) -> None:
        self._lists: dict[Path, list[tuple[Path, dict[str, Split]]]] = {}

    def apply(self, segment: Segment, folder: Path) -> Segment:
        """The nearest list that names the speaker decides."""
        for place, splits in self._above(folder):
            if split := splits.get(name_in(place, segment)):
                return replace(segment, split=split)
        return segment

    def _above(self, folder: Path) -> list[tuple[Path, dict[str, Split]]]:
        if folder not in self._lists:
            own = [(folder, read(folder / NAME))] if (folder / NAME).is_file() else []
            self._lists[folder] = own if folder == folder.parent else own + self._above(folder.parent)
        return self._lists[folder]

"""The text files that data sets keep their labels in, and a place for tables that may not fit in memory."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from kws.errors import InputError
from kws.manifest import Split

_SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], Split.TRAIN),
    **dict.fromkeys(["validation", "valid", "val", "dev"], Split.VALIDATION),
    **dict.fromkeys(["test", "testing", "eval"], Split.TEST),
}


def split_named(name: str) -> Split | None:
    return _SPLIT_NAMES.get(name.lower())


def find(folder: Path, name: str) -> Path | None:
    """The entry of this name, in any letter case."""
    if (folder / name).exists():
        return folder / name
    return next(folder.glob("".join(f"[{letter}{letter.upper()}]" for letter in name)), None)


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield from ((number, line.rstrip("\n")) for number, line in enumerate(file, 1) if line.strip())
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error


def scratch_database(schema: str) -> closing[sqlite3.Connection]:
    """It spills to a temporary file as it grows, and sorts text by its bytes, as Kaldi does."""
    database = sqlite3.connect("")
    database.executescript(schema)
    return closing(database)


def as_text(cell: str) -> str:
    """For a CSV file: a spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell

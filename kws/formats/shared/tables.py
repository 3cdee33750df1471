"""The text files that data sets keep their labels in, and a place for tables that may not fit in memory."""

import csv
import re
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from kws.errors import InputError
from kws.manifest import Split

_SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], Split.TRAIN),
    **dict.fromkeys(["validation", "valid", "val", "dev"], Split.VALIDATION),
    **dict.fromkeys(["test", "testing", "eval"], Split.TEST),
}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_MAX_LINES_ABOVE_HEADER = 20
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')


class Header(NamedTuple):
    names: list[str]
    separator: str
    is_quoted: bool
    line_number: int


def split_named(name: str) -> Split | None:
    return _SPLIT_NAMES.get(name.strip().lower())


def find(folder: Path, name: str) -> Path | None:
    """The entry of this name, in any letter case."""
    if (folder / name).exists():
        return folder / name
    return next(folder.glob("".join(f"[{letter}{letter.upper()}]" for letter in name)), None)


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                if "\0" in line:
                    raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.")
                # Files that were joined end to end have a byte order mark at each seam.
                if (text := line.rstrip("\n").lstrip("\ufeff")).strip():
                    yield number, text
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error


def read_rows(path: Path, required: Collection[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows of a table with a header, by column names in lower case, with their line numbers.

    Tabs, commas or semicolons may part the cells. A title above the header, empty rows and repeats of the header are
    passed over.
    """
    lines = read_lines(path)
    header, separator, has_quoted_header, _ = find_header(path, lines, required)
    plain_quotes = separator == "\t" and not has_quoted_header
    width = max(map(header.index, required)) + 1
    for number, line in lines:
        if plain_quotes and not _breaks_inside_quotes(line, len(header)):
            cells = _tab_cells(line)
        else:
            cells = _csv_cells(path, number, line, lines, separator)
        if not any(cells) or list(map(_column_name, cells[:width])) == header[:width]:
            continue
        if len(cells) < width or any(cells[len(header) :]):
            raise InputError(f"{path}, line {number}: it has {len(cells)} cells, and the header has {len(header)}.")
        yield number, dict(zip(header, cells, strict=False))


def find_header(path: Path, lines: Iterator[tuple[int, str]], required: Collection[str]) -> Header:
    """Read on to the line that names the required columns."""
    for number, line in islice(lines, _MAX_LINES_ABOVE_HEADER):
        for separator in "\t,;":
            names = [_column_name(cell.strip().strip('"')) for cell in line.split(separator)]
            if set(required) <= set(names):
                return Header(names, separator, '"' in line, number)
    raise InputError(f"{path} has no header with the columns {', '.join(required)}.")


def _column_name(cell: str) -> str:
    return "_".join(cell.lower().replace("-", " ").split())


def _breaks_inside_quotes(line: str, columns: int) -> bool:
    *before, last = line.split("\t")
    return len(before) + 1 < columns and last.startswith('"') and last.count('"') % 2 == 1


def _tab_cells(line: str) -> list[str]:
    """Common Voice writes quotes as plain characters. A spreadsheet that saves its table wraps and doubles them."""
    cells = [cell.strip() for cell in line.split("\t")]
    return [cell[1:-1].replace('""', '"') if '""' in cell and _QUOTED.fullmatch(cell) else cell for cell in cells]


def _csv_cells(path: Path, number: int, line: str, rest: Iterator[tuple[int, str]], separator: str) -> list[str]:
    """A quoted cell may go on in the next lines."""
    texts = (f"{text}\n" for _, text in chain([(number, line.rstrip(" "))], rest))
    try:
        return [
            cell.strip() for cell in next(csv.reader(texts, delimiter=separator, strict=True, skipinitialspace=True))
        ]
    except csv.Error as error:
        raise InputError(f"{path}, line {number}: its quotes do not pair up.") from error


def scratch_database(schema: str) -> closing[sqlite3.Connection]:
    """It spills to a temporary file as it grows, and sorts text by its bytes, as Kaldi does."""
    database = sqlite3.connect("")
    database.executescript(schema)
    return closing(database)


def as_text(cell: str) -> str:
    """For a CSV file: a spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell


def from_text(cell: str) -> str:
    """Undo `as_text`."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell

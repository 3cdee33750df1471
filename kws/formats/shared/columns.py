"""A wide table of numbers, from Parquet or from text as spreadsheets and pandas save it."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from numpy.typing import NDArray

from kws.errors import InputError
from kws.formats.shared.tables import find_header, read_lines

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_TEXT_COLUMNS = ("clip", "speaker", "source")  # in which "007" is not 7


def read_columns(path: Path, required: Collection[str]) -> pa.Table:
    """From text, a column that holds mostly numbers is one of floats, with a null for each other cell."""
    table = _read_text(path, required) if path.suffix.lower() in _TEXT_SUFFIXES else _read_parquet(path)
    if absent := [name for name in required if name not in table.column_names]:
        raise InputError(f"{path} has no column {' or '.join(absent)}.")
    if len(set(table.column_names)) < table.num_columns:
        raise InputError(f"{path} has two columns named {max(table.column_names, key=table.column_names.count)}.")
    return table


def numbers_in(table: pa.Table, name: str, path: Path) -> NDArray[np.float32]:
    try:
        numbers: NDArray[np.float32] = table[name].cast(pa.float32(), safe=False).to_numpy()
    except pa.ArrowException as error:
        raise InputError(f"{path}: the column {name} must hold numbers, such as 1.25.") from error
    if len(bad := np.flatnonzero(~np.isfinite(numbers))):
        raise InputError(f"{path}, row {bad[0] + 1}: {name} is missing, or is not a finite number such as 1.25.")
    return numbers


def _read_parquet(path: Path) -> pa.Table:
    try:
        with path.open("rb") as file:
            return pq.read_table(file)
    except pa.ArrowException as error:
        raise InputError(f"{path} is not a parquet file. A text table's name must end in .csv or .tsv.") from error


def _read_text(path: Path, required: Collection[str]) -> pa.Table:
    header = find_header(path, read_lines(path), required)
    names = [name or f"unnamed_{index}" for index, name in enumerate(header.names)]
    try:
        cells = pyarrow.csv.read_csv(
            path,
            pyarrow.csv.ReadOptions(skip_rows=header.line_number, column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=header.separator,
                invalid_row_handler=lambda row: "error" if row.text.strip(" \t,;") else "skip",
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowException as error:
        raise InputError(f"{path} cannot be read as a table: {str(error)[:200]}") from error
    columns = [pc.utf8_trim_whitespace(column) for column in cells.columns]
    is_filled = np.any([pc.utf8_length(column).to_numpy() > 0 for column in columns], axis=0)
    first = next(iter(required))
    is_header = pc.equal(pc.utf8_lower(columns[names.index(first)]), first).to_numpy()
    rows = pa.array(is_filled & ~is_header)
    typed = [
        column.filter(rows) if name in _TEXT_COLUMNS else _typed(column.filter(rows), header.separator)
        for name, column in zip(names, columns, strict=True)
    ]
    return pa.table(typed, names)


def _typed(column: pa.ChunkedArray, separator: str) -> pa.ChunkedArray:
    """Where commas do not part the cells, a comma in a number is its decimal mark."""
    if len(column) and column[0].as_py().lower() in ("true", "false"):
        column = pc.replace_substring(pc.replace_substring(pc.utf8_lower(column), "true", "1"), "false", "0")
    plain = column if separator == "," else pc.replace_substring(column, ",", ".")
    is_number = pc.match_substring_regex(plain, _NUMBER)
    if 2 * (pc.sum(is_number).as_py() or 0) <= len(column):
        return column
    return pc.if_else(is_number, plain, None).cast(pa.float64())

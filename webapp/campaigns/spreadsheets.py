"""The cells of a text, CSV or Excel file that someone uploaded."""

import csv
import io
import itertools
import re
import zipfile
from collections.abc import Collection, Iterable
from typing import TypeAlias

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

Cells: TypeAlias = list[list[str]]

MAX_ROWS, MAX_COLUMNS = 5000, 50
_MAX_CELL_LENGTH = 1000  # a longer one is cut
_MAX_SHEETS, _MAX_EXPANDED_BYTES = 20, 20 << 20
# Each XML tag and attribute costs openpyxl up to 300 bytes. 500 prompts with notes in five columns have about 20,000.
_MAX_TAGS_AND_ATTRIBUTES = 200_000
# What Notepad and Excel write: Unicode, or the code page of a Windows in a European language, Turkish or Arabic.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1250", "cp1251", "cp1252", "cp1254", "cp1256")


def read_sheets(content: bytes, file_name: str, *, lone_headers: Collection[str]) -> dict[str, Cells]:
    """Each visible sheet by its name; a text file is one sheet. Under one of `lone_headers`, CSV has one column."""
    import chardet  # here, like openpyxl below, to save every other process the memory

    if content.startswith(b"PK\x03\x04"):
        return _workbook_sheets(content)
    encoding = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)["encoding"]
    try:
        return {file_name: _text_cells(content.decode(encoding or "utf-8"), file_name, lone_headers)}
    except (UnicodeError, csv.Error) as error:
        raise _unreadable() from error


def _text_cells(text: str, file_name: str, lone_headers: Collection[str]) -> Cells:
    lines = text.splitlines(keepends=True)
    # A comma belongs to its sentence in a text file, and under a header that has only one column.
    first = next((line.strip('" \r\n').casefold() for line in lines if line.strip()), "")
    delimiters = "\t;,|" if file_name.lower().endswith(".csv") and first not in lone_headers else "\t"
    delimiter = max(delimiters, key=lambda mark: sum(mark in line for line in lines[:MAX_ROWS]))
    quoting = csv.QUOTE_NONE if file_name.lower().endswith(".txt") else csv.QUOTE_MINIMAL
    return _cells(csv.reader(lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True))  # type: ignore[arg-type]


def _workbook_sheets(content: bytes) -> dict[str, Cells]:
    import openpyxl

    try:
        _refuse_huge(zipfile.ZipFile(io.BytesIO(content)))
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets = {}
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some programs state a wrong size
                sheets[sheet.title] = _cells(sheet.iter_rows(max_col=MAX_COLUMNS, values_only=True))
    except ValidationError:
        raise
    except Exception as error:  # openpyxl passes on whatever the ZIP and XML parsers raise
        raise _unreadable() from error
    return sheets


def _refuse_huge(workbook: zipfile.ZipFile) -> None:
    """A few kilobytes can unpack to millions of cells, and openpyxl builds a whole row before we see it."""
    if sum(entry.file_size for entry in workbook.infolist()) <= _MAX_EXPANDED_BYTES:
        xml = b"".join(map(workbook.read, workbook.infolist()))
        marks = xml.count(b"<") + xml.count(b"=")
        if marks <= _MAX_TAGS_AND_ATTRIBUTES and len(re.findall(rb"[<:]sheet\s", xml)) <= _MAX_SHEETS:
            return
    raise ValidationError(_("The workbook has too many cells or sheets. Copy the prompts into a new one."))


def _cells(rows: Iterable[Iterable[object]]) -> Cells:
    cells = [
        [" ".join(str(cell or "")[:_MAX_CELL_LENGTH].split()) for cell in itertools.islice(row, MAX_COLUMNS)]
        for row in itertools.islice(rows, MAX_ROWS + 1)
    ]
    if len(cells) > MAX_ROWS:
        raise ValidationError(_("The file has more than %(limit)d rows.") % {"limit": MAX_ROWS})
    return cells


def _unreadable() -> ValidationError:
    return ValidationError(_("The file is not text, CSV or an .xlsx workbook."))

"""Common Voice, read as background speech: `clips/` and tables whose columns vary by release."""

from collections.abc import Iterator
from pathlib import Path

from kws.errors import InputError
from kws.formats.shared.tables import find, read_lines, split_named
from kws.manifest import Recording, Segment, Source, Split

_SPLIT_TABLES = ("train", "dev", "test")
_REQUIRED = ("client_id", "path", "sentence")
# Its forties straddle two of our bands, and its teens hold minors.
_AGE_BANDS = {"twenties": "18-29", "thirties": "30-44", "fifties": "45-59"} | dict.fromkeys(
    ["sixties", "seventies", "eighties", "nineties"], "60+"
)
_GENDERS = {
    **dict.fromkeys(["female", "female_feminine"], "female"),
    **dict.fromkeys(["male", "male_masculine"], "male"),
    **dict.fromkeys(["other", "intersex", "non-binary", "transgender"], "other"),
}


def recognises(folder: Path) -> bool:
    return bool(find(folder, "clips")) and any(folder.glob("*.[tT][sS][vV]"))


def read(folder: Path) -> Iterator[Segment]:
    """The validated clips. A speaker who is in the train, dev or test table has that split."""
    clips = find(folder, "clips") or folder
    parts = {path: split_named(name) for name in _SPLIT_TABLES if (path := find(folder, f"{name}.tsv"))}
    splits: dict[str, Split | None] = {row["client_id"]: parts[path] for path in parts for row in _rows(path)}
    validated = find(folder, "validated.tsv")
    for table in [validated] if validated else parts or sorted(folder.glob("[!.]*.[tT][sS][vV]"))[:1]:
        for row in _rows(table):
            name = Path(row["path"].replace("\\", "/")).name
            path = clips / (name if "." in name else f"{name}.mp3")  # early releases leave the suffix out
            yield Segment(
                name,
                Recording(name, path),
                row["client_id"],
                Source.PODCAST,
                row["sentence"],
                split=splits.get(row["client_id"]),
                gender=_GENDERS.get(row.get("gender", "").lower(), ""),
                age_band=_AGE_BANDS.get(row.get("age", "").lower(), ""),
            )


def _rows(path: Path) -> Iterator[dict[str, str]]:
    """Quotes are plain characters in these tables, so they are split on tabs alone."""
    lines = read_lines(path)
    for _, line in lines:
        header = [cell.strip().lower() for cell in line.split("\t")]
        if set(_REQUIRED) <= set(header):
            break
    else:
        raise InputError(f"{path} has no header with the columns {', '.join(_REQUIRED)}, separated by tabs.")
    for number, line in lines:
        row = dict(zip(header, map(str.strip, line.split("\t")), strict=False))
        if not (row.get("client_id") and row.get("path")) or "sentence" not in row or "\0" in line:
            raise InputError(f"{path}, line {number}: it lacks a client_id, a path or a sentence.")
        if row["client_id"].lower() != "client_id":  # tables that were joined end to end repeat the header
            yield row

"""Common Voice, read as background speech. Its tables' columns vary by release.

Scripted Speech has `clips/` and a table for each split. Spontaneous Speech has `audios/` and `ss-corpus-LOCALE.tsv`.
"""

from collections.abc import Iterator
from pathlib import Path

from kws.errors import InputError
from kws.formats.folder import is_short
from kws.formats.shared.tables import find, read_rows, split_named
from kws.manifest import Recording, Segment, Source
from kws.notices import Notice, Notify, Reason, log_notice
from kws.splits import held_out_furthest

_SPLIT_TABLES = ("train", "dev", "test")
# The columns for the speaker, the file and the transcript.
_SCRIPTED, _SPONTANEOUS = ("client_id", "path", "sentence"), ("client_id", "audio_file", "transcription")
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
    return bool(_spontaneous_tables(folder) or _scripted_tables(folder))


def read(folder: Path, notify: Notify = log_notice) -> Iterator[Segment]:
    """The validated clips. A speaker who is in the train, dev or test table has that split."""
    if tables := _spontaneous_tables(folder):
        audio, columns = find(folder, "audios"), _SPONTANEOUS
        rows = (row for table in tables for row in _rows(table, columns))
        given = ((row["client_id"], split_named(row.get("split", ""))) for row in rows)
    else:
        audio, columns, tables = find(folder, "clips"), _SCRIPTED, _scripted_tables(folder)
        given = ((row["client_id"], split_named(part.stem)) for part in _parts(folder) for row in _rows(part, columns))
    splits = held_out_furthest(given, notify)
    for table in tables:
        for row in _rows(table, columns):
            speaker, file, text = (row[column] for column in columns)
            name = Path(file.replace("\\", "/")).name
            path = (audio or folder) / (name if "." in name else f"{name}.mp3")  # early releases leave the suffix out
            if not text and is_short(path):
                notify(Notice(name, Reason.NO_TEXT))
                continue
            yield Segment(
                name,
                Recording(name, path),
                speaker,
                Source.PODCAST,
                text,
                split=splits.get(speaker),
                gender=_GENDERS.get(row.get("gender", "").lower(), ""),
                age_band=_AGE_BANDS.get(row.get("age", "").lower(), ""),
            )


def _tables(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*.[tTcC][sS][vV]"), key=lambda path: (path.suffix.lower() != ".tsv", path.name))


def _spontaneous_tables(folder: Path) -> list[Path]:
    tables = [path for path in _tables(folder) if path.name.lower().startswith("ss-corpus")]
    return [path for path in tables if path.suffix == tables[0].suffix]  # not a spreadsheet's copy as well


def _scripted_tables(folder: Path) -> list[Path]:
    if not find(folder, "clips"):
        return []
    others = [path for path in _tables(folder) if path.suffix.lower() == ".tsv" and path.stem != "speaker-splits"]
    return _named(folder, "validated") or _parts(folder) or others[:1]


def _parts(folder: Path) -> list[Path]:
    return [path for name in _SPLIT_TABLES for path in _named(folder, name)]


def _named(folder: Path, name: str) -> list[Path]:
    return [path for path in _tables(folder) if path.stem.lower() == name][:1]


def _rows(path: Path, columns: tuple[str, str, str]) -> Iterator[dict[str, str]]:
    for number, row in read_rows(path, columns):
        if not (row[columns[0]] and row[columns[1]]):
            raise InputError(f"{path}, line {number}: it lacks its {columns[0]} or its {columns[1]}.")
        yield row

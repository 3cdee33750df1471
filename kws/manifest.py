"""The contract between the database, the data set formats, training and evaluation."""

import json
import math
import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, dataclass, fields, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, TypeVar

from kws.errors import InputError
from kws.notices import Notice, Notify, Reason, log_notice
from kws.spelling import Match, find_word, match, same_word, words_of

MANIFEST_NAME = "manifest.jsonl"
MAX_TIME_S = 1e7  # four months: a later time in a recording is a mistake


class Split(StrEnum):
    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"


class Source(StrEnum):
    """What a segment is to the wake word."""

    POSITIVE = "positive"
    CONFUSABLE = "confusable"
    BASE_NEG = "base_neg"  # other words and sentences
    PODCAST = "podcast"  # continuous speech with no transcript
    NOISE = "noise"

    @property
    def is_background(self) -> bool:
        return self in (Source.PODCAST, Source.NOISE)


@dataclass(frozen=True, slots=True)
class Recording:
    """An audio file. Speakers are balanced over the splits within each `origin`: an import, an engine, volunteers."""

    id: str
    path: Path
    origin: str = ""
    synthetic: bool = False
    original_path: str = ""  # within the data set that it first came from, if that is known


@dataclass(frozen=True, slots=True)
class TimedWord:
    """One word of a transcript, as an aligner placed it. Times count from the start of the recording."""

    text: str
    start_s: float
    end_s: float


@dataclass(frozen=True, slots=True)
class Segment:
    """A stretch of a recording. With no `end_s` it is the whole file, and a word in it has not been located.

    A background file is its own speaker, so that it stays in one split.
    """

    id: str
    recording: Recording
    speaker: str
    source: Source
    text: str = ""
    start_s: float = 0.0
    end_s: float | None = None
    split: Split | None = None
    gender: str = ""
    age_band: str = ""
    words: tuple[TimedWord, ...] = ()

    @property
    def is_unlabelled(self) -> bool:
        """Whether it is a whole file of background, with no speaker but itself."""
        return self.source.is_background and self.speaker == self.recording.id and not self.end_s

    def timed_spans_s(self, word: str) -> list[tuple[float, float]]:
        """Start and end of each place where the word times have `word`. Empty without word times."""
        places = find_word([each.text for each in self.words], word)
        return [(self.words[first].start_s, self.words[last].end_s) for first, last in places]


def source_of(
    text: str, word: str, *, given: Source = Source.BASE_NEG, confusables: Collection[str] = ()
) -> Source | None:
    """What a clip with this transcript is to the wake word, or None if it may be the word and must be set aside.

    `given` is what the data set calls it. Whoever names a confusable has said that it sounds different from the word.
    """
    found = match(text, word)
    if found is Match.YES:
        return Source.POSITIVE
    if given is Source.CONFUSABLE or (not given.is_background and any(same_word(text, each) for each in confusables)):
        return Source.CONFUSABLE
    if found is Match.MAYBE or (given is Source.POSITIVE and not words_of(text)):
        return None
    return Source.BASE_NEG if given is Source.POSITIVE else given


def label_segments(
    segments: Iterable[Segment], word: str, *, confusables: Collection[str] = (), notify: Notify = log_notice
) -> Iterator[Segment]:
    """The segments with their `source_of`. Those that may be the word are left out, and `notify` is told."""
    for segment in segments:
        if source := source_of(segment.text, word, given=segment.source, confusables=confusables):
            yield replace(segment, source=source)
        else:
            notify(Notice(segment.id, Reason.MAY_BE_WORD if words_of(segment.text) else Reason.NO_TEXT, segment.text))


@dataclass(frozen=True, slots=True)
class Manifest:
    segments: tuple[Segment, ...] = ()

    @classmethod
    def of(cls, segments: Iterable[Segment]) -> "Manifest":
        return cls(tuple(segments))

    def __iter__(self) -> Iterator[Segment]:
        return iter(self.segments)

    def __len__(self) -> int:
        return len(self.segments)

    def __add__(self, other: "Manifest") -> "Manifest":
        return Manifest(self.segments + other.segments)

    def select(self, *sources: Source, split: Split | None = None) -> "Manifest":
        """The segments of any of these sources (of all, if none is named) and of one split (or of all)."""
        return Manifest.of(s for s in self if (not sources or s.source in sources) and split in (None, s.split))

    def labelled(self, word: str) -> "Manifest":
        return Manifest.of(label_segments(self, word))

    def write(self, path: Path) -> None:
        """Save as JSON lines, with audio paths relative to the file so that the folder can be moved."""
        with path.open("w", encoding="utf-8") as file:
            for segment in self:
                row = asdict(segment)
                row["recording"]["path"] = os.path.relpath(segment.recording.path.resolve(), path.parent.resolve())
                print(json.dumps(row, ensure_ascii=False), file=file)

    @classmethod
    def read(cls, path: Path) -> "Manifest":
        return cls.of(read_segments(path))


def read_segments(path: Path) -> Iterator[Segment]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                try:
                    if line.strip():
                        yield _parse_segment(line, path.parent)
                except InputError as error:
                    raise InputError(f"{path}, line {number}: {error}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def _parse_segment(line: str, folder: Path) -> Segment:
    try:
        entry = json.loads(line)
    except (RecursionError, ValueError) as error:
        raise InputError("it is not JSON. Each line must be one whole object, in braces") from error
    row = _Entry(entry, Segment, "a line", required=("id", "recording", "speaker", "source"))
    about = _Entry(row.get("recording"), Recording, '"recording"', required=("id", "path"))
    if "\0" in about.text("path"):
        raise InputError('"path" is not the name of a file')
    if not isinstance(synthetic := about.get("synthetic", False), bool):
        raise InputError('"synthetic" must be true or false')
    if not isinstance(words := row.get("words", []), list):
        raise InputError('"words" must be a list')
    timed = [_Entry(word, TimedWord, 'each of "words"', required=("text", "start_s", "end_s")) for word in words]
    path = folder / about.text("path").replace("\\", "/")
    start_s, end_s = row.span_s()
    return Segment(
        id=row.text("id"),
        recording=Recording(about.text("id"), path, about.text("origin"), synthetic, about.text("original_path")),
        speaker=row.text("speaker"),
        source=row.choice("source", Source),
        text=row.text("text"),
        start_s=start_s,
        end_s=None if row.get("end_s") is None else end_s,
        split=row.choice("split", Split) if row.text("split") else None,
        gender=row.text("gender"),
        age_band=row.text("age_band"),
        words=tuple(TimedWord(word.text("text"), *word.span_s()) for word in timed),
    )


_Choice = TypeVar("_Choice", bound=StrEnum)


class _Entry:
    """A JSON object with the fields of a dataclass. A null counts as a field that is left out."""

    def __init__(self, value: Any, kind: Any, name: str, *, required: tuple[str, ...]) -> None:
        if not isinstance(value, dict):
            raise InputError(f"{name} must be an object with the fields {', '.join(required)}")
        self._values = {key: each for key, each in value.items() if each not in (None, "")}
        if absent := [key for key in required if key not in self._values]:
            raise InputError(f"{name} needs {', '.join(map(json.dumps, absent))}")
        known = [field.name for field in fields(kind)]
        if unknown := [key for key in value if key not in known]:
            raise InputError(f'{name} has the unknown field "{unknown[0]}". Its fields are {", ".join(known)}')

    def get(self, key: str, default: object = None) -> Any:
        return self._values.get(key, default)

    def text(self, key: str) -> str:
        if type(value := self.get(key, "")) not in (str, int):
            raise InputError(f'"{key}" must be text, in quotes')
        return str(value)

    def choice(self, key: str, kind: type[_Choice]) -> _Choice:
        if (value := self.text(key).strip().lower()) not in list(kind):
            raise InputError(f'"{key}" is "{self.text(key)}", and must be one of {", ".join(kind)}')
        return kind(value)

    def span_s(self) -> tuple[float, float]:
        for key in ("start_s", "end_s"):
            if type(value := self.get(key, 0)) not in (int, float) or not 0 <= value < MAX_TIME_S:
                raise InputError(f'"{key}" must be a number of seconds, such as 1.25')
        start_s, end_s = self.get("start_s", 0), self.get("end_s", math.inf)
        if start_s >= end_s:
            raise InputError(f"nothing can run from {start_s} to {end_s} s")
        return float(start_s), float(end_s)

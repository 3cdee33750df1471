"""Which speakers of a data set are synthetic voices. No format has a place for that, so a list stands beside it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from kws.formats.shared.tables import read_lines, split_named
from kws.manifest import Segment

NAME = "synthetic.txt"


def write(speakers: Iterable[str], out: Path) -> None:
    (out / NAME).write_text("".join(f"{speaker}\n" for speaker in sorted(speakers)), encoding="utf-8")


def marked(segments: Iterable[Segment], folder: Path) -> Iterator[Segment]:
    """They get an origin of their own, as splits are balanced and licences kept by origin."""
    path = (folder.parent if split_named(folder.name) else folder) / NAME  # one split of a Kaldi export
    listed = {line.strip() for _, line in read_lines(path)} if path.is_file() else set()
    for segment in segments:
        if segment.speaker in listed:
            origin = f"{segment.recording.origin} (synthetic)"
            yield replace(segment, recording=replace(segment.recording, origin=origin, synthetic=True))
        else:
            yield segment

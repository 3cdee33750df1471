"""Writing a data set in any format, with its data card and checksums."""

import csv
import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

from kws.errors import InputError
from kws.formats import kaldi, speech_commands, webdataset
from kws.formats.shared import synthetic_list
from kws.formats.shared.tables import as_text
from kws.formats.shared.writing import Recordings, Skip, plain_speaker
from kws.manifest import Segment, Source, Split


@dataclass(frozen=True, slots=True)
class Writer:
    write: Callable[[Recordings, Path, Skip], None]
    speaker_name: Callable[[Segment], str] = attrgetter("speaker")  # as the format spells it
    card_header: Callable[[Path], str] | None = None  # YAML for the data card


WRITERS = {
    "kaldi": Writer(kaldi.write, plain_speaker),
    "webdataset": Writer(webdataset.write, card_header=webdataset.card_header),
    "speech-commands": Writer(speech_commands.write, speech_commands.speaker_name),
}
SKIPPED, CHECKSUMS = "skipped.csv", "SHA256SUMS"


@dataclass(frozen=True, slots=True)
class Written:
    clips: int
    summary: str


def export(recordings: Recordings, out: Path, *, writer: Writer, title: str, licence: str, notes: str = "") -> Written:
    """Fill the empty folder `out`."""
    out.mkdir(parents=True, exist_ok=True)
    clips: Counter[tuple[Split | None, Source]] = Counter()
    by_speaker: defaultdict[Split | None, Counter[str]] = defaultdict(Counter)
    synthetic_clips: Counter[str] = Counter()

    def count(segments: Iterable[Segment], step: int) -> None:
        for segment in segments:
            clips[segment.split, segment.source] += step
            by_speaker[segment.split][segment.speaker] += step * (not segment.source.is_background)
            if segment.recording.synthetic:
                synthetic_clips[writer.speaker_name(segment)] += step

    def counted() -> Iterator[list[Segment]]:
        for segments in recordings:
            count(segments, 1)
            yield segments

    skipped = 0
    with (out / SKIPPED).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerow(["id", "reason"])

        def skip(segments: Iterable[Segment], reason: str) -> None:
            nonlocal skipped
            for segment in segments:
                count([segment], -1)
                skipped += 1
                # The card may be published, so it names no folder of this machine.
                csv.writer(file).writerow([as_text(segment.id), reason.replace(f"{segment.recording.path}: ", "")])

        writer.write(counted(), out, skip)
    if not clips.total():
        raise InputError(f"None of the {skipped} clips fits this format or could be read: see {SKIPPED}.")
    summary = f"{clips.total()} clips" + f"; {skipped} more are left out, and listed in {SKIPPED}" * bool(skipped) + "."
    if voices := +synthetic_clips:
        synthetic_list.write(voices, out)
        summary += f" {voices.total()} are by {len(voices)} synthetic voices, which {synthetic_list.NAME} lists."
    header = f"---\n{writer.card_header(out)}---" if writer.card_header else ""
    rows = [
        [split or "all", len(+by_speaker[split]), *(clips[split, source] for source in Source)]
        for split in (*Split, None)
        if any(clips[split, source] for source in Source)
    ]
    table = "\n".join(
        f"| {' | '.join(map(str, row))} |" for row in [["split", "speakers", *Source], ["---"] * 7, *rows]
    )
    parts = [header, f"# {title}", summary, table, f"Licence: {licence}", notes]
    parts.append(f"`sha256sum -c {CHECKSUMS}` checks every file.")
    (out / "README.md").write_text("\n\n".join(filter(None, parts)) + "\n", encoding="utf-8")
    _write_checksums(out)
    return Written(clips.total(), summary)


def require_empty(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} exists already. Name a new or empty folder, so that nothing is overwritten.")


def files_below(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders.sort()
        yield from (Path(parent, name) for name in sorted(names))


def _write_checksums(out: Path) -> None:
    with (out / CHECKSUMS).open("w", encoding="utf-8") as sums:
        for path in files_below(out):
            if path != out / CHECKSUMS:
                with path.open("rb") as file:
                    print(hashlib.file_digest(file, "sha256").hexdigest(), "", path.relative_to(out), file=sums)

"""Writing a data set in any format, with its data card and checksums."""

import csv
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

from kws.errors import InputError
from kws.formats import kaldi, speech_commands, webdataset
from kws.formats.shared import synthetic_list
from kws.formats.shared.output import CHECKSUMS, Output
from kws.formats.shared.tables import as_text
from kws.formats.shared.writing import Recordings, Skip, plain_speaker
from kws.manifest import Segment, Source, Split
from kws.notices import Notice


@dataclass(frozen=True, slots=True)
class Writer:
    write: Callable[[Recordings, Output, Skip], None]
    speaker_name: Callable[[Segment], str] = attrgetter("speaker")  # as the format spells it
    card_header: Callable[[Path], str] | None = None  # YAML for the data card
    needs_splits: bool = False


WRITERS = {
    "kaldi": Writer(kaldi.write, plain_speaker),
    "webdataset": Writer(webdataset.write, card_header=webdataset.card_header, needs_splits=True),
    "speech-commands": Writer(speech_commands.write, speech_commands.speaker_name),
}
SKIPPED, CARD = "skipped.csv", "README.md"


@dataclass(frozen=True, slots=True)
class Written:
    clips: int
    summary: str


def export(
    recordings: Recordings,
    output: Output,
    *,
    writer: Writer,
    title: str,
    licence: str,
    notes: str = "",
    left_out: Sequence[Notice] = (),
) -> Written:
    """Fill an empty output. `left_out` is what reading the recordings left out."""
    out = output.folder
    clips: Counter[tuple[Split | None, Source]] = Counter()
    by_speaker: defaultdict[Split | None, Counter[str]] = defaultdict(Counter)
    synthetic_clips: Counter[str] = Counter()

    def count(segments: Iterable[Segment], step: int) -> None:
        for segment in segments:
            clips[segment.split, segment.source] += step
            if not segment.source.is_background:
                by_speaker[segment.split][segment.speaker] += step
            if segment.recording.synthetic:
                synthetic_clips[writer.speaker_name(segment)] += step

    def counted() -> Iterator[list[Segment]]:
        for segments in recordings:
            count(segments, 1)
            yield segments

    skipped = len(left_out)
    with (out / SKIPPED).open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        csv.writer(file).writerow(["id", "reason"])
        csv.writer(file).writerows([as_text(notice.name), notice.cause] for notice in left_out)

        def skip(segments: Iterable[Segment], reason: str) -> None:
            nonlocal skipped
            for segment in segments:
                count([segment], -1)
                skipped += 1
                # The card may be published, so it names no folder of this machine.
                csv.writer(file).writerow([as_text(segment.id), reason.replace(f"{segment.recording.path}: ", "")])

        writer.write(counted(), output, skip)
    if not clips.total():
        raise InputError(f"None of the {skipped} clips fits this format or could be read: see {SKIPPED}.")
    summary = f"{clips.total()} clips."
    if skipped:
        summary = f"{clips.total()} clips; {skipped} more are left out, and listed in {SKIPPED}."
    if voices := +synthetic_clips:
        synthetic_list.write(voices, out)
        summary += f" {voices.total()} are by {len(voices)} synthetic voices, which {synthetic_list.NAME} lists."
    header = f"---\n{writer.card_header(out)}---" if writer.card_header else ""
    table = _counts_table(clips, {split: len(+counts) for split, counts in by_speaker.items()})
    parts = [header, f"# {title}", summary, table, f"Licence: {licence}", notes]
    parts.append(f"`sha256sum -c {CHECKSUMS}` checks every file.")
    (out / CARD).write_text("\n\n".join(filter(None, parts)) + "\n", encoding="utf-8")
    output.finish()
    return Written(clips.total(), summary)


def _counts_table(clips: Counter[tuple[Split | None, Source]], speakers: Mapping[Split | None, int]) -> str:
    """Where no clip is marked as the wake word, none was named, and any utterance may hold it."""
    columns = {str(source): [source] for source in Source}
    if not any(source is Source.POSITIVE for _, source in +clips):
        columns = {
            "utterances": [Source.CONFUSABLE, Source.BASE_NEG],
            "podcast": [Source.PODCAST],
            "noise": [Source.NOISE],
        }
    rows: list[list[object]] = [["split", "speakers", *columns], ["---"] * (2 + len(columns))]
    for split in (*Split, None):
        if any(counts := [sum(clips[split, source] for source in sources) for sources in columns.values()]):
            rows.append([split or "all", speakers.get(split, 0), *counts])
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def require_empty(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} exists already. Name a new or empty folder, so that nothing is overwritten.")

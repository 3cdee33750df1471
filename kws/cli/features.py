"""Write the 250-feature table of one or more data sets."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from kws.cli.datasets import recordings_of
from kws.cli.options import add_audio, prepare_output, stream_audio_options
from kws.errors import InputError
from kws.formats.shared.writing import Recordings
from kws.manifest import Segment, Source


def add_arguments(parser: ArgumentParser) -> None:
    add_audio(parser, paths=True)
    parser.add_argument("--word", required=True, help="the wake word, which has the label 1")
    parser.add_argument("--out", type=Path, required=True, metavar="TABLE.parquet")
    parser.add_argument("--jobs", type=int, default=1, help="processes; 0 uses every core (default: 1)")


def run(args: Namespace) -> None:
    from kws.formats.feature_table import clips_path, rows_of, write_table

    if args.jobs < 0:
        raise InputError("The number of jobs must not be negative.")
    if args.out.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        raise InputError(f"The table is Parquet: name it {args.out.with_suffix('.parquet')}. pandas converts it.")
    prepare_output(args.out)
    sources: set[Source] = set()

    def noted(recordings: Recordings) -> Recordings:
        for segments in recordings:
            sources.update(segment.source for segment in segments)
            yield segments

    with (
        ExitStack() as archives,
        recordings_of(stream_audio_options(args, args.word, archives=archives), stage="Featurising") as recordings,
    ):
        count = write_table(rows_of(noted(recordings), _tell_skipped, jobs=args.jobs or os.cpu_count() or 1), args.out)
    print(f"Wrote {count} rows to {args.out}, and their speakers to {clips_path(args.out)}.")
    if Source.POSITIVE not in sources:
        print(f"No clip's text holds «{args.word}», so every label is 0. Is that how it is spelled?", file=sys.stderr)


def _tell_skipped(segments: Iterable[Segment], reason: str) -> None:
    for segment in segments:
        print(f"Left out {segment.id}: {reason}", file=sys.stderr)

"""Write a data set in another format."""

import math
import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from kws.cli.datasets import recordings_of
from kws.cli.options import add_audio, given_paths, print_notice, stream_audio_options
from kws.errors import InputError
from kws.formats import webdataset
from kws.formats.exporting import WRITERS, Writer, export, require_empty
from kws.formats.shared.archives import unpacked
from kws.formats.shared.output import Output
from kws.manifest import Segment, Source
from kws.notices import Notice


def add_arguments(parser: ArgumentParser) -> None:
    add_audio(parser, paths=True)
    parser.add_argument("--to", choices=WRITERS, required=True)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    parser.add_argument("--word", help="the wake word, whose clips are marked and counted as positive")
    parser.add_argument("--licence", default="that of the original", help="for the data card")
    parser.add_argument(
        "--shard-size",
        type=float,
        metavar="MB",
        help=f"for WebDataset (default: {webdataset.MAX_SHARD_BYTES // 10**6})",
    )
    parser.add_argument(
        "--original-bytes", action="store_true", help="for WebDataset: store each file as it is, and not as WAV"
    )


def run(args: Namespace) -> None:
    writer = _writer(args)
    require_empty(args.out)
    title = ", ".join(path.name for path in given_paths(args))
    notices: list[Notice] = []
    with ExitStack() as archives:
        args.data = [archives.enter_context(unpacked(path)) for path in args.data]
        segments = stream_audio_options(args, args.word, archives=archives, notify=notices.append)
        with recordings_of(
            _checked(segments, args), stage="Converting", needs_splits=writer.needs_splits
        ) as recordings:
            written = export(
                recordings,
                archives.enter_context(closing(Output(args.out))),
                writer=writer,
                title=title,
                licence=args.licence,
                notes=_carry_over(args.data, args.out),
                left_out=[notice for notice in notices if notice.left_out],
            )
    for notice in notices:
        if not notice.left_out:
            print_notice(notice)
    print(f"Wrote {args.out}: {written.summary}")


def _writer(args: Namespace) -> Writer:
    if args.shard_size is None and not args.original_bytes:
        return WRITERS[args.to]
    if args.to != "webdataset":
        raise InputError("--shard-size and --original-bytes are only for --to webdataset.")
    if args.shard_size is not None and not 0 < args.shard_size < math.inf:
        raise InputError("The shard size must be above 0 MB.")
    shard_bytes = round(args.shard_size * 1e6) if args.shard_size else webdataset.MAX_SHARD_BYTES
    write = partial(webdataset.write, shard_bytes=shard_bytes, original_bytes=args.original_bytes)
    return replace(WRITERS[args.to], write=write)


def _checked(segments: Iterable[Segment], args: Namespace) -> Iterator[Segment]:
    positives = unlabelled = 0
    for segment in segments:
        positives += segment.source is Source.POSITIVE
        unlabelled += segment.is_unlabelled
        yield segment
    if args.word and not positives:
        raise InputError(f"No clip's text holds «{args.word}». Is that how it is spelled?")
    if unlabelled and not (args.word or args.speech or args.noise):
        print(
            f"{unlabelled} files have no labels, and are written as background. "
            "If they are takes of a wake word, give them with --takes and --word.",
            file=sys.stderr,
        )


def _carry_over(folders: list[Path], out: Path) -> str:
    """An export's card has its licence, and the address at which to learn who has withdrawn."""
    cards = [found[0] for folder in folders if (found := [*folder.glob("README.md"), *folder.glob("*/README.md")])]
    names = []
    for number, card in enumerate(cards, 1):
        suffix = f"-{number}" if number > 1 else ""
        out.mkdir(parents=True, exist_ok=True)
        names.append(f"`{shutil.copyfile(card, out / f'ORIGINAL{suffix}.md').name}`")
        if (speakers := card.with_name("speakers.csv")).is_file():
            shutil.copyfile(speakers, out / f"speakers{suffix}.csv")
    return f"The terms in the original's card, {' and '.join(names)}, hold for this copy too." if names else ""

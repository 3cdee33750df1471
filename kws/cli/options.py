"""Options that several subcommands share."""

import atexit
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from kws.errors import InputError
from kws.formats import stream_dataset, stream_takes
from kws.formats.shared import split_list
from kws.formats.shared.archives import is_archive, unpacked, without_wrapper
from kws.manifest import Manifest, Segment, Source
from kws.notices import Notice, Notify


def add_audio(parser: ArgumentParser, *, paths: bool = False) -> None:
    """With `paths`, data sets are given without `--data`."""
    if paths:
        parser.add_argument("data", type=Path, nargs="*", metavar="DIR", help="data sets, folders of them, or archives")
    for name, text in {
        "--takes": "recordings of the wake word, under any names; each subfolder is a speaker",
        "--data": "a labelled data set (Kaldi, Speech Commands, the output of `kws synth`), or a folder of them",
        "--speech": "background speech without the word",
        "--noise": "background noise",
    }.items():
        if not (paths and name == "--data"):
            parser.add_argument(name, type=Path, nargs="+", action="extend", default=[], metavar="DIR", help=text)
    parser.add_argument("--splits", type=Path, metavar="FILE", help="who is in which split, from `kws split --out`")


def print_notice(notice: Notice) -> None:
    print(notice, file=sys.stderr)


def read_audio_options(
    args: Namespace,
    word: str | None = None,
    *,
    required: bool = True,
    confusables: Collection[str] = (),
    notify: Notify = print_notice,
) -> Manifest:
    """All the audio that was given. Unless it is `required`, that may be none. Archives stay unpacked until the end."""
    if not (required or given_paths(args)):
        return Manifest()
    archives = ExitStack()
    atexit.register(archives.close)
    return Manifest.of(stream_audio_options(args, word, archives=archives, confusables=confusables, notify=notify))


def stream_audio_options(
    args: Namespace,
    word: str | None,
    *,
    archives: ExitStack,
    confusables: Collection[str] = (),
    notify: Notify = print_notice,
) -> Iterator[Segment]:
    """A speaker id that two data sets share is taken for one speaker. Archives are unpacked into `archives`."""
    if not given_paths(args):
        raise InputError("Give some audio: a data set, or a folder with --takes, --speech or --noise.")
    if args.takes and not word:
        raise InputError("--takes needs --word, to say which word they are takes of.")
    splits = split_list.read(args.splits) if args.splits else {}
    place = args.splits.resolve().parent if args.splits else Path()

    apart = set(given_paths(args))  # a folder that is given inside another is read only as what it was given as

    def segments() -> Iterator[Segment]:
        for path in dict.fromkeys(args.takes):
            folder = without_wrapper(archives.enter_context(unpacked(path))) if is_archive(path) else path
            yield from stream_takes(folder, word=word or "", notify=notify, apart=apart)
        for paths, source in ((args.data, None), (args.speech, Source.PODCAST), (args.noise, Source.NOISE)):
            for path in dict.fromkeys(paths):
                folder = archives.enter_context(unpacked(path))
                yield from stream_dataset(
                    folder, background=source, word=word, confusables=confusables, notify=notify, apart=apart
                )

    labelled: set[str] = set()
    for segment in segments():
        # A take, or a file with labels, is not background though it lies in a folder that was given as that.
        if (args.speech or args.noise) and not segment.is_unlabelled:
            labelled.add(os.path.realpath(segment.recording.path))
        elif labelled and os.path.realpath(segment.recording.path) in labelled:
            continue
        split = splits.get(split_list.name_in(place, segment)) if splits else None
        yield replace(segment, split=split) if split else segment


def given_paths(args: Namespace) -> list[Path]:
    return [path.resolve() for path in (*args.takes, *args.data, *args.speech, *args.noise)]


def prepare_output(path: Path) -> None:
    """Fail now, not after the work, if the file cannot be written."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    path.parent.mkdir(parents=True, exist_ok=True)

"""Give each speaker a split that stays put as data is added, and show who is where."""

import json
import textwrap
from argparse import ArgumentParser, Namespace
from collections import Counter
from dataclasses import replace
from pathlib import Path

from kws.cli.options import add_audio, given_paths, prepare_output, print_notice, read_audio_options
from kws.errors import InputError
from kws.formats.shared import split_list
from kws.manifest import Manifest, Source, Split
from kws.splits import assign_splits, held_out_furthest

_MAX_NAMED = 60  # speakers shown for one split; the list and --json have all


def add_arguments(parser: ArgumentParser) -> None:
    add_audio(parser, paths=True)
    parser.add_argument("--word", help="the wake word: those who say it are shared out apart from the others")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help=f"write one list here, to give to other commands as --splits (default: {split_list.NAME} in each folder)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: Namespace) -> None:
    given = given_paths(args)
    if args.out:
        prepare_output(args.out)
        args.splits = args.splits or (args.out if args.out.exists() else None)
    elif files := [path for path in given if path.is_file()]:
        raise InputError(f"{files[0]} is not a folder, so the list cannot go in it. Name a file with --out.")
    read = read_audio_options(args, args.word)
    manifest = assign_splits(_disjoint(read))
    if args.out:
        lists = {args.out.resolve(): manifest}
    else:
        lists = {folder / split_list.NAME: _within(folder, manifest, given) for folder in given}
    for path, own in lists.items():
        _add_to(path, own)
    new = {segment.speaker for segment in read} - {segment.speaker for segment in read if segment.split}
    if args.json:
        print(json.dumps({split: _speakers(manifest, split) for split in Split}, ensure_ascii=False, indent=2))
    else:
        _show(manifest)
        print(f"\nNewly placed: {len(new)}. Wrote {', '.join(map(str, lists))}.")


def _disjoint(manifest: Manifest) -> Manifest:
    """A speaker whom the data sets put in several splits goes to the one that is held out furthest."""
    splits = held_out_furthest(((s.speaker, s.split) for s in manifest), print_notice)
    return Manifest.of(replace(segment, split=splits.get(segment.speaker)) for segment in manifest)


def _within(folder: Path, manifest: Manifest, given: list[Path]) -> Manifest:
    """What was read from a folder. A Kaldi directory's audio may lie outside all that were given."""

    def may_belong(path: Path) -> bool:
        return path.is_relative_to(folder) or not any(map(path.is_relative_to, given))

    return Manifest.of(segment for segment in manifest if may_belong(segment.recording.path))


def _add_to(path: Path, manifest: Manifest) -> None:
    """Those who have left the data stay on the list, in case they come back."""
    earlier = split_list.read(path) if path.exists() else {}
    splits = {split_list.name_in(path.parent, segment): segment.split for segment in manifest if segment.split}
    try:
        split_list.write(earlier | splits, path)
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}). Name another file with --out.") from error


def _speakers(manifest: Manifest, split: Split) -> dict[str, int]:
    """Each speaker's number of clips."""
    return dict(sorted(Counter(segment.speaker for segment in manifest.select(split=split)).items()))


def _show(manifest: Manifest) -> None:
    voices: dict[Split, set[str]] = {}
    print(f"{'':<12}{'speakers':>10}{'clips':>10}{'of the word':>13}{'background files':>18}")
    for split in Split:
        own = manifest.select(split=split)
        clips = [segment for segment in own if not segment.is_unlabelled]
        voices[split] = {segment.speaker for segment in clips}
        positives = len(own.select(Source.POSITIVE)) if manifest.select(Source.POSITIVE) else "-"
        print(f"{split:<12}{len(voices[split]):>10}{len(clips):>10}{positives:>13}{len(own) - len(clips):>18}")
    for split in Split:
        names = sorted(voices[split])
        more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
        listed = ", ".join(names[:_MAX_NAMED]) or "nobody"
        print(
            "", textwrap.fill(f"{split}: {listed}{more}", 100, subsequent_indent="  ", break_on_hyphens=False), sep="\n"
        )

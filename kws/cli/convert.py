"""Write a data set in another format."""

import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from kws.cli.datasets import recordings_of
from kws.formats.exporting import WRITERS, export, require_empty
from kws.formats.shared.archives import unpacked


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="DIR", help="a data set, a folder of them, or an archive")
    parser.add_argument("--to", choices=WRITERS, required=True)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    parser.add_argument("--licence", default="that of the original", help="for the data card")


def run(args: Namespace) -> None:
    require_empty(args.out)
    with unpacked(args.path) as folder, recordings_of(folder, word=None, stage="Converting") as recordings:
        written = export(
            recordings,
            args.out,
            writer=WRITERS[args.to],
            title=args.path.resolve().name,
            licence=args.licence,
            notes=_carry_over(folder, args.out),
        )
    print(f"Wrote {args.out}: {written.summary}")


def _carry_over(folder: Path, out: Path) -> str:
    """An export's card has its licence, and the address at which to learn who has withdrawn."""
    card = min([*folder.glob("README.md"), *folder.glob("*/README.md")], key=lambda path: len(path.parts), default=None)
    if card is None:
        return ""
    out.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(card, out / "ORIGINAL.md")
    if (speakers := card.with_name("speakers.csv")).is_file():
        shutil.copyfile(speakers, out / speakers.name)
    return "The terms in the original's card, `ORIGINAL.md`, hold for this copy too."

"""Download ordinary speech in a word's language (FLEURS), without the sentences that hold the word."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from kws import fleurs
from kws.cli.progress import progress_bar


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--word", required=True)
    parser.add_argument("--language", required=True, help="a code such as ky, ru or en")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the same folder resumes a download")
    parser.add_argument("--hours", type=float, default=fleurs.DEFAULT_HOURS, help="default: %(default)s")


def run(args: Namespace) -> None:
    with progress_bar() as report:
        manifest = fleurs.fetch_speech(
            language=args.language, word=args.word, out=args.out, hours=args.hours, report=report
        )
    print(f"Wrote {len(manifest)} sentences to {args.out}. Give that folder to `kws train --data`.")
    print(f"They are from {fleurs.CREDIT}, under {fleurs.LICENCE}.")

"""Make synthetic speech for a word: positives, confusables and ordinary phrases, in many voices."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from kws.cli.progress import progress_bar
from kws.formats.shared.tables import read_lines
from kws.training.synthesis import DEFAULT_POSITIVES, ENGINES, synthesise


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--word", required=True)
    parser.add_argument("--language", required=True, help="an espeak-ng code, such as ky or en")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--confusables", nargs="+", default=[], metavar="TEXT", help="words that must not fire")
    parser.add_argument("--sentences", type=Path, metavar="FILE", help="ordinary sentences, one a line")
    parser.add_argument("--positives", type=int, default=DEFAULT_POSITIVES, help="default: %(default)s")
    parser.add_argument("--engines", nargs="+", choices=list(ENGINES), help="default: all that are installed")
    parser.add_argument("--seed", type=int, default=0)


def run(args: Namespace) -> None:
    with progress_bar() as report:
        manifest = synthesise(
            word=args.word,
            confusables=args.confusables,
            language=args.language,
            out=args.out,
            positives=args.positives,
            report=report,
            engines=args.engines,
            sentences=[line for _, line in read_lines(args.sentences)] if args.sentences else None,
            seed=abs(args.seed),
        )
    for engine, clips in Counter(segment.recording.origin for segment in manifest).items():
        voices = {segment.speaker for segment in manifest if segment.recording.origin == engine}
        print(f"{engine}: {clips} clips in {len(voices)} voices")
    print(f"Wrote {args.out}. Listen to a few: an engine may not say the word as people do.")

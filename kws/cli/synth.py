"""Make synthetic speech for a word: positives, confusables and ordinary phrases, in many voices."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from kws.cli.progress import progress_bar
from kws.formats.shared.tables import read_lines
from kws.training.phonetics.pronunciation import guess_language
from kws.training.synthesis import DEFAULT_POSITIVES, ENGINES, synthesise


def add_pronunciation(parser: ArgumentParser) -> None:
    parser.add_argument("--language", help="an eSpeak NG code, such as ky or en (default: guessed from the letters)")
    for name, text in {
        "--pronunciation": "ways to say the word, each a respelling or /IPA/ (default: as eSpeak NG reads it)",
        "--confusables": "words that must not fire",
    }.items():
        parser.add_argument(name, nargs="+", action="extend", default=[], metavar="TEXT", help=text)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--word", required=True)
    add_pronunciation(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--sentences", type=Path, metavar="FILE", help="ordinary sentences, one a line")
    parser.add_argument("--positives", type=int, default=DEFAULT_POSITIVES, help="default: %(default)s")
    parser.add_argument("--engines", nargs="+", choices=list(ENGINES), help="default: all that are installed")
    parser.add_argument("--seed", type=int, default=0)


def run(args: Namespace) -> None:
    with progress_bar() as report:
        manifest = synthesise(
            word=args.word,
            confusables=args.confusables,
            language=args.language or guess_language(args.word),
            pronunciations=args.pronunciation,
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

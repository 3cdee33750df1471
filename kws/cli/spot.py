"""Rank recordings by how likely they hold the wake word."""

import json
import sys
from argparse import ArgumentParser, Namespace
from itertools import chain
from pathlib import Path

from kws.audio import read_blocks
from kws.cli.options import add_model
from kws.cli.progress import progress_bar
from kws.detector import Detector
from kws.errors import InputError
from kws.evaluation.localisation import sight
from kws.evaluation.scoring import TAIL
from kws.formats import stream_dataset
from kws.progress import Progress


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", type=Path, nargs="+", metavar="DIR", help="folders of recordings, or data sets")
    add_model(parser)
    parser.add_argument("--top", type=int, help="show only so many")


def run(args: Namespace) -> None:
    detector = Detector.load(args.model)
    files = list(dict.fromkeys(segment.recording.path for path in args.paths for segment in stream_dataset(path)))
    found = []
    with progress_bar() as report:
        for done, file in enumerate(files):
            report(Progress("Listening", done / len(files)))
            try:
                found.append((sight(detector.scan(chain(read_blocks(file), [TAIL])), detector.frame_s), file))
            except InputError as error:
                print(f"Skipped {error}", file=sys.stderr)
    if not found:
        raise InputError("None of the files could be read.")
    ranked = sorted(found, key=lambda pair: -pair[0].score)[: args.top]
    if args.json:
        rows = [{"file": str(file), "score": best.score, "time_s": best.time_s} for best, file in ranked]
        print(json.dumps(rows, ensure_ascii=False, indent=2))
    else:
        print(*(f"{best.score:.4f}\t{best.time_s:.2f} s\t{file}" for best, file in ranked), sep="\n")

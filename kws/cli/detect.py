"""List the times at which the wake word is detected in audio files."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from itertools import chain
from pathlib import Path

from kws.audio import read_blocks
from kws.cli.options import add_model, add_threshold, check_threshold
from kws.detector import Detector
from kws.errors import InputError
from kws.evaluation.scoring import TAIL


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    add_model(parser)
    add_threshold(parser)


def run(args: Namespace) -> None:
    """A file that cannot be read does not cost the others their results."""
    check_threshold(args)
    detector = Detector.load(args.model)
    results, problems = [], []
    for path in args.files:
        stream = detector.stream(threshold=args.threshold)
        try:
            found = [each for block in chain(read_blocks(path), [TAIL]) for each in stream.push(block).detections]
        except InputError as error:
            problems.append(str(error))
            continue
        results.append({"file": str(path), "word": detector.word, "detections": [asdict(each) for each in found]})
        if not args.json:
            lines = [f"{path}\t{each.time_s:.2f} s\t{each.score:.3f}" for each in found]
            print("\n".join(lines or [f"{path}\tno «{detector.word}»"]), flush=True)
    if args.json:
        print(json.dumps(results, ensure_ascii=False, indent=2))
    if problems:
        raise InputError("\n".join(problems))

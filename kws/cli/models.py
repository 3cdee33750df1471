"""The options that choose models and their threshold."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from kws.detector import Detector
from kws.errors import InputError

_MODEL_HELP = "an ONNX detector (default: the «Акылай» starter)"


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument("--model", type=Path, help=_MODEL_HELP)


def add_models(parser: ArgumentParser) -> None:
    parser.add_argument("--model", type=Path, action="append", help=f"{_MODEL_HELP}; repeat it to run several")
    parser.add_argument("--threshold", type=float, help="between 0 and 1 (default: each model's own)")


def load_models(args: Namespace) -> dict[str, Detector]:
    """By name. A model's name is its word or, if two have that word, its path."""
    if args.threshold is not None and not 0 < args.threshold < 1:
        raise InputError("The threshold must be between 0 and 1.")
    loaded = {path: Detector.load(path) for path in args.model or [None]}
    words = [detector.word.casefold() for detector in loaded.values()]
    return {each.word if words.count(each.word.casefold()) == 1 else str(path): each for path, each in loaded.items()}

"""List the times at which wake words are detected in audio files, in folders or on standard input."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping
from io import BufferedIOBase
from pathlib import Path
from typing import Any, cast

from kws.audio import Samples, read_blocks
from kws.cli.models import add_models, load_models
from kws.detector import Detector
from kws.devices.listening import Heard, Listener
from kws.devices.pipe import read_pipe
from kws.errors import InputError
from kws.formats.folder import entries, may_be_audio

_STANDARD_INPUT = Path("-")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", type=Path, nargs="+", metavar="FILE", help="a file, a folder, or - for WAV or raw 16 kHz PCM16"
    )
    add_models(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: Namespace) -> None:
    """A file that cannot be read does not cost the others their results."""
    detectors = load_models(args)
    heard: dict[Path, list[Heard]] = {}
    problems = []
    try:
        for given in args.paths:
            files = list(_audio_in(given)) if given != _STANDARD_INPUT and given.is_dir() else [given]
            if not files:
                problems.append(f"{given} holds no audio files.")
            for path in files:
                try:
                    _detect(path, detectors, args, found=heard.setdefault(path, []))
                except InputError as error:
                    problems.append(str(error))
                    del heard[path]
    finally:  # Ctrl-C is how a live stream ends
        if args.json:
            results = [_result(path, name, detectors[name], heard[path]) for path in heard for name in detectors]
            print(json.dumps(results, ensure_ascii=False, indent=2))
    if problems:
        raise InputError("\n".join(problems))


def _audio_in(folder: Path) -> Iterator[Path]:
    for path in entries(folder):
        if path.is_dir():
            yield from _audio_in(path)
        elif may_be_audio(path):
            yield path
        else:
            print(f"Skipped {path}: it is not audio.", file=sys.stderr)


def _detect(path: Path, detectors: Mapping[str, Detector], args: Namespace, *, found: list[Heard]) -> None:
    found.clear()  # a file may be named twice
    for each in Listener(detectors, threshold=args.threshold).hear(_blocks(path)):
        found.append(each)
        if not args.json:
            name = [each.name] if len(detectors) > 1 else []
            print(path, f"{each.time_s:.2f} s", f"{each.score:.3f}", *name, sep="\t", flush=True)
    if not (found or args.json):
        print(path, "no " + " or ".join(f"«{name}»" for name in detectors), sep="\t", flush=True)


def _blocks(path: Path) -> Iterator[Samples]:
    if path != _STANDARD_INPUT:
        return read_blocks(path)
    if sys.stdin.isatty():
        raise InputError("Pipe audio in, as in `arecord -f S16_LE -r 16000 | kws detect -`, or use `kws listen`.")
    return read_pipe(cast(BufferedIOBase, sys.stdin.buffer))


def _result(path: Path, name: str, detector: Detector, heard: list[Heard]) -> dict[str, Any]:
    detections = [{"time_s": each.time_s, "score": each.score} for each in heard if each.name == name]
    return {"file": str(path), "word": detector.word, "model": name, "detections": detections}

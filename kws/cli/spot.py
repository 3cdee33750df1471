"""Rank recordings by how likely they hold the wake word."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

from kws.audio import read_blocks
from kws.cli.models import add_model
from kws.cli.options import print_notice
from kws.cli.progress import progress_bar
from kws.detector import Detector
from kws.errors import InputError
from kws.evaluation.localisation import Sighting, sight
from kws.evaluation.ranking import Ranking
from kws.evaluation.scoring import TAIL
from kws.formats import stream_dataset
from kws.manifest import Segment, Source, source_of
from kws.progress import Progress
from kws.reports.evaluation import figure_rows, spotting_figures


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", type=Path, nargs="+", metavar="DIR", help="folders of recordings, or data sets")
    add_model(parser)
    parser.add_argument("--top", type=int, help="show only this many recordings")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: Namespace) -> None:
    if args.top is not None and args.top < 1:
        raise InputError("--top must be at least 1.")
    detector = Detector.load(args.model)
    by_file: defaultdict[Path, list[Segment]] = defaultdict(list)
    for path in args.paths:
        for segment in stream_dataset(path, notify=print_notice):
            by_file[segment.recording.path].append(segment)
    labels = {file: _holds_word(segments, detector.word) for file, segments in by_file.items()}
    found = _sightings(detector, list(by_file))
    ranked = sorted(found.items(), key=lambda item: -item[1].score)[: args.top]
    if args.json:
        rows = [
            {"file": str(file), "score": best.score, "time_s": best.time_s, "holds_word": labels[file]}
            for file, best in ranked
        ]
        print(json.dumps(rows, ensure_ascii=False, indent=2), flush=True)
    else:
        print(*(f"{best.score:.4f}\t{best.time_s:.2f} s\t{file}" for file, best in ranked), sep="\n", flush=True)
    _print_measures(found, labels)


def _holds_word(segments: Sequence[Segment], word: str) -> bool | None:
    """None if the labels do not say."""
    sources = {None if s.is_unlabelled else source_of(s.text, word, given=s.source) for s in segments}
    if Source.POSITIVE in sources:
        return True
    return None if None in sources else False


def _sightings(detector: Detector, files: Sequence[Path]) -> dict[Path, Sighting]:
    found = {}
    with progress_bar() as report:
        for done, file in enumerate(files, 1):
            note = ""
            try:
                found[file] = sight(detector.scan(chain(read_blocks(file), [TAIL])), detector.frame_s)
            except InputError as error:
                note = f"Skipped {error}"
            report(Progress("Listening", done / len(files), note=note))
    if not found:
        raise InputError("None of the files could be read.")
    return found


def _print_measures(found: Mapping[Path, Sighting], labels: Mapping[Path, bool | None]) -> None:
    """On standard error, so that standard output stays a list of recordings."""
    labelled = [file for file in found if labels[file] is not None]
    present = [bool(labels[file]) for file in labelled]
    if any(present) and not all(present):
        figures = spotting_figures(Ranking(present, [found[file].score for file in labelled]))
        measures = ", ".join(f"{name} {value}" for name, value in figure_rows(figures))
        print(f"{sum(present)} of {len(labelled)} labelled recordings hold the word: {measures}.", file=sys.stderr)

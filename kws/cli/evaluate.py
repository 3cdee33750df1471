"""Measure waking, detection, spotting and localisation."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import islice
from pathlib import Path

from kws.cli.models import add_model
from kws.cli.options import add_audio, prepare_output, read_audio_options
from kws.cli.progress import progress_bar
from kws.detector import Detector
from kws.errors import InputError
from kws.evaluation.held_out import HeldOut, held_out, in_split
from kws.evaluation.metrics import Estimate
from kws.evaluation.outcomes import Verdict, worst
from kws.evaluation.scoring import DEFAULT_RATES, Count, OperatingPoint
from kws.evaluation.suite import Results, run_tasks, sweep
from kws.manifest import Source, Split
from kws.progress import Progress
from kws.reports import evaluation as evaluation_report
from kws.reports import outcomes as outcomes_report
from kws.reports.html import Note, write_page

_WORST = 5  # confusables, and errors of each kind, that are printed
_ERRORS = {Verdict.MISS: "Misses", Verdict.FIRED: "Other words that fired", Verdict.FALSE_ALARM: "False alarms"}


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    add_audio(parser)
    parser.add_argument("--split", type=Split, choices=list(Split), help="only this split's clips (default: all)")
    parser.add_argument("--all-voices", action="store_true", help="keep the voices that the model was trained on")
    parser.add_argument(
        "--false-alarms",
        type=float,
        nargs="+",
        action="extend",
        metavar="PER_HOUR",
        help="rates to report at (default: 1 and 0.25)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--rows", type=Path, metavar="ROWS.csv", help="also write each clip and each false alarm")
    parser.add_argument(
        "--report", type=Path, metavar="REPORT.html", help="also write a report with curves, which plays the worst"
    )


def run(args: Namespace) -> None:
    if not all(0 <= rate <= 3600 for rate in args.false_alarms or ()):
        raise InputError("A rate of false alarms must be from 0 to 3600 an hour.")
    for path in filter(None, (args.report, args.rows)):
        prepare_output(path)
    detector = Detector.load(args.model)
    audio = _choose_audio(args, detector.word)
    with progress_bar() as report:
        results = run_tasks(
            detector, audio.manifest, lambda fraction: report(Progress("Listening", fraction)), word=detector.word
        )
    scores, hours = results.scores, results.scores.background.hours
    rates = args.false_alarms or (DEFAULT_RATES if hours else ())
    points = [*map(scores.at_rate, rates), scores.at(detector.threshold)]
    about = f"«{detector.word}»: {len(scores.positives)} trials, {hours:.2f} h of background. Intervals are 95%."
    notes = [*audio.notes, *evaluation_report.caveats(results)]
    if args.rows:
        outcomes_report.write_rows(results.outcomes, args.rows)
    if args.report:
        top = [Note(about), *(Note(note, warning=True) for note in notes)]
        sections = list(evaluation_report.sections(results, points))
        write_page(args.report, f"Evaluation of «{detector.word}»", top, sections)
    if args.json:
        result = {
            "word": detector.word,
            "background_hours": hours,
            "left_out": audio.left_out,
            "notes": notes,
            "operating_points": list(map(asdict, points)),
            **evaluation_report.figures(results),
            "det": list(map(asdict, sweep(scores, detector.threshold))),
        }
        print(json.dumps(result, ensure_ascii=False, indent=2))
        sys.stderr.writelines(f"{note}\n" for note in notes)
    else:
        print(about, *notes, *_lines(results, points), sep="\n")


def _choose_audio(args: Namespace, word: str) -> HeldOut:
    manifest = read_audio_options(args, word)
    if args.split:
        manifest = in_split(manifest, args.split)
    if (args.data or args.takes) and not manifest.select(Source.POSITIVE):
        where = f"The {args.split} split" if args.split else "The data"
        raise InputError(f"{where} has no clip of «{word}», which is this model's word.")
    if not args.model:  # the starter has heard no real voice say its word
        return HeldOut(manifest)
    audio = held_out(manifest, args.model, keep=tuple(Split) if args.all_voices else (args.split,))
    lost_the_word = manifest.select(Source.POSITIVE) and not audio.manifest.select(Source.POSITIVE)
    if lost_the_word or not audio.manifest:
        raise InputError(
            f"{audio.notes[0]} That leaves nothing to measure it on. Give other speakers, or pass --all-voices if "
            "these only share their ids with those in training."
        )
    return audio


def _lines(results: Results, points: Sequence[OperatingPoint]) -> Iterator[str]:
    for point in points:
        yield from ("", *describe(point))
    for task, values in evaluation_report.figures(results).items():
        yield from ("", task.capitalize(), *(_row(*row) for row in evaluation_report.figure_rows(values)))
    for verdict, title in _ERRORS.items():
        if errors := worst(results.outcomes, verdict):
            more = f": the worst {_WORST} of {len(errors)} (--rows lists all)" if len(errors) > _WORST else ""
            yield from ("", f"{title} at its own threshold{more}")
            yield from (f"  {outcomes_report.describe(each)}" for each in errors[:_WORST])


def describe(point: OperatingPoint) -> Iterator[str]:
    target = point.target_false_alarms_per_hour
    where = "At the model's own threshold" if target is None else f"At {target:g} false alarms an hour"
    yield f"{where} ({point.threshold:.4f})"
    if point.miss_rate:
        yield _row("missed, mean", _percent(point.miss_rate))
    yield from (_row(f"  {name}", _share(count)) for name, count in point.missed.items())
    if rate := point.false_alarms_per_hour:
        yield _row(
            "false alarms an hour",
            f"{rate.value:5.2f}  ({rate.low:.2f} to {rate.high:.2f}), {point.false_alarms} in all",
        )
    yield from (_row(f"fired on {source}", _share(count)) for source, count in point.fired.items())
    confusables = islice(point.confusables_fired.items(), _WORST)
    yield from (_row(f"  «{text}»", _share(count)) for text, count in confusables if count.count)


def _row(name: str, figure: str) -> str:
    return f"  {name:<24}{figure}"


def _share(count: Count) -> str:
    return f"{_percent(count.share)}, {count.count} of {count.total}"


def _percent(share: Estimate) -> str:
    return f"{share.value:6.1%} ({share.low:.1%} to {share.high:.1%})"

"""Measure waking, detection, spotting and localisation."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from kws.cli.options import add_audio, add_model, prepare_output, read_audio_options
from kws.cli.progress import progress_bar
from kws.detector import Detector
from kws.errors import InputError
from kws.evaluation.metrics import Estimate
from kws.evaluation.scoring import DEFAULT_RATES, Count, OperatingPoint
from kws.evaluation.suite import run_tasks, sweep
from kws.manifest import Manifest, Source, Split
from kws.progress import Progress
from kws.reports import evaluation as evaluation_report
from kws.reports.html import Note, page
from kws.splits import assign_splits

_WORST_CONFUSABLES = 5


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    add_audio(parser)
    parser.add_argument("--report", type=Path, metavar="REPORT.html", help="also write a report with curves")
    parser.add_argument("--split", type=Split, choices=list(Split), help="only this split's clips (default: all)")
    parser.add_argument(
        "--false-alarms", type=float, nargs="+", metavar="PER_HOUR", help="rates to report at (default: 1 and 0.25)"
    )


def run(args: Namespace) -> None:
    if not all(0 <= rate <= 3600 for rate in args.false_alarms or ()):
        raise InputError("A rate of false alarms must be from 0 to 3600 an hour.")
    if args.report:
        prepare_output(args.report)
    detector = Detector.load(args.model)
    manifest = read_audio_options(args, detector.word)
    if args.split:
        clips = assign_splits(manifest.select(Source.POSITIVE, Source.CONFUSABLE, Source.BASE_NEG))
        background = (s for s in manifest.select(Source.PODCAST, Source.NOISE) if s.split in (None, args.split))
        manifest = clips.select(split=args.split) + Manifest.of(background)
    if args.data and not manifest.select(Source.POSITIVE):
        raise InputError(f"The data has no clip of «{detector.word}», which is this model's word.")
    with progress_bar() as report:
        results = run_tasks(detector, manifest, lambda fraction: report(Progress("Listening", fraction)))
    scores, figures = results.scores, evaluation_report.figures(results)
    hours = scores.background.hours
    rates = args.false_alarms or (DEFAULT_RATES if hours else ())
    points = [*map(scores.at_rate, rates), scores.at(detector.threshold)]
    about = f"«{detector.word}»: {len(scores.positives)} trials, {hours:.2f} h of background. Intervals are 95%."
    if args.report:
        sections = list(evaluation_report.sections(results, points))
        args.report.write_text(page(f"Evaluation of «{detector.word}»", [Note(about)], sections), encoding="utf-8")
    if args.json:
        result = {"word": detector.word, "background_hours": hours, "operating_points": list(map(asdict, points))}
        print(
            json.dumps(
                result | figures | {"det": list(map(asdict, sweep(scores, detector.threshold)))},
                ensure_ascii=False,
                indent=2,
            )
        )
        return
    print(about)
    for point in points:
        print("", *describe(point), sep="\n")
    for task, values in figures.items():
        print("", task.capitalize(), *(_row(*row) for row in evaluation_report.figure_rows(values)), sep="\n")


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
    worst = sorted(point.confusables_fired.items(), key=lambda item: -item[1].count)[:_WORST_CONFUSABLES]
    yield from (_row(f"  «{text}»", _share(count)) for text, count in worst if count.count)


def _row(name: str, figure: str) -> str:
    return f"  {name:<24}{figure}"


def _share(count: Count) -> str:
    return f"{_percent(count.share)}, {count.count} of {count.total}"


def _percent(share: Estimate) -> str:
    return f"{share.value:6.1%} ({share.low:.1%} to {share.high:.1%})"

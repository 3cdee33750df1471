"""Fit classical classifiers on a feature table, and write one HTML report."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from kws.cli.options import prepare_output
from kws.cli.progress import progress_bar
from kws.errors import InputError
from kws.reports.html import Table, write_page

_MAX_SEED = 2**32 - 1  # scikit-learn's


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("table", type=Path, metavar="TABLE", help="Parquet or CSV")
    parser.add_argument("--out", type=Path, metavar="REPORT.html", help="default: beside the table")
    parser.add_argument("--seed", type=int, default=0, help="for the splits and the classifiers (default: 0)")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")


def run(args: Namespace) -> None:
    from kws.baselines.study import run_study
    from kws.formats.feature_table import read_table
    from kws.reports import baselines as baselines_report

    if not 0 <= args.seed <= _MAX_SEED:
        raise InputError(f"The seed must be from 0 to {_MAX_SEED}.")
    table, out = read_table(args.table), args.out or args.table.with_suffix(".html")
    if out.suffix.lower() in (".json", ".csv", ".tsv", ".parquet"):
        raise InputError(f"The report is HTML: name it {out.with_suffix('.html')}. --json prints the figures.")
    prepare_output(out)
    with progress_bar() as report:
        study = run_study(table, report, seed=args.seed)
    notes, sections = baselines_report.notes(study), baselines_report.sections(study)
    write_page(out, f"Baselines on {args.table.name}", notes, sections)
    if args.json:
        print(json.dumps(baselines_report.figures(study), ensure_ascii=False, indent=2))
    else:
        print(*(note.text for note in notes), sep="\n")
        _print_table(baselines_report.measures_table(study))
    print(f"Wrote {out}.", file=sys.stderr if args.json else sys.stdout)


def _print_table(table: Table) -> None:
    for name, *cells in (table.header, *table.rows):
        print(f"{name:<20}", *(f"{cell:>9}" for cell in cells))

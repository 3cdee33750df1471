"""Fit classical classifiers on a feature table, and write one HTML report."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from kws.cli.options import prepare_output
from kws.cli.progress import progress_bar
from kws.reports.html import Table, page


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("table", type=Path, metavar="TABLE.parquet")
    parser.add_argument("--out", type=Path, metavar="REPORT.html", help="default: beside the table")


def run(args: Namespace) -> None:
    from kws.baselines.study import study
    from kws.formats.feature_table import read_table

    table, out = read_table(args.table), args.out or args.table.with_suffix(".html")
    prepare_output(out)
    with progress_bar() as report:
        notes, sections = study(table, report)
    out.write_text(page(f"Baselines on {args.table.name}", notes, sections), encoding="utf-8")
    print(*(note.text for note in notes), sep="\n")
    for block in sections[0].blocks:
        if isinstance(block, Table):
            for name, *cells in (block.header, *block.rows):
                print(f"{name:<20}", *(f"{cell:>9}" for cell in cells))
    print(f"Wrote {out}.")

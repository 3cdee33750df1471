"""Progress on the terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from kws.progress import Progress, Report


@contextmanager
def progress_bar() -> Iterator[Report]:
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
    interval_s = 0.2 if sys.stderr.isatty() else 15  # a log keeps every line
    with tqdm(total=1.0, bar_format=layout, mininterval=interval_s, miniters=0, smoothing=0, delay=1) as bar:

        def report(progress: Progress) -> None:
            bar.set_description_str(progress.stage, refresh=False)
            bar.set_postfix_str("" if progress.loss is None else f"loss {progress.loss:.3f}", refresh=False)
            bar.update(min(progress.fraction, 1.0) - bar.n)

        yield report

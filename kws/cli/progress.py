"""Progress on the terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from kws.progress import Progress, Report

_LAYOUT = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
_TERMINAL_INTERVAL_S, _LOG_INTERVAL_S = 0.2, 15  # a log keeps every drawing of the bar


@contextmanager
def progress_bar() -> Iterator[Report]:
    """A bar on standard error. Each note is printed above it, on a line of its own."""
    interval_s = _TERMINAL_INTERVAL_S if sys.stderr.isatty() else _LOG_INTERVAL_S
    with tqdm(total=1.0, bar_format=_LAYOUT, mininterval=interval_s, miniters=0, smoothing=0, delay=1) as bar:
        is_drawn = False

        def report(progress: Progress) -> None:
            nonlocal is_drawn
            if progress.note:
                # The bar's line is ended, not wiped: a log cannot wipe a line.
                print(f"\n{progress.note}" if is_drawn else progress.note, file=sys.stderr, flush=True)
                is_drawn = False
            bar.set_description_str(progress.stage, refresh=False)
            bar.set_postfix_str("" if progress.loss is None else f"loss {progress.loss:.3f}", refresh=False)
            if bar.update(min(progress.fraction, 1.0) - bar.n):
                is_drawn = True

        yield report

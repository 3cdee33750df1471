import signal
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.utils import timezone

from kws.cli.progress import progress_bar
from kws.errors import InputError
from webapp.commands import SiteCommand
from webapp.corpus import withdrawal_list
from webapp.operations.backup import SUFFIX, back_up, list_beside


class Command(SiteCommand):
    help = "Save the database, clips, models, exports and speaker key as one archive. The site may be running."
    needs_site = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("to", type=Path, help=f"a folder for backups, or the name of a new {SUFFIX} file")

    def handle(self, *, to: Path, **options: Any) -> None:
        is_file = not to.is_dir() and to.suffix.lower() in (".gz", ".tgz", ".tar")
        target = to if is_file else to / f"akylai-{timezone.now():%Y-%m-%dT%H%M%SZ}{SUFFIX}"
        if target.exists():
            raise InputError(f"{target} exists already.")
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for number in (signal.SIGTERM, signal.SIGHUP):  # as Ctrl-C does, these then remove the unfinished archive
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, signal.default_int_handler)
        with progress_bar() as report:
            made = back_up(target, report)
        self.stdout.write(f"Wrote {target} with {made.clips} clips. It holds voices and the speaker key: guard it.")
        self.stdout.write(f"The site keeps {list_beside(target)} up to date. A restore needs its newest copy.")
        withdrawal_list.read([list_beside(target)])  # now is the time to learn that it is damaged
        if made.lost:
            raise InputError("\n  ".join(["The backup lacks these files, as the site has lost them:", *made.lost]))

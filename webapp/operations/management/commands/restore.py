from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils import timezone

from kws.cli.progress import progress_bar
from kws.errors import InputError
from webapp.commands import SiteCommand
from webapp.operations.backup import SUFFIX, list_beside
from webapp.operations.restore import restore
from webapp.rights import retention


class Command(SiteCommand):
    help = "Make a new site from a backup, without the voices that have been withdrawn since."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", type=Path, help="a backup, or a folder of them to take the newest from")
        parser.add_argument(
            "--withdrawals", type=Path, action="append", default=[], help="a list besides the one beside the backup"
        )
        parser.add_argument("--list-is-lost", action="store_true", help="go on with no list: withdrawn voices return")

    def prepare(self) -> None:
        """The backup brings its own tables and key."""

    def handle(self, *, source: Path, withdrawals: list[Path], list_is_lost: bool, **options: Any) -> None:
        archive = max(source.glob(f"akylai-*{SUFFIX}"), default=source) if source.is_dir() else source
        if not archive.is_file():
            raise InputError(f"There is no backup at {source}.")
        lists = [*withdrawals, *filter(Path.exists, [list_beside(archive), settings.WITHDRAWALS_FILE])]
        if not (lists or list_is_lost):
            raise InputError(
                f"{list_beside(archive)} is missing. Without it, people who withdrew after the backup would come back. "
                "Put the newest copy there, or name it with --withdrawals."
            )
        with progress_bar() as report:
            restored = restore(archive, lists=lists, report=report)
        self.stdout.write(
            f"Restored the site as of {timezone.localtime(restored.made_at):%Y-%m-%d %H:%M}, with {restored.clips} "
            f"clips. {restored.withheld} more had been withdrawn, deleted or kept long enough, and were left out."
        )
        if retention.doubt():
            self.stdout.write("The backup is over a month old, so nothing expires until you confirm today's date.")
            self.stdout.write("Do that on the console's overview, or with `akylai confirm_date YYYY-MM-DD`.")

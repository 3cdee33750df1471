from argparse import ArgumentParser
from typing import Any

from kws.cli.progress import progress_bar
from kws.errors import InputError
from webapp.commands import SiteCommand
from webapp.operations.verifying import verify
from webapp.storage.backend import store


class Command(SiteCommand):
    help = "Check that every clip, model and export is in storage, whole. The site may be running."
    needs_site = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--remove-strays", action="store_true", help="delete files that are not in the database")

    def handle(self, *, remove_strays: bool, **options: Any) -> None:
        with progress_bar() as report:
            found = verify(report)
        for name in found.strays:
            if remove_strays:
                store.delete(name)
            outcome = ", so it was removed" if remove_strays else ""
            self.stdout.write(f"{store.address(name)}: not in the database{outcome}")
        for name, fault in found.faults.items():
            self.stdout.write(f"{store.address(name)}: {fault}")
        if found.faults:
            raise InputError(f"{len(found.faults)} of {found.checked} files are lost or damaged. A backup has them.")
        self.stdout.write(f"All {found.checked} files are whole.")

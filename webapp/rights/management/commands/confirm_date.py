from argparse import ArgumentParser
from datetime import date
from typing import Any

from webapp.commands import SiteCommand
from webapp.rights.retention import confirm_date


class Command(SiteCommand):
    help = "Let recordings expire again after the site was off, or its clock jumped, for more than a month."
    needs_site = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("today", type=date.fromisoformat, help="today's date by your own calendar, as YYYY-MM-DD")

    def handle(self, *, today: date, **options: Any) -> None:
        confirm_date(today)
        self.stdout.write("The server's clock agrees. Recordings that are past their time are erased within a minute.")

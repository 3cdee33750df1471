from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from webapp.commands import SiteCommand
from webapp.console.health import ailments
from webapp.installation import preparing
from webapp.jobs import worker_heartbeats
from webapp.jobs.models import Role


class Command(SiteCommand):
    help = "Say which parts of the site work, and fail unless all do."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("role", nargs="?", choices=Role.values, help="ask only whether this runs on this machine")

    def prepare(self) -> None:
        """Unlike other commands, it does not migrate and takes no lock."""
        preparing.require_site()

    def handle(self, *, role: str | None, **options: Any) -> None:
        if role:
            found = {
                role: "" if worker_heartbeats.alive(here=True)[Role(role)] else "It is not running on this machine."
            }
        else:
            found = ailments()
        for part, ailment in found.items():
            self.stdout.write(f"{part:10} {ailment or 'ok'}")
        if any(found.values()):
            raise CommandError("Some parts of the site do not work.")

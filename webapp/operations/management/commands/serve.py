import sys
from argparse import ArgumentParser
from typing import Any

import segno
from django.conf import settings

from webapp.commands import SiteCommand
from webapp.console import staff
from webapp.jobs.worker_heartbeats import can_train_here
from webapp.operations import processes
from webapp.operations.setting_up import set_up
from webapp.training.retraining import NO_TRAINING


class Command(SiteCommand):
    help = "Set the site up if it is new, and run it with its workers and scheduler until Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--only", choices=processes.PROCESSES, help="run one process, under a supervisor of yours")

    def handle(self, *, only: str | None, **options: Any) -> None:
        if only in (None, "web"):
            processes.require_free_port()
            if password := set_up():
                self._say(f"Organiser's account, shown only now:\n  user      {staff.FIRST_USERNAME}")
                self._say(f"  password  {password}\n")
        if only:
            processes.PROCESSES[only]()
        else:
            processes.supervise(when_ready=self._announce)
            self._say("Stopped.")

    def _announce(self) -> None:
        self._say(f"Akylai is running at {settings.SITE_URL}/")
        self._say(f"  console   {settings.SITE_URL}/admin/\n  data      {settings.DATA_DIR}")
        if settings.LAN:
            segno.make_qr(f"{settings.SITE_URL}/").terminal(sys.stdout, compact=True)
            self._say("Scan it with a phone on the same Wi-Fi, and pass the warning: the certificate is our own.")
        if not can_train_here():
            self._say(str(NO_TRAINING))
        self._say("Ctrl-C stops it.")

    def _say(self, text: str) -> None:
        self.stdout.write(f"{text}\n")
        self.stdout.flush()

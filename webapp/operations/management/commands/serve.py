import io
import socket
from argparse import ArgumentParser
from typing import Any

import segno
from django.conf import settings
from django.db import connections

from kws.errors import InputError
from webapp.commands import SiteCommand
from webapp.console import staff
from webapp.jobs.worker_heartbeats import can_train_here
from webapp.operations import supervisor
from webapp.operations.processes import PROCESSES
from webapp.operations.setting_up import set_up
from webapp.training.retraining import NO_TRAINING


class Command(SiteCommand):
    help = "Set the site up if it is new, and run it with its workers and scheduler until Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--only", choices=PROCESSES, help="run one process, under a supervisor of yours")

    def handle(self, *, only: str | None, **options: Any) -> None:
        if only in (None, "web"):
            _require_free_port()
            if password := set_up():
                self.stdout.write(f"Organiser's account, shown only now:\n  user      {staff.FIRST_USERNAME}")
                self.stdout.write(f"  password  {password}\n\n")
        self.stdout.flush()
        connections.close_all()
        if only:
            supervisor.become(only)
        supervisor.become_supervisor(settings.HOST, settings.PORT, announcement=_announcement())


def _require_free_port() -> None:
    try:
        family = socket.AF_INET6 if ":" in settings.HOST else socket.AF_INET
        socket.create_server((settings.HOST, settings.PORT), family=family).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"Port {settings.PORT} cannot be used ({error}). Choose another with PORT=8001.") from error


def _announcement() -> str:
    text = io.StringIO()
    print(f"Akylai is running at {settings.SITE_URL}/", file=text)
    print(f"  console   {settings.SITE_URL}/admin/\n  data      {settings.DATA_DIR}", file=text)
    if settings.LAN:
        segno.make_qr(f"{settings.SITE_URL}/").terminal(text, compact=True)
        print("Scan it with a phone on the same Wi-Fi, and pass the warning: the certificate is our own.", file=text)
    if not can_train_here():
        print(NO_TRAINING, file=text)
    return f"{text.getvalue()}Ctrl-C stops it."

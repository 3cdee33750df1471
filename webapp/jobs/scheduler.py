"""Sends the sweeps to the quick worker. Celery's own scheduler goes by the date, and stops if the clock goes back."""

import threading
import time

from django.conf import settings

from webapp.jobs import queue
from webapp.jobs.models import Role
from webapp.jobs.worker_heartbeats import beating


def run(*, until: threading.Event) -> None:
    due_s = {task: time.monotonic() + period_s for task, period_s in settings.SWEEPS.items()}
    with beating(Role.SCHEDULER):
        while not until.wait(max(min(due_s.values()) - time.monotonic(), 0)):
            task = min(due_s, key=due_s.__getitem__)
            queue.send(task)
            due_s[task] = time.monotonic() + settings.SWEEPS[task]

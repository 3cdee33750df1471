"""Starting, cancelling and recovering jobs."""

import logging
import shutil
import threading
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import get_language, override
from django.utils.translation import gettext as _
from kombu import Connection
from kombu.exceptions import OperationalError

from webapp.celery import LONG_QUEUE, QUICK_QUEUE, app
from webapp.jobs.models import ACTIVE_STATES, Job, JobKind, JobState
from webapp.storage.backend import store

logger = logging.getLogger(__name__)

# A heartbeat comes every second, but may wait 30 s for a busy database.
STALE_AFTER = timedelta(seconds=45)
# A worker drops an older message. Two machines whose clocks differ by this much would drop all of them, so it is long
# enough that one of the two has by then been reported as not running.
_EXPIRY = 3 * STALE_AFTER
# A job that keeps killing its worker, by memory for instance, must not do so for ever.
MAX_ATTEMPTS = 3
# Calls within this time become one message, so a crowd's clips are featurised in batches. No request waits for it.
_GATHER_S = 0.25
_CLAIM = "-".join("[0-9a-f]" * digits for digits in (8, 4, 4, 4, 12))  # a scratch folder is named after a claim
_unsent: set[str] = set()


def wake(task: str, *, queue: str = QUICK_QUEUE) -> None:
    """Tell a worker, once the transaction commits, that there is work. If the broker is down, a sweep finds it."""

    def send_now() -> None:
        _unsent.discard(task)
        send(task, queue=queue)

    def send_soon() -> None:
        if task not in _unsent:
            _unsent.add(task)
            threading.Timer(_GATHER_S, send_now).start()

    transaction.on_commit(send_soon)


def send(task: str, *, queue: str = QUICK_QUEUE) -> None:
    try:
        with _broker() as connection:
            app.send_task(task, queue=queue, connection=connection, retry=False, expires=_EXPIRY.total_seconds())
    except (OperationalError, OSError) as error:
        logger.warning("The broker did not take %s: %s", task, error)


def reach_broker() -> None:
    with _broker() as connection:
        connection.ensure_connection(max_retries=0)


def _broker() -> Connection:
    return app.connection_for_write(transport_options={"max_retries": 0})


def wake_runner() -> None:
    wake("webapp.jobs.tasks.run_queued", queue=LONG_QUEUE)


def enqueue(kind: JobKind, subject: str, /, **arguments: Any) -> tuple[Job, bool]:
    """The active job of this kind for this subject, and whether it is new: there is at most one at a time."""
    defaults = {"arguments": arguments, "language": get_language() or settings.LANGUAGE_CODE}
    job, created = Job.objects.get_or_create(kind=kind, subject=subject, state__in=ACTIVE_STATES, defaults=defaults)
    wake_runner()
    return job, created


def retry(job: Job) -> Job:
    return enqueue(JobKind(job.kind), job.subject, **job.arguments)[0]


def cancel(jobs: QuerySet[Job]) -> None:
    """Their workers stop within a heartbeat, and can no longer publish anything."""
    jobs.filter(state__in=ACTIVE_STATES).update(state=JobState.CANCELLED, claim=None)


def restart(jobs: QuerySet[Job]) -> None:
    """Take running jobs from their workers, to be done again from the beginning."""
    if jobs.filter(state=JobState.RUNNING).update(state=JobState.QUEUED, claim=None, fraction=0, attempts=0):
        wake_runner()


def recently() -> tuple[datetime, datetime]:
    """When a live process wrote its last heartbeat. One from the future dates from before the clock went back."""
    now = timezone.now()
    return now - STALE_AFTER, now + STALE_AFTER


def recover() -> None:
    """Queue again what a dead worker held, and wake a worker for what is still waiting."""
    stale = Job.objects.filter(state=JobState.RUNNING).exclude(heartbeat_at__range=recently())
    for job_id, language in stale.filter(attempts__gte=MAX_ATTEMPTS).values_list("pk", "language"):
        with override(language):
            outcome = _("The job was cut short each time it ran. The server may be short of memory or of disk space.")
        stale.filter(pk=job_id).update(state=JobState.FAILED, claim=None, outcome=outcome)
    stale.update(state=JobState.QUEUED, claim=None, fraction=0)
    if Job.objects.filter(state=JobState.QUEUED).exists():
        wake_runner()


def clear_scratch() -> None:
    """Remove working files that no running job owns. They may hold voices."""
    folders = list(settings.SCRATCH_DIR.glob(_CLAIM))  # listed first: a job is claimed before it has a folder
    owned = {job.scratch for job in Job.objects.filter(state=JobState.RUNNING).only("claim")}
    for folder in set(folders) - owned:
        shutil.rmtree(folder, ignore_errors=True)


def remove_strays(folder: str, *, made_by: JobKind, known: Callable[[], set[str]]) -> None:
    """Remove stored files that no row names: a crash came between the two, or their job was stopped as it published."""
    names = {name for name, _ in store.walk(folder)}
    if not Job.objects.filter(kind=made_by, state=JobState.RUNNING).exists():
        for name in names - known():
            store.delete(name)

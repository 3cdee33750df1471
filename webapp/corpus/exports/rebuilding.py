"""Starting the jobs that write recalled releases again."""

import threading
from datetime import timedelta

from django.db import connection, transaction
from django.utils import timezone

from webapp.corpus.exports.job import queue_export
from webapp.corpus.models import Export
from webapp.jobs import running
from webapp.jobs.models import ACTIVE_STATES, Job, JobKind, JobState

QUIET = timedelta(seconds=30)  # since the last recall, so that a burst of withdrawals gives one rebuild


def queue_rebuilds() -> None:
    now = timezone.now()
    # A time in the future dates from before the clock went back.
    due = Export.objects.awaiting_rebuild().filter(job=None).exclude(recalled_at__range=(now - QUIET, now + QUIET))
    if due.exists():
        with transaction.atomic():
            for export in due.select_for_update().order_by("replaces"):
                if export.clips.exists():
                    queue_export(export)
                else:
                    export.delete()


def overtake_long_jobs() -> None:
    """The withdrawal that recalls a release often starts a retrain too. The rebuild then runs here, beside it."""
    waiting = Job.objects.filter(state=JobState.QUEUED, exports__in=Export.objects.awaiting_rebuild())
    ids = list(waiting.order_by("pk").values_list("pk", flat=True))
    if ids and Job.objects.filter(state__in=ACTIVE_STATES).exclude(kind=JobKind.EXPORT).exists():
        threading.Thread(target=_run, args=[ids], daemon=True).start()


def _run(job_ids: list[int]) -> None:
    try:
        for job_id in job_ids:
            running.run(job_id)
    finally:
        connection.close()

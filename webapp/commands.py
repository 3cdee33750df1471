"""What the `akylai` commands share: a database that is ready, plain errors, and a job's progress in the terminal."""

import threading
import time
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import connection
from django.utils import translation

from kws.cli.progress import progress_bar
from kws.errors import InputError
from kws.progress import Progress
from webapp.installation import preparing
from webapp.jobs import queue, running
from webapp.jobs.models import ACTIVE_STATES, Job, JobState

_WORKER_WAIT_S = 2.0


class SiteCommand(BaseCommand):
    needs_site = False  # refuse to run if there is no site yet, since AKYLAI_DATA is then probably wrong

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            with translation.override("en"):
                self.prepare()
                return super().execute(*args, **options)
        except (InputError, OSError) as error:
            raise CommandError(str(error)) from error

    def prepare(self) -> None:
        if self.needs_site:
            preparing.require_site()
        preparing.prepare()

    def follow(self, job: Job, *, cancel_on_interrupt: bool = True) -> Job:
        """Show a job's progress and log to its end. If no worker takes the job, it runs in this process."""
        runner = threading.Thread(target=self._run_if_unclaimed, args=[job.pk])
        runner.start()
        shown = 0  # characters of its log
        try:
            with progress_bar() as report:
                while job.is_active:
                    time.sleep(0.25)
                    job.refresh_from_db()
                    logged, shown = job.log[shown:].strip(), len(job.log)
                    report(Progress(job.stage or job.get_state_display(), job.fraction, note=logged))
        except KeyboardInterrupt:
            if cancel_on_interrupt:
                queue.cancel(Job.objects.filter(pk=job.pk))
            running.stopping.set()
            raise
        finally:
            runner.join()
        if job.state != JobState.DONE:
            raise CommandError(job.outcome or "The job was cancelled.")
        self.stdout.write(job.outcome)
        return job

    @staticmethod
    def _run_if_unclaimed(job_id: int) -> None:
        active = Job.objects.filter(pk=job_id, state__in=ACTIVE_STATES)
        while active.exists() and not running.stopping.wait(_WORKER_WAIT_S):
            queue.recover()
            running.run(job_id)
        connection.close()

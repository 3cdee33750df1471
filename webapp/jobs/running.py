"""One attempt at a job: its claim, its heartbeat and its result."""

import errno
import logging
import shutil
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import InterfaceError, OperationalError, close_old_connections, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone, translation
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from kws.errors import InputError
from kws.progress import Progress
from webapp.jobs import queue, worker_heartbeats
from webapp.jobs.models import Job, JobKind, JobState

logger = logging.getLogger(__name__)

HEARTBEAT_S = 1.0
_MAX_LOSS_POINTS = 200

# Set when this process is asked to stop: its job goes back to the queue.
stopping = threading.Event()


class Interrupted(Exception):
    """The job was cancelled or taken away, or its worker is stopping."""


class Run:
    def __init__(self, job: Job) -> None:
        self.job = job
        self._lost = threading.Event()

    @property
    def _own_row(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, claim=self.job.claim, state=JobState.RUNNING)

    def check(self) -> None:
        """Raise `Interrupted` if the work should stop."""
        if self._lost.is_set() or stopping.is_set():
            raise Interrupted

    def report(self, stage: str, fraction: float, loss: float | None = None) -> None:
        """Note progress, for the next heartbeat to save."""
        job = self.job
        if stage != job.stage:
            self.log(_(stage))
        job.stage, job.fraction = stage[:200], fraction
        if loss is not None and (not job.losses or fraction - job.losses[-1][0] >= 1 / _MAX_LOSS_POINTS):
            job.losses = [*job.losses, [fraction, loss]]
        self.check()

    def show(self, progress: Progress) -> None:
        """A `Report` to hand to the library. Its notes go into the log."""
        if progress.note:
            self.log(progress.note)
        self.report(progress.stage, progress.fraction, progress.loss)

    def log(self, line: str) -> None:
        self.job.log += f"{timezone.localtime():%H:%M:%S} {line}\n"

    @contextmanager
    def publishing(self) -> Iterator[None]:
        """A transaction that commits only while the claim holds, and ends the job with its `outcome`."""
        close_old_connections()  # the database may have restarted during the work
        with transaction.atomic():
            if not self._own_row.select_for_update().exists():
                raise Interrupted
            yield
            self.job.fraction = 1
            self._save(state=JobState.DONE, outcome=self.job.outcome, result_url=self.job.result_url)

    def execute(self) -> None:
        ended = threading.Event()
        heart = threading.Thread(target=self._beat, args=[ended], daemon=True)
        heart.start()
        try:
            self.job.scratch.mkdir(parents=True)
            with translation.override(self.job.language):
                import_string(settings.JOB_HANDLERS[self.job.kind])(self, **self.job.arguments)
        except Interrupted:
            queue.restart(self._own_row)
        except (OperationalError, InterfaceError) as error:
            logger.warning("Job %d lost the database, and will be done again: %s", self.job.pk, error)
            connection.close()
        except InputError as error:
            self._save(state=JobState.FAILED, outcome=str(error))
        except Exception as error:
            logger.exception("Job %d failed", self.job.pk)
            shutil.rmtree(self.job.scratch, ignore_errors=True)  # on a full disk, that makes room for the outcome
            with translation.override(self.job.language):
                self.log(f"{type(error).__name__}: {error}")
                self._save(state=JobState.FAILED, outcome=_explain(error))
        finally:
            ended.set()
            heart.join()
            shutil.rmtree(self.job.scratch, ignore_errors=True)

    def _save(self, **fields: object) -> None:
        job = self.job
        progress = {"stage": job.stage, "fraction": job.fraction, "losses": job.losses, "log": job.log}
        if not self._own_row.update(heartbeat_at=timezone.now(), **progress, **fields):
            self._lost.set()

    def _beat(self, ended: threading.Event) -> None:
        while not ended.wait(HEARTBEAT_S):
            try:
                self._save()
            except DatabaseError as error:
                logger.warning("Job %d missed a heartbeat: %s", self.job.pk, error)
                connection.close()
        connection.close()


def _explain(error: Exception) -> str:
    """For the organiser. The error itself goes into the log."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return _("The server's disk is full. Free some space, and try again.")
    if isinstance(error, MemoryError | ChildProcessError):
        return _(
            "The job was stopped, most likely because the server ran out of memory. Try again when it is less busy."
        )
    return _(
        "The job stopped with an unexpected error. If that happens again, show its log to whoever runs the server."
    )


def _claimable() -> QuerySet[Job]:
    """A process without the `train` extra leaves retrains to a worker that has it."""
    queued = Job.objects.filter(state=JobState.QUEUED)
    if not worker_heartbeats.can_train_here() and worker_heartbeats.can_train():
        return queued.exclude(kind=JobKind.RETRAIN)
    return queued


def run(job_id: int) -> bool:
    """Do this job here, unless another worker was first."""
    claim, now = uuid.uuid4(), timezone.now()
    _claimable().filter(pk=job_id).update(
        state=JobState.RUNNING, claim=claim, attempts=F("attempts") + 1, started_at=now, heartbeat_at=now, losses=[]
    )
    job = Job.objects.filter(pk=job_id, claim=claim).first()
    if job:
        Run(job).execute()
    return job is not None


def run_queued() -> None:
    while not stopping.is_set() and (job := _claimable().order_by("pk").first()):
        run(job.pk)

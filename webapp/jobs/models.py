import re
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _


class JobState(models.TextChoices):
    QUEUED = "queued", _("Waiting")
    RUNNING = "running", _("Running")
    DONE = "done", _("Done")
    FAILED = "failed", _("Failed")
    CANCELLED = "cancelled", _("Cancelled")


ACTIVE_STATES = (JobState.QUEUED, JobState.RUNNING)
# A subject may end in "(#12)" or "(3fa9)", so that several such jobs can wait at once. Titles leave that out.
_SUBJECT_ID = re.compile(r" \((#\d+|[0-9a-f]{4})\)$")


class JobKind(models.TextChoices):
    RETRAIN = "retrain", _("Retraining")
    SYNTHESISE = "synthesise", _("Making synthetic voices")
    IMPORT = "import", _("Import")
    FETCH_SPEECH = "fetch_speech", _("Getting ordinary speech")
    EXPORT = "export", _("Export")


class Job(models.Model):
    kind = models.CharField(_("kind"), max_length=20, choices=JobKind)
    subject = models.CharField(_("subject"), max_length=200)
    arguments = models.JSONField(default=dict)  # for the function that settings.JOB_HANDLERS names for its kind
    language = models.CharField(max_length=10)  # of whoever started it, for its log and outcome
    state = models.CharField(_("state"), max_length=10, choices=JobState, default=JobState.QUEUED)
    claim = models.UUIDField(null=True)  # only the worker that holds this may write to the job or publish its result
    attempts = models.PositiveSmallIntegerField(default=0)
    stage = models.CharField(max_length=200, blank=True)
    fraction = models.FloatField(default=0)
    losses = models.JSONField(default=list)  # [fraction, loss] pairs
    log = models.TextField(blank=True)
    outcome = models.TextField(blank=True)  # what it gave or why it failed, for the organiser
    result_url = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    heartbeat_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = _("job")
        verbose_name_plural = _("jobs")
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["kind", "subject"], condition=models.Q(state__in=ACTIVE_STATES), name="one_active_job"
            )
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {_SUBJECT_ID.sub('', self.subject)}"

    @property
    def stage_name(self) -> str:
        """In the reader's language. Whoever reports a stage marks its English name with `gettext_noop`."""
        return gettext(self.stage)

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE_STATES

    @property
    def scratch(self) -> Path:
        """The folder for this attempt's working files."""
        return Path(settings.SCRATCH_DIR) / str(self.claim)

    @property
    def time_left(self) -> timedelta | None:
        if self.state != JobState.RUNNING or self.started_at is None or self.fraction < 0.05:
            return None
        return max(timezone.now() - self.started_at, timedelta()) * (1 - self.fraction) / self.fraction


class Role(models.TextChoices):
    """A kind of process. Its label is the warning that the console shows when none of that kind is running."""

    QUICK = "quick", _("No worker is checking new recordings. They are stored, and wait.")
    TRAINING = "training", _("No worker is running for retraining, imports and exports. They wait.")
    SCHEDULER = "scheduler", _("The scheduler is not running, so expired recordings are not being erased.")


class WorkerHeartbeat(models.Model):
    id = models.UUIDField(primary_key=True)
    role = models.CharField(max_length=10, choices=Role)
    host = models.CharField(max_length=255)
    seen_at = models.DateTimeField()
    can_train = models.BooleanField(default=True)  # whether it has the `train` extra

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.role}@{self.host}"

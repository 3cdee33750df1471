from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.safestring import mark_safe
from django.utils.translation import gettext_lazy as _

from kws.reports.html import Axis, Chart, Series
from webapp.jobs import queue, worker_heartbeats
from webapp.jobs.models import Job, JobState, Role
from webapp.web.admin_pages import ReadOnlyAdmin, page


@admin.register(Job)
class JobAdmin(ReadOnlyAdmin[Job]):
    list_display = ["__str__", "state", "progress", "created_at"]
    list_filter = ["kind", "state"]
    empty_hint = _("Retraining, imports and synthetic voices are started from a wake word on the overview.")

    @admin.display(description=_("progress"))
    def progress(self, job: Job) -> str:
        return f"{job.fraction:.0%}" if job.state == JobState.RUNNING else ""

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        if not request.user.has_perm("jobs.change_job" if request.method == "POST" else "jobs.view_job"):
            raise PermissionDenied
        job = get_object_or_404(Job, pk=int(object_id) if object_id.isdecimal() else 0)
        if request.method != "POST":
            no_worker = "" if worker_heartbeats.alive()[Role.TRAINING] else Role.TRAINING.label
            others = Job.objects.filter(Q(state=JobState.RUNNING) | Q(state=JobState.QUEUED, pk__lt=job.pk))
            context = {"job": job, "curve": _loss_curve(job), "no_worker": no_worker, "ahead": others.first()}
            return page(request, "console/job.html", title=str(job), **context)
        if job.state == JobState.DONE or ("cancel" in request.POST and job.state == JobState.FAILED):
            self.message_user(request, _("The job had already ended, so nothing was changed."), messages.WARNING)
        elif "cancel" in request.POST:
            queue.cancel(Job.objects.filter(pk=job.pk))
            self.log_change(request, job, "Cancelled.")
        else:
            job = queue.retry(job)
            self.log_addition(request, job, "Tried again.")
        return redirect("admin:jobs_job_change", job.pk)


def _loss_curve(job: Job) -> str:
    if not job.losses:
        return ""
    losses = Axis.spanning(str(_("Training error (it should fall)")), 0, max(loss for _fraction, loss in job.losses))
    return mark_safe(Chart(Axis.share(str(_("Progress"))), losses, [Series("", job.losses)]).html())  # it escapes

"""The console's pages about models."""

import csv
import functools
from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.contrib.admin.models import ADDITION, CHANGE, LogEntry
from django.db.models import Model
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from kws.errors import InputError
from webapp.campaigns.models import WakeWord
from webapp.corpus.admin import player
from webapp.training import promotion
from webapp.training.forms import RetrainForm, SynthesisForm
from webapp.training.models import TrainedModel
from webapp.training.report_sections import sections
from webapp.training.retraining import start_retrain
from webapp.training.synthesising import NO_ENGINE, start_synthesis
from webapp.training.verdicts import Verdict, explain
from webapp.web.admin_pages import page
from webapp.web.downloads import stored_file

_RUN_UP_S = 2.5  # before a false alarm, when it is played


def _refusals_as_messages(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @functools.wraps(view)
    def answer(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        try:
            return view(request, **kwargs)
        except InputError as error:
            messages.error(request, str(error))
            return redirect("admin:index")

    return answer


def _note(request: HttpRequest, subject: Model, flag: int, message: str) -> None:
    LogEntry.objects.log_actions(request.user.pk or 0, [subject], flag, message)


@require_POST
@_refusals_as_messages
def retrain(request: HttpRequest, slug: str) -> HttpResponse:
    form = RetrainForm(request.POST)
    if not form.is_valid():
        raise InputError(" ".join(f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()))
    settings = {name: value for name, value in form.cleaned_data.items() if value}
    job, created = start_retrain(get_object_or_404(WakeWord, slug=slug), **settings)
    if created:
        _note(request, job, ADDITION, "Started.")
    return redirect("admin:jobs_job_change", job.pk)


@_refusals_as_messages
def synthesise(request: HttpRequest, slug: str) -> HttpResponse:
    word = get_object_or_404(WakeWord, slug=slug)
    form = SynthesisForm(request.POST or None, first_time=not word.origins.filter(synthetic=True).exists())
    if not form.initial["engines"]:
        raise InputError(str(NO_ENGINE))
    if not form.is_valid():
        return page(
            request, "console/synthesise.html", title=_("Synthetic voices: «%(word)s»") % {"word": word}, form=form
        )
    job = start_synthesis(word, **form.cleaned_data)
    _note(request, job, ADDITION, "Started.")
    return redirect("admin:jobs_job_change", job.pk)


@require_POST
@_refusals_as_messages
def put_live(request: HttpRequest, pk: int) -> HttpResponse:
    model = get_object_or_404(TrainedModel, pk=pk)
    promotion.put_live(model.wake_word, model)
    _note(request, model, CHANGE, "Put live.")
    messages.success(request, _("%(model)s is live.") % {"model": model})
    return redirect("admin:training_trainedmodel_change", pk)


@require_POST
@_refusals_as_messages
def roll_back(request: HttpRequest, pk: int) -> HttpResponse:
    # By model and not by word, so that a double click does not go back two.
    model = get_object_or_404(TrainedModel, pk=pk)
    if model.is_live:
        _note(request, model, CHANGE, "Rolled back.")
        promotion.roll_back(model.wake_word)
    messages.success(request, _("%(model)s is no longer live.") % {"model": model})
    return redirect("admin:index")


def download(request: HttpRequest, pk: int) -> HttpResponseBase:
    model = get_object_or_404(TrainedModel, pk=pk)
    filename = f"{model.wake_word.slug}-{model.version}.onnx"
    return stored_file(request, model.file_name, content_type="application/octet-stream", filename=filename)


def clip_list(request: HttpRequest, pk: int) -> HttpResponse:
    response = HttpResponse(
        content_type="text/csv", headers={"Content-Disposition": 'attachment; filename="clips.csv"'}
    )
    fields = ("id", "split", "source", "sha256")
    writer = csv.writer(response)
    writer.writerow(fields)
    writer.writerows(get_object_or_404(TrainedModel, pk=pk).clips.order_by("pk").values_list(*fields).iterator())
    return response


def report(request: HttpRequest, model: TrainedModel) -> HttpResponse:
    figures, rival = model.report["validation"], model.report["rival_validation"]
    mistakes = [
        (mistake, player(mistake.clip_id, start_s=max(mistake.time_s - _RUN_UP_S, 0)))
        for mistake in model.mistakes.select_related("clip").order_by("pk")
    ]
    verdict, *reasons = explain(model)
    return page(
        request,
        "console/model.html",
        title=str(model),
        model=model,
        verdict=verdict,
        reasons=reasons,
        good=model.report["verdict"] in (Verdict.BETTER, Verdict.REPLACES),
        figures=figures,
        rival=rival,
        test=model.report["test"],
        sections=[mark_safe(section.html()) for section in sections(model.report)],  # it escapes every text
        mistakes=mistakes,
    )

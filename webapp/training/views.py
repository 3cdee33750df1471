"""The console's pages about models."""

import csv
import functools
from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.contrib.admin.models import ADDITION, CHANGE, LogEntry
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.defaultfilters import floatformat
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from kws.errors import InputError
from kws.evaluation.gate import Errors
from webapp.campaigns.models import WakeWord
from webapp.corpus.admin import player
from webapp.corpus.confirming import Question, ask
from webapp.training import promotion, thresholds
from webapp.training.accuracy import accuracy_in, estimates_at, has_real_background, has_real_voices, speech_s
from webapp.training.forms import RetrainForm, SynthesisForm, ThresholdForm
from webapp.training.models import TrainedModel
from webapp.training.report_sections import sections
from webapp.training.retraining import start_retrain
from webapp.training.serving import Choice, live_choice, starter_for
from webapp.training.synthesising import NO_ENGINE, start_synthesis
from webapp.training.training_data import left_out_of
from webapp.training.verdicts import explain, is_success
from webapp.web.admin_pages import page

_RUN_UP_S = 2.5  # before a false alarm, when it is played


def refusals_as_messages(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @functools.wraps(view)
    def answer(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        try:
            return view(request, **kwargs)
        except InputError as error:
            messages.error(request, str(error))
            return redirect("admin:index")

    return answer


def note_in_history(request: HttpRequest, subject: Model, flag: int, message: str) -> None:
    LogEntry.objects.log_actions(request.user.pk or 0, [subject], flag, message)


@require_POST
@refusals_as_messages
def retrain(request: HttpRequest, slug: str) -> HttpResponse:
    form = RetrainForm(request.POST)
    if not form.is_valid():
        raise InputError(" ".join(f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()))
    settings = {name: value for name, value in form.cleaned_data.items() if value}
    job, created = start_retrain(get_object_or_404(WakeWord, slug=slug), **settings)
    if created:
        note_in_history(request, job, ADDITION, "Started.")
    return redirect("admin:jobs_job_change", job.pk)


@refusals_as_messages
def synthesise(request: HttpRequest, slug: str) -> HttpResponse:
    word = get_object_or_404(WakeWord, slug=slug)
    form = SynthesisForm(request.POST or None)
    if not form.initial["engines"]:
        raise InputError(str(NO_ENGINE))
    if not form.is_valid():
        return page(
            request, "console/synthesise.html", title=_("Synthetic voices: «%(word)s»") % {"word": word}, form=form
        )
    job = start_synthesis(word, **form.cleaned_data)
    note_in_history(request, job, ADDITION, "Started.")
    return redirect("admin:jobs_job_change", job.pk)


@require_POST
@refusals_as_messages
def put_live(request: HttpRequest, pk: int) -> HttpResponse:
    model = get_object_or_404(TrainedModel, pk=pk)
    promotion.put_live(model.wake_word, model)
    note_in_history(request, model, CHANGE, "Put live.")
    messages.success(request, _("%(model)s is live.") % {"model": model})
    return redirect("admin:training_trainedmodel_change", pk)


@refusals_as_messages
def roll_back(request: HttpRequest, pk: int) -> HttpResponse:
    """A GET says what would happen. It goes by model and not by word, so that a double click does not go back two."""
    model = get_object_or_404(TrainedModel, pk=pk)
    word = model.wake_word
    if request.method != "POST":
        back = reverse("admin:training_trainedmodel_change", args=[pk])
        return ask(request, _roll_back_question(model), back=back) if model.is_live else redirect(back)
    if model.is_live:
        note_in_history(request, model, CHANGE, "Rolled back.")
        promotion.roll_back(model)
    done = _("%(model)s is no longer live.") % {"model": model}
    if not (live := live_choice(word)):
        messages.warning(request, done + " " + _("The word has no model now: its demo and its downloads are offline."))
    elif live.file_name:
        messages.success(request, done + " " + _("%(model)s is live.") % {"model": f"{word} {live.version}"})
    else:
        messages.success(request, done + " " + _("The starter is live."))
    return redirect("admin:index")


def _roll_back_question(model: TrainedModel) -> Question:
    if previous := promotion.previous_model(model.wake_word):
        served = _("The demo and the downloads will go back to %(model)s.") % {"model": previous}
    elif starter_for(model.wake_word):
        served = _("The demo and the downloads will go back to the starter, which has heard no real person.")
    else:
        served = _("The word has no earlier model. Its demo and its downloads will go offline.")
    if model.condemned_at:
        kept = _("This model learnt from erased recordings, so it will be deleted.")
    else:
        kept = _("This model is kept, and you can put it live again.")
    return Question(_("Roll back %(model)s?") % {"model": model}, [served, kept], _("Roll back"))


@require_POST
@refusals_as_messages
def choose_threshold(request: HttpRequest, pk: int) -> HttpResponse:
    model, form = get_object_or_404(TrainedModel, pk=pk), ThresholdForm(request.POST)
    threshold = form.cleaned_data["threshold"] if form.is_valid() else 0.0
    thresholds.choose_threshold(model, threshold)
    note_in_history(request, model, CHANGE, f"Set the threshold to {threshold:.4f}.")
    if model.is_live:
        message = _("The threshold is now %(threshold)s, in the demo, the downloads and the card.")
    else:
        message = _("The threshold is now %(threshold)s. Visitors get it once this model is live.")
    messages.success(request, message % {"threshold": floatformat(threshold, 4)})
    return redirect("admin:training_trainedmodel_change", pk)


@refusals_as_messages
def download(request: HttpRequest, pk: int) -> HttpResponse:
    model = get_object_or_404(TrainedModel, pk=pk)
    disposition = content_disposition_header(True, f"{model.wake_word.slug}-{model.version}.onnx") or ""
    content = Choice.of(model).read(int8=False)
    return HttpResponse(content, content_type="application/octet-stream", headers={"Content-Disposition": disposition})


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
    figures, test, card = model.report["validation"], model.report["test"], model.card
    accuracy = accuracy_in(figures, card.threshold)
    mistakes = [
        (mistake, player(mistake.clip_id, start_s=max(mistake.time_s - _RUN_UP_S, 0)))
        for mistake in model.mistakes.select_related("clip").order_by("pk")
    ]
    verdict, *reasons = explain(model)
    errors = [Errors(**each) for each in model.report.get("errors", [])]
    return page(
        request,
        "console/model.html",
        title=str(model),
        model=model,
        card=card,
        verdict=verdict,
        reasons=reasons,
        good=is_success(model),
        figures=figures,
        accuracy=accuracy,
        rival_accuracy=accuracy_in(model.report["rival_validation"]),
        real_voices=has_real_voices(figures),
        real_background=has_real_background(figures),
        speech_minutes=int(speech_s(figures) // 60),
        errors=errors if errors and errors[0].speakers else None,
        test=test,
        test_missed=estimates_at(test, card.threshold)[0] if accuracy and has_real_voices(test) else None,
        thresholds=thresholds.offered(model),
        sections=[mark_safe(section.html()) for section in sections(model.report)],  # it escapes every text
        mistakes=mistakes,
        left_out=left_out_of(model),
    )

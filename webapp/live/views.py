"""The demo page, the live model as a download, and clips that visitors choose to give."""

import uuid
from dataclasses import asdict
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.templatetags.static import static
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from kws.errors import InputError
from kws.manifest import Source
from webapp.campaigns.models import Prompt, WakeWord
from webapp.campaigns.sessions import PlannedTake
from webapp.corpus import identity, permitted
from webapp.corpus.choices import Kind, Review
from webapp.corpus.models import Clip
from webapp.corpus.recording import upload_limits
from webapp.corpus.recording.enrolment import require_current
from webapp.corpus.recording.takes import store_take
from webapp.corpus.recording.views import consent_context
from webapp.live.registry import find_choice, preview_ticket
from webapp.training.accuracy import accuracy_of, takes_heard
from webapp.training.serving import Choice, live_choice, starter_for
from webapp.web.api import bearer, endpoint
from webapp.web.downloads import stored_file

_SHOWN_CONFUSABLES = 8


@require_safe
def first_demo(request: HttpRequest) -> HttpResponse:
    words = list(WakeWord.objects.all())
    if not words:
        raise Http404
    return redirect("demo", next(filter(live_choice, words), words[0]).slug)


@require_safe
@gzip_page
def demo(request: HttpRequest, slug: str) -> HttpResponse:
    word = get_object_or_404(WakeWord, slug=slug)
    preview = ""
    if request.GET.get("model", "").isdecimal() and request.user.has_perm("training.view_trainedmodel"):
        preview = preview_ticket(get_object_or_404(word.trained_models, pk=int(request.GET["model"])))
    prompts = Prompt.objects.filter(campaign__wake_word=word, source=Source.CONFUSABLE).order_by("-weight", "pk")
    choice = find_choice(slug, preview)
    context: dict[str, Any] = {
        "word": word,
        "choice": choice,
        "accuracy": accuracy_of(choice) if choice else None,
        "takes_heard": None if preview else takes_heard(word),
        "preview": preview,
        "confusables": list(dict.fromkeys(prompt.text for prompt in prompts))[:_SHOWN_CONFUSABLES],
        "site_url": settings.SITE_URL,
        "sample_url": static("audio/sample.wav") if starter_for(word) else _synthetic_sample_url(word),
        "other_words": WakeWord.objects.exclude(pk=word.pk),
    }
    if campaign := next((campaign for campaign in word.campaigns.all() if campaign.is_open), None):
        context |= consent_context(campaign)
    return render(request, "demo.html", context)


@require_safe
@gzip_page
def model_page(request: HttpRequest, slug: str) -> HttpResponse:
    word, choice = get_object_or_404(WakeWord, slug=slug), _live(slug)
    accuracy = accuracy_of(choice)
    context = {
        "word": word,
        "choice": choice,
        "accuracy": accuracy,
        "missed": {name: 100 * share for name, share in asdict(accuracy.miss_rate).items()} if accuracy else None,
        "takes_heard": takes_heard(word),
        "file_name": _file_name(slug, choice, int8=False),
        "int8_file_name": _file_name(slug, choice, int8=True),
    }
    return render(request, "model.html", context)


@require_safe
def model_file(request: HttpRequest, slug: str, int8: bool = False) -> HttpResponseBase:
    choice = _live(slug)
    try:
        response = HttpResponse(choice.read(int8=int8), content_type="application/octet-stream")
    except InputError as error:
        raise Http404 from error
    response["Content-Disposition"] = content_disposition_header(True, _file_name(slug, choice, int8=int8)) or ""
    return response


@require_safe
def model_card(request: HttpRequest, slug: str) -> HttpResponse:
    return HttpResponse(_live(slug).card.to_json(), content_type="application/json")


@require_safe
def sample(request: HttpRequest, slug: str) -> HttpResponseBase:
    for clip in _synthetic_takes(get_object_or_404(WakeWord, slug=slug)).order_by("?")[:1]:
        return stored_file(request, clip.audio_name, content_type="audio/wav")
    raise Http404


@endpoint("PUT")
def donation(request: HttpRequest, uid: uuid.UUID) -> HttpResponse:
    given = identity.consent_of_token(bearer(request))
    campaign = given.text.campaign
    require_current(campaign, version=given.text.version)
    missed = request.headers.get("X-Mistake") == "miss"
    line = PlannedTake(campaign.wake_word.text, Source.POSITIVE) if missed else PlannedTake("", Source.BASE_NEG)
    samples = upload_limits.admit_take(request)
    created = store_take(uid=uid, consent=given, line=line, samples=samples, kind=Kind.DONATED)
    return JsonResponse({"id": uid}, status=HTTPStatus.CREATED if created else HTTPStatus.OK)


def _file_name(slug: str, choice: Choice, *, int8: bool) -> str:
    return f"{slug}-{choice.version}{'-int8' if int8 else ''}.onnx"


def _synthetic_takes(word: WakeWord) -> QuerySet[Clip]:
    """Only a synthetic voice may be played to the public."""
    made = word.origins.filter(synthetic=True)
    takes = Clip.objects.filter(origin__in=made, kind=Kind.SYNTHETIC, source=Source.POSITIVE, review=Review.ACCEPTED)
    return permitted.publishable(takes)


def _synthetic_sample_url(word: WakeWord) -> str:
    return reverse("demo_sample", args=[word.slug]) if _synthetic_takes(word).exists() else ""


def _live(slug: str) -> Choice:
    if choice := find_choice(slug):
        return choice
    raise Http404

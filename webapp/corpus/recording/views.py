"""The recorder's page and its API."""

import random
import uuid
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.translation import get_language
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from kws.manifest import Source
from webapp.campaigns import consent
from webapp.campaigns.links import campaign_at
from webapp.campaigns.models import Campaign
from webapp.campaigns.sessions import Manner, plan_session
from webapp.corpus import identity
from webapp.corpus.recording import takes, upload_limits
from webapp.corpus.recording.campaign_progress import speakers_so_far
from webapp.corpus.recording.enrolment import enrol, require_current
from webapp.corpus.recording.forms import ConsentForm, TraitsForm
from webapp.corpus.recording.take_limits import take_limits
from webapp.web.api import bearer, endpoint, parse


def consent_context(campaign: Campaign) -> dict[str, Any]:
    """What the consent form's template needs."""
    text = campaign.consent_text
    return {
        "campaign": campaign,
        "consent_text": text,
        "paragraphs": consent.paragraphs(text, get_language()),
        "traits": TraitsForm(label_suffix=""),
        "contacts": [text.contact] if text.contact else [],
    }


@require_safe
@gzip_page
def recorder(request: HttpRequest, slug: str) -> HttpResponse:
    campaign = campaign_at(slug)
    context = {"manners": Manner.choices, "site_url": settings.SITE_URL, "limits": take_limits()}
    return render(request, "recorder.html", consent_context(campaign) | context)


@require_safe
def service_worker(request: HttpRequest) -> HttpResponse:
    """A service worker's script must lie above the pages that it serves, so it cannot be a static file."""
    return render(request, "service-worker.js", content_type="text/javascript")


@endpoint("POST")
def consents(request: HttpRequest, slug: str) -> HttpResponse:
    fields = parse(request, ConsentForm)
    upload_limits.admit(request, upload_limits.CONSENTS)
    del fields["adult"]
    enrolment = enrol(campaign_at(slug), **fields)
    body = {
        "code": enrolment.code or None,
        "token": identity.token_of(enrolment.consent),
        "may_publish": enrolment.consent.speaker.may_publish,
    }
    return JsonResponse(body, status=HTTPStatus.CREATED)


@endpoint("GET")
def session(request: HttpRequest) -> HttpResponse:
    given = identity.consent_of_token(bearer(request))
    campaign = given.text.campaign
    require_current(campaign, version=given.text.version)
    lines = [
        {
            "text": line.text,
            "manner": line.manner,
            "sentence": line.source == Source.BASE_NEG,
            "seal": identity.seal_line(line, wake_word_id=campaign.wake_word_id),
        }
        for line in plan_session(campaign, random.Random())
    ]
    return JsonResponse({"lines": lines, "ticket": identity.ticket_of(given)})


@endpoint("POST")
def handover(request: HttpRequest) -> HttpResponse:
    given = identity.consent_of_ticket(bearer(request))
    return JsonResponse({"token": identity.token_of(given), "version": given.text.version})


@endpoint("GET")
def progress(request: HttpRequest, slug: str) -> HttpResponse:
    campaign = campaign_at(slug)
    return JsonResponse({"speakers": speakers_so_far(campaign), "target": campaign.target_speakers})


@endpoint("PUT")
def take(request: HttpRequest, uid: uuid.UUID) -> HttpResponse:
    given = identity.consent_of_token(bearer(request))
    line = identity.unseal_line(request.headers.get("X-Prompt", ""), wake_word_id=given.text.campaign.wake_word_id)
    created = takes.store_take(uid=uid, consent=given, line=line, samples=upload_limits.admit_take(request))
    return JsonResponse({"id": uid}, status=HTTPStatus.CREATED if created else HTTPStatus.OK)

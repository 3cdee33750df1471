"""The front page, and the choice of language."""

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from webapp.campaigns.models import Campaign
from webapp.corpus.recording.campaign_progress import speakers_so_far


@require_safe
@gzip_page
def home(request: HttpRequest) -> HttpResponse:
    campaigns = [campaign for campaign in Campaign.objects.select_related("wake_word") if campaign.is_open]
    return render(request, "home.html", {"campaigns": [(each, speakers_so_far(each)) for each in campaigns]})


@require_safe
def choose_language(request: HttpRequest, language: str) -> HttpResponse:
    """A plain link and not a form, so that volunteers need no CSRF cookie."""
    if language not in dict(settings.LANGUAGES):
        raise Http404
    back = request.GET.get("next", "")
    response = redirect(back if back.startswith("/") and url_has_allowed_host_and_scheme(back, None) else "/")
    response.set_cookie(
        settings.LANGUAGE_COOKIE_NAME,
        language,
        max_age=settings.LANGUAGE_COOKIE_AGE,
        secure=settings.LANGUAGE_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response

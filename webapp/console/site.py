"""Django's admin site as the organiser's console."""

from typing import Any

from django.conf import settings
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _


class ConsoleSite(admin.AdminSite):
    site_header = site_title = "Akylai"
    index_title = _("Overview")
    index_template = "console/overview.html"
    enable_nav_sidebar = False

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        from webapp.console.login import LoginForm  # Django makes the site before it has loaded the models

        self.login_form = LoginForm
        return super().login(request, extra_context)

    def index(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> TemplateResponse:
        from webapp.campaigns.models import WakeWord
        from webapp.console.health import ailments
        from webapp.console.overview import overview
        from webapp.jobs.worker_heartbeats import can_train
        from webapp.training.forms import RetrainForm
        from webapp.training.retraining import NO_TRAINING

        context: dict[str, Any] = {}
        if request.user.has_perms(["campaigns.view_campaign", "training.view_trainedmodel"]):
            context = {
                "overviews": [overview(word) for word in WakeWord.objects.all()],
                "ailments": [ailment for ailment in ailments().values() if ailment],
                "retrain_form": RetrainForm(auto_id=False),
                "no_training": NO_TRAINING if can_train() is False else "",
                "plain_http": not settings.SITE_URL.startswith("https:"),
            }
        return super().index(request, context)

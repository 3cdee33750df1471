"""Health and metrics. They come ahead of the checks of host and scheme: monitors call a process by its address."""

import hmac
from collections.abc import Callable
from http import HTTPStatus
from typing import TypeAlias

from django.conf import settings
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from prometheus_client import CONTENT_TYPE_LATEST

from webapp.console.health import ailments
from webapp.installation.models import Installation
from webapp.operations import metrics
from webapp.web.api import bearer

Respond: TypeAlias = Callable[[HttpRequest], HttpResponse]


def middleware(respond: Respond) -> Respond:
    return lambda request: _PROBES.get(request.path.rstrip("/"), respond)(request)


def _site_health(request: HttpRequest) -> HttpResponse:
    return _verdict({part: not ailment for part, ailment in ailments().items()})


def _web_health(request: HttpRequest) -> HttpResponse:
    try:
        return _verdict({"database": Installation.objects.exists()})
    except DatabaseError:
        return _verdict({"database": False})


def _verdict(parts: dict[str, bool]) -> HttpResponse:
    status = HTTPStatus.OK if all(parts.values()) else HTTPStatus.SERVICE_UNAVAILABLE
    return JsonResponse(parts, status=status, headers={"Cache-Control": "no-store"})


def _metrics(request: HttpRequest) -> HttpResponse:
    if not hmac.compare_digest(bearer(request).encode(), settings.METRICS_TOKEN.encode()):
        message = "Send the site's metrics token as a bearer token.\n"
        return HttpResponse(message, "text/plain", HTTPStatus.UNAUTHORIZED, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(metrics.report(), CONTENT_TYPE_LATEST)


_PROBES: dict[str, Respond] = {"/health": _site_health, "/health/web": _web_health, "/metrics": _metrics}

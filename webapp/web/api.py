"""What the JSON endpoints share. Their credential is a header and never a cookie, so CSRF does not apply."""

import functools
import json
import logging
from collections.abc import Callable
from http import HTTPStatus
from typing import Any, TypeAlias

from django import forms
from django.core.signals import got_request_exception
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponseBase, JsonResponse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

logger = logging.getLogger(__name__)

View: TypeAlias = Callable[..., HttpResponseBase]


class Refusal(Exception):
    """A request that is turned down, with a code for programs and a message for people."""

    def __init__(self, code: str, message: str, status: HTTPStatus = HTTPStatus.BAD_REQUEST) -> None:
        super().__init__(message)
        self.code, self.status = code, status


def endpoint(*methods: str) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @functools.wraps(view)
        def answer(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
            try:
                return view(request, **kwargs)
            except Http404:
                refusal = Refusal("not_found", _("This does not exist, or no longer does."), HTTPStatus.NOT_FOUND)
            except Refusal as raised:
                refusal = raised
            except (OSError, OperationalError, InterfaceError) as error:  # a full disk, or a server that is away
                logger.error("A request could not be served: %s", error)
                got_request_exception.send(None, request=request)
                message = _("The server cannot store anything just now. Please try again in a few minutes.")
                refusal = Refusal("unavailable", message, HTTPStatus.SERVICE_UNAVAILABLE)
            return JsonResponse({"error": refusal.code, "message": str(refusal)}, status=refusal.status)

        return csrf_exempt(never_cache(require_http_methods(methods)(answer)))

    return decorate


def bearer(request: HttpRequest) -> str:
    return request.headers.get("Authorization", "").removeprefix("Bearer ")


def parse(request: HttpRequest, form_class: type[forms.Form]) -> dict[str, Any]:
    """The fields of a JSON body, as checked by a form."""
    try:
        body = json.loads(request.body)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict) or any(isinstance(value, dict | list) for value in body.values()):
        raise Refusal("malformed", _("The request must be a flat JSON object."))
    form = form_class(body)
    if not form.is_valid():
        raise Refusal("invalid", " ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
    return form.cleaned_data

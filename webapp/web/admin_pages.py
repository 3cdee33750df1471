"""What the console's pages share."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.contrib import admin
from django.contrib.auth.decorators import permission_required
from django.db import models
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django_stubs_ext import StrOrPromise

M = TypeVar("M", bound=models.Model)


def route(pattern: str, view: Callable[..., HttpResponseBase], *, name: str, needs: str | None) -> URLPattern:
    """A page for staff who have the permission that it `needs`. With None, the view checks for itself."""
    guarded = permission_required(needs, raise_exception=True)(view) if needs else view
    return path(pattern, admin.site.admin_view(guarded), name=name)


def page(request: HttpRequest, template: str, **context: Any) -> HttpResponse:
    return TemplateResponse(request, template, admin.site.each_context(request) | context)


class ConsoleAdmin(admin.ModelAdmin[M]):
    empty_hint: StrOrPromise = ""  # what to do next, shown on an empty list
    change_list_template = "console/change_list.html"
    list_per_page = 50
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False


class ReadOnlyAdmin(ConsoleAdmin[M]):
    """Rows that change only through the verbs that keep their files and invariants in step."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return False

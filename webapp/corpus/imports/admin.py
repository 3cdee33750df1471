"""The list of imports, and each one's page."""

from typing import Any

from django.contrib import admin
from django.db.models import Count, OuterRef, QuerySet, Subquery, Sum
from django.http import HttpRequest
from django.template.defaultfilters import floatformat
from django.urls import URLPattern, reverse
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext_lazy as _

from webapp.corpus.choices import SOURCES
from webapp.corpus.exports.recall import import_changed
from webapp.corpus.imports import views
from webapp.corpus.models import Clip, Origin
from webapp.web.admin_pages import ConsoleAdmin, route


def _clips_url(origin: Origin) -> str:
    return f"{reverse('admin:corpus_clip_changelist')}?origin__id__exact={origin.pk}"


@admin.register(Origin)
class OriginAdmin(ConsoleAdmin[Origin]):
    list_display = ["name", "wake_word", "clip_count", "licence", "republish", "finished", "created_at"]
    list_filter = ["wake_word"]
    list_select_related = ["wake_word"]
    ordering = ["-pk"]
    sortable_by = ()
    actions = None
    empty_hint = _("Add audio, or get ordinary speech, from a wake word on the overview.")
    change_form_template = "console/import_record.html"
    fields = ["name", "licence", "credit", "republish", "wake_word", "created_at", "contents", "shown_report"]

    def get_readonly_fields(self, request: HttpRequest, obj: Origin | None = None) -> list[str]:
        engine_name = ["name"] if obj and obj.synthetic else []  # its next voices find the record by it
        return [*engine_name, "wake_word", "created_at", "contents", "shown_report"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Origin]:
        own = Clip.objects.filter(origin=OuterRef("pk")).values("origin").annotate(count=Count("origin"))
        return super().get_queryset(request).annotate(clip_total=Subquery(own.values("count")))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Origin | None = None) -> bool:
        return False  # removing one takes models and releases with it, and has a page of its own

    @admin.display(description=_("clips"))
    def clip_count(self, origin: Any) -> str:
        return format_html('<a href="{}">{}</a>', _clips_url(origin), origin.clip_total or 0)

    @admin.display(description=_("clips"))
    def contents(self, origin: Origin) -> str:
        counts = origin.clips.values_list("source").annotate(Count("pk"), Sum("duration_s")).order_by("source")
        rows = [
            (_clips_url(origin), source, SOURCES[source], clips, floatformat(seconds / 60, 1), _("min"))
            for source, clips, seconds in counts
        ]
        return format_html_join("", '<div><a href="{}&amp;source__exact={}">{}: {}</a> ({} {})</div>', rows) or "0"

    @admin.display(description=_("report"))
    def shown_report(self, origin: Origin) -> str:
        return format_html('<div class="outcome">{}</div>', origin.report or "–")

    def save_model(self, request: HttpRequest, obj: Origin, form: Any, change: bool) -> None:
        obj.save(update_fields=form.changed_data)  # a running import writes the other fields
        for sentence in import_changed(obj, was_republished=form.initial["republish"]):
            self.message_user(request, sentence)

    def get_urls(self) -> list[URLPattern]:
        speech = route(
            "speech/<slug:slug>/", views.ordinary_speech_page, name="ordinary_speech", needs="corpus.add_clip"
        )
        return [speech, *super().get_urls()]

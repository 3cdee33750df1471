from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.template.defaultfilters import filesizeformat
from django.urls import URLPattern, reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from kws.errors import InputError
from webapp.campaigns.models import WakeWord
from webapp.corpus.exports import contents, release_views
from webapp.corpus.exports.job import start_export
from webapp.corpus.models import Export
from webapp.web.admin_pages import ReadOnlyAdmin, page, route


class ExportForm(forms.ModelForm[Export]):
    class Meta:
        model = Export
        fields = ["format", "licence", "internal"]


@admin.register(Export)
class ExportAdmin(ReadOnlyAdmin[Export]):
    list_display = ["__str__", "file", "public_address", "internal", "clip_count", "made_by", "created_at"]
    list_select_related = ["wake_word", "job"]
    fields = ["wake_word", "format", "file", "public_address", "internal", "licence", "clip_count", "made_by"]
    actions = ["publish", "erase"]
    empty_hint = _("Press «Export» on the overview.")

    def has_manage_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("corpus.change_export")

    @admin.display(description=_("file"))
    def file(self, export: Export) -> Any:
        if not export.file_name:
            return _("erased") if export.erased_at or not export.job else export.job.get_state_display()
        address = reverse("admin:export_download", args=[export.pk])
        return format_html('<a href="{}">{}</a>', address, filesizeformat(export.size))

    @admin.display(description=_("release"))
    def public_address(self, export: Export) -> str:
        return format_html('<a href="{}">{}</a>', export.get_absolute_url(), export.release) if export.release else ""

    @admin.action(description=_("Publish as a release, for anyone to download"), permissions=["manage"])
    def publish(self, request: HttpRequest, chosen: QuerySet[Export]) -> None:
        for export in chosen.order_by("pk"):
            try:
                self.log_change(request, export, f"Published as release {contents.publish(export)}.")
            except InputError as error:
                self.message_user(request, str(error), messages.ERROR)

    @admin.action(description=_("Erase their files"), permissions=["manage"])
    def erase(self, request: HttpRequest, chosen: QuerySet[Export]) -> None:
        for export in chosen.exclude(file_name=""):
            contents.erase([export])
            self.log_change(request, export, "Erased.")

    def get_urls(self) -> list[URLPattern]:
        return [
            route("new/<slug:slug>/", self.new, name="corpus_export", needs="corpus.add_export"),
            route("<int:pk>/download/", self.download, name="export_download", needs="corpus.view_export"),
            *super().get_urls(),
        ]

    def new(self, request: HttpRequest, slug: str) -> HttpResponse:
        word, form = get_object_or_404(WakeWord, slug=slug), ExportForm(request.POST or None)
        if form.is_valid():
            job = start_export(word, made_by=request.user.get_username(), **form.cleaned_data)
            return redirect("admin:jobs_job_change", job.pk)
        return page(request, "console/export.html", title=_("Export: «%(word)s»") % {"word": word}, form=form)

    def download(self, request: HttpRequest, pk: int) -> HttpResponseBase:
        export = get_object_or_404(Export.objects.exclude(file_name=""), pk=pk)
        self.log_change(request, export, "Downloaded.")
        return release_views.download(request, export)

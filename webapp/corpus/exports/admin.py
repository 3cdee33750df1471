from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.template.defaultfilters import filesizeformat
from django.urls import URLPattern, reverse
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from kws.errors import InputError
from webapp.campaigns.models import WakeWord
from webapp.corpus.confirming import Question, ask, is_confirmed
from webapp.corpus.exports import card, contents, recall, release_views
from webapp.corpus.exports.job import start_export
from webapp.corpus.models import Export
from webapp.jobs.models import JobState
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
    change_form_template = "console/export_detail.html"
    actions = ["publish", "erase"]
    empty_hint = _("Press «Export» on the overview.")

    def has_manage_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("corpus.change_export")

    @admin.display(description=_("file"))
    def file(self, export: Export) -> Any:
        if export.file_name:
            address = reverse("admin:export_download", args=[export.pk])
            return format_html('<a href="{}">{}</a>', address, filesizeformat(export.size))
        if export.erased_at:
            return _("erased")
        return export.job.get_state_display() if export.job else JobState.QUEUED.label

    @admin.display(description=_("release"))
    def public_address(self, export: Export) -> str:
        if export.offline and export.file_name and export.release:
            return f"{_('Offline.')} {contents.why_not_public(export)}"
        if export.release:
            return format_html('<a href="{}">{}</a>', export.get_absolute_url(), export.release_name)
        return _("in place of release %(number)d") % {"number": export.replaces} if export.replaces else ""

    @admin.action(description=_("Publish as a release, for anyone to download"), permissions=["manage"])
    def publish(self, request: HttpRequest, chosen: QuerySet[Export]) -> HttpResponse | None:
        ready = []
        for export in chosen.order_by("pk"):
            if reason := contents.why_not_public(export):
                messages.error(request, f"{export}: {reason}")
            elif export.release:
                messages.info(request, _("Public already: %(what)s.") % {"what": export.release_name})
            else:
                ready.append(export)
        if ready and not is_confirmed(request):
            lines = [line for export in ready for line in _what_goes_public(export)]
            lines.append(
                gettext("Anyone will be able to download it, and a copy that is downloaded cannot be recalled.")
            )
            lines.append(gettext("Earlier releases stay online."))
            return _ask(request, Question(_("Publish?"), lines, _("Yes, publish")), "publish", ready)
        for export in ready:
            try:
                self.log_change(request, export, f"Published as release {contents.publish(export)}.")
            except InputError as error:
                messages.error(request, str(error))
            else:
                address = f"{settings.SITE_URL}{export.get_absolute_url()}"
                messages.success(request, _("Published at %(address)s") % {"address": address})
        return None

    @admin.action(description=_("Erase their files"), permissions=["manage"])
    def erase(self, request: HttpRequest, chosen: QuerySet[Export]) -> HttpResponse | None:
        exports = list(chosen.filter(erased_at=None).order_by("pk"))
        if not exports:
            messages.info(request, _("Those are erased already."))
            return None
        which, releases = "; ".join(map(str, exports)), recall.names(each for each in exports if each.release)
        if not is_confirmed(request):
            lines = [_("These files will be erased, and not rebuilt: %(what)s. The recordings stay.") % {"what": which}]
            if releases:
                lines.append(_("Releases that go offline for good: %(what)s.") % {"what": releases})
            return _ask(request, Question(_("Erase these files?"), lines, _("Yes, erase them")), "erase", exports)
        for export in exports:
            recall.erase([export])
            self.log_change(request, export, "Erased.")
        messages.success(request, _("Erased: %(what)s.") % {"what": which})
        if releases:
            messages.success(request, _("No longer public: %(what)s.") % {"what": releases})
        return None

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        export = context["original"]
        shown = {"card": card.blocks(export) if export.file_name else []}
        return super().render_change_form(request, context | shown, *args, **kwargs)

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
        stored = Export.objects.exclude(file_name="")
        export = get_object_or_404(stored, pk=pk)
        self.log_change(request, export, "Downloaded.")
        return release_views.download(request, export, while_in=stored)


def _what_goes_public(export: Export) -> list[str]:
    volunteers = export.clips.filter(origin=None).values("speaker").distinct().count()
    facts = {"export": export, "clips": export.clip_count, "volunteers": volunteers, "licence": export.licence}
    lines = [_("%(export)s. Clips: %(clips)d. Volunteers: %(volunteers)d, under the licence %(licence)s.") % facts]
    if others := card.terms_of_origins(export):
        lines.append(_("Other audio in it: %(what)s.") % {"what": "; ".join(others)})
    return lines


def _ask(request: HttpRequest, question: Question, action: str, exports: list[Export]) -> HttpResponse:
    return ask(request, question, back=reverse("admin:corpus_export_changelist"), action=action, rows=exports)

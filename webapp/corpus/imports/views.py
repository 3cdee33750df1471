"""The console's page for adding audio."""

import uuid
from http import HTTPStatus
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods

from kws.manifest import Source
from webapp.campaigns.models import WakeWord
from webapp.corpus.choices import BACKGROUND_SOURCES, SOURCES
from webapp.corpus.imports import uploads
from webapp.web.admin_pages import page


class ImportForm(forms.Form):
    name = forms.CharField(label=_("Name of this audio"), max_length=80, help_text=_("For instance: Radio, March."))
    licence = forms.CharField(
        label=_("Licence"), max_length=200, required=False, help_text=_("If known, e.g. CC0-1.0.")
    )
    background = forms.ChoiceField(
        label=_("Audio with no labels is"),
        choices=[(source, SOURCES[source]) for source in BACKGROUND_SOURCES],
        initial=Source.PODCAST,
    )
    upload = forms.UUIDField(widget=forms.HiddenInput, initial=uuid.uuid4)
    listing = forms.JSONField(widget=forms.HiddenInput)

    def clean_listing(self) -> list[tuple[str, int]]:
        files: Any = self.cleaned_data["listing"]
        try:
            return [(str(name), int(size)) for name, size in files[: uploads.MAX_FILES]]
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise forms.ValidationError(_("Choose at least one file.")) from error


def import_page(request: HttpRequest, slug: str) -> HttpResponse:
    word = get_object_or_404(WakeWord, slug=slug)
    form = ImportForm(request.POST or None)
    if form.is_valid():
        return redirect("admin:jobs_job_change", uploads.start_import(word, **form.cleaned_data).pk)
    title = _("Add audio: «%(word)s»") % {"word": word}
    limits = {"piece_bytes": uploads.PIECE_BYTES, "max_files": uploads.MAX_FILES}
    return page(request, "console/import.html", title=title, word=word, form=form, **limits)


@require_http_methods(["PUT"])
def upload_piece(request: HttpRequest, upload: uuid.UUID, file: int, piece: int) -> HttpResponse:
    uploads.save_piece(upload, file=file, piece=piece, content=request.body)
    return HttpResponse(status=HTTPStatus.NO_CONTENT)

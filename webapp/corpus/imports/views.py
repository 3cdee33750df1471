"""The console's pages for adding audio."""

import errno
import uuid
from http import HTTPStatus
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods

from kws import fleurs
from kws.errors import InputError
from kws.manifest import Source
from webapp.campaigns.models import WakeWord
from webapp.corpus.imports import jobs, uploads
from webapp.corpus.models import Origin
from webapp.web.admin_pages import page

_MAX_HOURS = 15  # FLEURS has about 10 in a language


class ImportForm(forms.Form):
    name = forms.CharField(label=_("Name of this audio"), max_length=80, help_text=_("For instance: Radio, March."))
    background = forms.ChoiceField(
        label=_("What is it?"),
        choices=[
            ("", _("A data set with labels, or long recordings")),
            (Source.POSITIVE.value, _("Takes of the wake word, one to a file. In an archive, a folder is a speaker")),
            (Source.PODCAST.value, _("Speech in which nobody says the wake word")),
            (Source.NOISE.value, _("Noise")),
        ],
        initial="",
        required=False,
        widget=forms.RadioSelect,
    )
    licence = Origin._meta.get_field("licence").formfield()
    credit = Origin._meta.get_field("credit").formfield()
    republish = Origin._meta.get_field("republish").formfield()
    upload = forms.UUIDField(widget=forms.HiddenInput, initial=uuid.uuid4)
    listing = forms.JSONField(widget=forms.HiddenInput, required=False)

    def clean(self) -> dict[str, Any]:
        fields = self.cleaned_data
        try:
            fields["listing"] = [(str(name), int(size)) for name, size in fields.get("listing") or []]
        except (TypeError, ValueError, OverflowError):
            fields["listing"] = []
        if not 0 < len(fields["listing"]) <= uploads.MAX_FILES:
            raise forms.ValidationError(_("Choose from 1 to %(limit)d files.") % {"limit": uploads.MAX_FILES})
        return fields


class SpeechForm(forms.Form):
    hours = forms.IntegerField(
        label=_("Hours"),
        initial=fleurs.DEFAULT_HOURS,
        min_value=1,
        max_value=_MAX_HOURS,
        help_text=_("Judging a model takes at least 4 hours of speech. Each hour is about 200 MB to download."),
    )


def import_page(request: HttpRequest, slug: str) -> HttpResponse:
    word = get_object_or_404(WakeWord, slug=slug)
    form = ImportForm(request.POST or None)
    if form.is_valid():
        return redirect("admin:jobs_job_change", jobs.start_import(word, **form.cleaned_data).pk)
    title = _("Add audio: «%(word)s»") % {"word": word}
    limits = {"piece_bytes": uploads.PIECE_BYTES, "max_files": uploads.MAX_FILES}
    return page(request, "console/import.html", title=title, word=word, form=form, **limits)


@require_http_methods(["PUT"])
def upload_piece(request: HttpRequest, upload: uuid.UUID, file: int, piece: int) -> HttpResponse:
    try:
        uploads.save_piece(upload, file=file, piece=piece, content=request.body)
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        return HttpResponse(status=HTTPStatus.INSUFFICIENT_STORAGE)
    return HttpResponse(status=HTTPStatus.NO_CONTENT)


def ordinary_speech_page(request: HttpRequest, slug: str) -> HttpResponse:
    word = get_object_or_404(WakeWord, slug=slug)
    form = SpeechForm(request.POST or None)
    if form.is_valid():
        try:
            return redirect("admin:jobs_job_change", jobs.start_fetching_speech(word, **form.cleaned_data).pk)
        except InputError as error:
            form.add_error(None, str(error))
    return page(
        request,
        "console/ordinary_speech.html",
        title=_("Get ordinary speech: «%(word)s»") % {"word": word},
        word=word,
        form=form,
        code=fleurs.code_of(word.language),
        fetched=word.origins.filter(credit=fleurs.CREDIT, finished=True).last(),
    )

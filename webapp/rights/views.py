"""«My recordings». The recovery code is the credential, and it travels in a header, never in an address."""

import uuid
from http import HTTPStatus

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from webapp.corpus import identity
from webapp.corpus.exports.recall import set_may_publish
from webapp.corpus.recording import upload_limits
from webapp.corpus.recording.enrolment import contacts
from webapp.corpus.recording.forms import YesOrNo
from webapp.rights import archive, withdrawal
from webapp.web.address_limits import Allowance
from webapp.web.api import Refusal, bearer, endpoint, parse
from webapp.web.downloads import stored_file, stream

_ARCHIVES = Allowance(5, period_s=60)  # for one speaker


class PublishingForm(forms.Form):
    may_publish = YesOrNo(required=False)

    def clean_may_publish(self) -> bool:
        if self.data.get("may_publish") is None:  # a missing field must not count as taking the permission back
            raise forms.ValidationError("Expected true or false.")
        return bool(self.cleaned_data["may_publish"])


@require_safe
@gzip_page
def page(request: HttpRequest) -> HttpResponse:
    return render(request, "mine.html", {"contacts": contacts()})


@endpoint("GET", "PATCH", "DELETE")
def mine(request: HttpRequest) -> HttpResponse:
    speaker = identity.speaker_of_code(bearer(request))
    if request.method == "DELETE":
        return JsonResponse({"erased_clips": withdrawal.withdraw(speaker=speaker)})
    if request.method == "PATCH":
        set_may_publish(speaker, parse(request, PublishingForm)["may_publish"])
    return JsonResponse(archive.describe(speaker))


@endpoint("GET", "DELETE")
def my_clip(request: HttpRequest, uid: uuid.UUID) -> HttpResponseBase:
    speaker = identity.speaker_of_code(bearer(request))
    clip = get_object_or_404(speaker.clips, uid=uid)
    if request.method == "GET":
        return stored_file(request, clip.audio_name, content_type="audio/wav")
    withdrawal.erase_take(speaker=speaker, uid=uid)
    return HttpResponse(status=HTTPStatus.NO_CONTENT)


@endpoint("GET")
def my_archive(request: HttpRequest) -> HttpResponseBase:
    speaker = identity.speaker_of_code(bearer(request))
    if not _ARCHIVES.spend(speaker.key):
        message = _("Your download has been started several times. Please try again in a minute.")
        raise Refusal("busy", message, HTTPStatus.TOO_MANY_REQUESTS)
    return stream(archive.zip_chunks(speaker), content_type="application/zip", filename="my-recordings.zip")


@endpoint("POST")
def discard_take(request: HttpRequest, uid: uuid.UUID) -> HttpResponse:
    """The recorder's «redo». Only the phone that made a take knows its id."""
    upload_limits.admit(request, upload_limits.UPLOAD_BYTES, upload_limits.DISCARD_BYTES)
    withdrawal.erase_take(speaker=identity.consent_of_token(bearer(request)).speaker, uid=uid)
    return HttpResponse(status=HTTPStatus.NO_CONTENT)

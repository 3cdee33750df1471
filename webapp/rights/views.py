"""«My recordings». The recovery code is the credential, and it travels in a header, never in an address."""

import uuid
from http import HTTPStatus

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from webapp.corpus import identity
from webapp.corpus.exports.contents import set_may_publish
from webapp.corpus.recording import upload_limits
from webapp.corpus.recording.forms import YesOrNo
from webapp.rights import archive, withdrawal
from webapp.web.api import bearer, endpoint, parse
from webapp.web.downloads import stored_file, stream


class PublishingForm(forms.Form):
    may_publish = YesOrNo(required=False)


@require_safe
@gzip_page
def page(request: HttpRequest) -> HttpResponse:
    return render(request, "mine.html")


@endpoint("GET", "PATCH", "DELETE")
def mine(request: HttpRequest) -> HttpResponse:
    speaker = identity.speaker_of_code(bearer(request))
    if request.method == "DELETE":
        return JsonResponse({"erased_clips": withdrawal.withdraw(speaker=speaker).clips})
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
    chunks = archive.zip_chunks(identity.speaker_of_code(bearer(request)))
    return stream(chunks, content_type="application/zip", filename="my-recordings.zip")


@endpoint("POST")
def discard_take(request: HttpRequest, uid: uuid.UUID) -> HttpResponse:
    """The recorder's «redo». Only the phone that made a take knows its id."""
    upload_limits.admit(request, upload_limits.UPLOAD_BYTES, upload_limits.DISCARD_BYTES)
    withdrawal.erase_take(speaker=identity.consent_of_token(bearer(request)).speaker, uid=uid)
    return HttpResponse(status=HTTPStatus.NO_CONTENT)

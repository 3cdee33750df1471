"""Decodes a file for the demo when the visitor's browser cannot. Nothing is stored."""

import threading
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from kws.audio import encode_wav
from webapp.corpus.recording import upload_limits
from webapp.corpus.recording.takes import decode_upload
from webapp.web.api import Refusal, endpoint

MAX_DURATION_S = 120  # the answer is then 3.8 MB, about as much as a request may be
# It needs no credential, so it may have one of the threads that serve pages and takes, and no more.
_one_at_a_time = threading.Lock()


@endpoint("POST")
def convert(request: HttpRequest) -> HttpResponse:
    upload_limits.admit(request, upload_limits.CONVERSIONS)
    if not _one_at_a_time.acquire(blocking=False):
        raise Refusal("busy", _("The server is busy. Please try again in a moment."), HTTPStatus.TOO_MANY_REQUESTS)
    try:
        return HttpResponse(encode_wav(decode_upload(request.body, MAX_DURATION_S)), content_type="audio/wav")
    finally:
        _one_at_a_time.release()

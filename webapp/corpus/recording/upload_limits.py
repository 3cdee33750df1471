"""How much one address may send. A full lecture hall behind one router stays far below it; a script does not."""

from http import HTTPStatus

from django.http import HttpRequest
from django.utils.translation import gettext as _

from kws.audio import Samples
from webapp.corpus.recording.takes import decode_take
from webapp.web.address_limits import Allowance, client_of
from webapp.web.api import Refusal

CONSENTS = Allowance(2000, period_s=3600)
CONVERSIONS = Allowance(300, period_s=3600)  # of demo files that a browser cannot play
# A session of 21 takes is 1.2 MB, or 3.5 MB from a browser that insists on 48 kHz.
UPLOAD_BYTES = Allowance(4 << 30, period_s=3600)
DISCARD_BYTES = 64 << 10  # each leaves a row for good, so it counts as a take
_STORED_BYTES_PER_SAMPLE = 2


def admit(request: HttpRequest, allowance: Allowance, amount: int = 1) -> None:
    if (client := client_of(request)) and not allowance.spend(client, amount):
        message = _("Too much has come from your network in the last hour. Please try again later.")
        raise Refusal("address_limit", message, HTTPStatus.TOO_MANY_REQUESTS)


def admit_take(request: HttpRequest) -> Samples:
    """The request's audio. It counts as what was sent or what will be stored, whichever is more."""
    admit(request, UPLOAD_BYTES, len(request.body))
    samples = decode_take(request.body)
    admit(request, UPLOAD_BYTES, max(_STORED_BYTES_PER_SAMPLE * len(samples) - len(request.body), 0))
    return samples

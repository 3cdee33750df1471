"""A volunteer's consent."""

from dataclasses import dataclass
from http import HTTPStatus

from django.db import transaction
from django.utils.translation import gettext as _

from webapp.campaigns.models import Campaign
from webapp.corpus import identity
from webapp.corpus.exports.contents import set_may_publish
from webapp.corpus.models import Consent, Speaker
from webapp.web.api import Refusal


@dataclass(frozen=True, slots=True)
class Enrolment:
    consent: Consent
    code: str


def require_current(campaign: Campaign, *, version: int) -> None:
    """Refuse unless the campaign is open and this is the version of its consent text."""
    if not campaign.is_open:
        raise Refusal("closed", _("This campaign is not taking recordings now."), HTTPStatus.FORBIDDEN)
    if version != campaign.consent_text.version:
        raise Refusal("outdated", _("The consent text has changed. Please read the new one."), HTTPStatus.CONFLICT)


@transaction.atomic
def enrol(campaign: Campaign, *, version: int, language: str, code: str, may_publish: bool, **traits: str) -> Enrolment:
    """Record a consent, of a new speaker or of the one whose `code` is given."""
    require_current(campaign, version=version)
    if code:
        speaker = identity.speaker_of_code(code)
    else:
        code = identity.new_code()
        speaker = Speaker.objects.create(key=identity.key_of_code(code))
    told = {name: value for name, value in traits.items() if value}
    set_may_publish(speaker, may_publish)
    Speaker.objects.filter(pk=speaker.pk).update(**told)
    text = campaign.consent_texts.get(version=version)
    consent, _created = Consent.objects.get_or_create(speaker=speaker, text=text, defaults={"language": language})
    return Enrolment(consent, code)

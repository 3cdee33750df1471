"""A volunteer's consent."""

from dataclasses import dataclass
from http import HTTPStatus

from django.db import transaction
from django.utils.translation import gettext as _

from webapp.campaigns.models import Campaign, ConsentText
from webapp.corpus import identity
from webapp.corpus.models import Consent, Speaker
from webapp.web.api import Refusal


@dataclass(frozen=True, slots=True)
class Enrolment:
    consent: Consent
    code: str  # empty for someone who came with a token


def require_current(campaign: Campaign, *, version: int) -> None:
    """Refuse unless the campaign is open and this is the version of its consent text."""
    if not campaign.is_open:
        raise Refusal("closed", _("This campaign is not taking recordings now."), HTTPStatus.FORBIDDEN)
    if version != campaign.consent_text.version:
        raise Refusal("outdated", _("The consent text has changed. Please read the new one."), HTTPStatus.CONFLICT)


@transaction.atomic
def enrol(
    campaign: Campaign, *, version: int, language: str, code: str, token: str, may_publish: bool, **traits: str
) -> Enrolment:
    """Record a consent, of a new speaker or of the one whose `code` or earlier `token` is given.

    `may_publish` counts for a new speaker only. Changing that choice recalls releases, so only «My recordings» does it.
    """
    require_current(campaign, version=version)
    if code:
        speaker = identity.speaker_of_code(code)
    elif token:
        speaker = identity.consent_of_token(token).speaker
    else:
        code = identity.new_code()
        speaker = Speaker.objects.create(key=identity.key_of_code(code), may_publish=may_publish)
    Speaker.objects.filter(pk=speaker.pk).update(**{name: value for name, value in traits.items() if value})
    text = campaign.consent_texts.get(version=version)
    consent, _created = Consent.objects.get_or_create(speaker=speaker, text=text, defaults={"language": language})
    return Enrolment(consent, code)


def contacts() -> list[str]:
    """Whom a volunteer who has lost their code can ask: the contact in each campaign's current consent text."""
    texts = ConsentText.objects.order_by("campaign", "version").values_list("campaign", "contact")
    return [contact for contact in dict.fromkeys(dict(texts).values()) if contact]

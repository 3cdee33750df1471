"""Volunteers' credentials, and the hashed ids and aliases of speakers.

A volunteer holds two things. The *code* opens and erases their recordings; we keep only its keyed hash. The *token*
only adds takes and consents, so it can wait in a phone's upload queue after the next person has taken over.
"""

import hmac
import secrets
import textwrap
import uuid
from datetime import timedelta
from http import HTTPStatus

from django.conf import settings
from django.core import signing
from django.utils.translation import gettext as _

from kws.formats.speech_commands import alias_in
from kws.manifest import Source, Split
from webapp.campaigns.sessions import Manner, PlannedTake
from webapp.corpus.models import Consent, Erasure, Speaker
from webapp.web.api import Refusal

# 83 bits. Digits are the same on every keyboard, and no two can be mistaken for each other.
CODE_DIGITS = 25
# A ticket stands in the address bar, from where it may be shared by mistake.
_TICKET_LIFE = timedelta(hours=1)


def new_code() -> str:
    return "-".join(textwrap.wrap(f"{secrets.randbelow(10**CODE_DIGITS):0{CODE_DIGITS}}", 5))


def key_of_code(code: str) -> str:
    digits = "".join(str(int(character)) for character in code if character.isdecimal())
    if len(digits) != CODE_DIGITS:
        message = _("A code has %(expected)d digits; this one has %(found)d.")
        raise Refusal("bad_code", message % {"expected": CODE_DIGITS, "found": len(digits)}, HTTPStatus.FORBIDDEN)
    return _hash(f"code:{digits}")


def key_of_imported(speaker: str) -> str:
    """The same id in two data sets is one speaker: merging two people is harmless, and splitting one is a leak."""
    return _hash(f"import:{speaker}")


def alias_of(speaker: Speaker) -> str:
    """Their name in every export. Without the site's key, it cannot be matched to their id."""
    return alias_in(Split(speaker.split), _hash(f"alias:{speaker.key}"))


def exported_id(alias: str, clip_uid: uuid.UUID) -> str:
    """A hash of the clip's id. The id itself stays private, since it lets a phone discard the clip."""
    return f"{alias}-{_hash(f'clip:{clip_uid}')[:12]}"


def speaker_of_code(code: str) -> Speaker:
    key = key_of_code(code)
    if speaker := Speaker.objects.filter(key=key).first():
        return speaker
    if Erasure.objects.filter(speaker_key=key, clip_uid=None).exists():
        message = _("Everything that was stored under this code has been erased.")
    else:
        message = _("Nothing is stored under this code. Check the digits.")
    raise Refusal("unknown_code", message, HTTPStatus.FORBIDDEN)


def token_of(consent: Consent) -> str:
    return _signer("token").sign(consent.uid.hex)


def consent_of_token(token: str) -> Consent:
    try:
        return _consent(_signer("token").unsign(token))
    except signing.BadSignature as error:
        raise _no_consent() from error


def ticket_of(consent: Consent) -> str:
    """Lets another browser on the same phone carry on under this consent."""
    return signing.TimestampSigner(key=settings.SPEAKER_KEY, salt="ticket").sign(consent.uid.hex)


def consent_of_ticket(ticket: str) -> Consent:
    try:
        return _consent(signing.TimestampSigner(key=settings.SPEAKER_KEY, salt="ticket").unsign(ticket, _TICKET_LIFE))
    except signing.BadSignature as error:
        raise _no_consent() from error


def seal_line(line: PlannedTake, *, wake_word_id: int) -> str:
    """A take brings this back, and so keeps the text that was on the screen even if the prompt has been edited."""
    return _signer(f"line:{wake_word_id}").sign_object([line.text, line.source, line.manner])


def unseal_line(seal: str, *, wake_word_id: int) -> PlannedTake:
    try:
        text, source, manner = _signer(f"line:{wake_word_id}").unsign_object(seal)
    except signing.BadSignature as error:
        raise Refusal("bad_prompt", _("The recording does not say which prompt it answers.")) from error
    return PlannedTake(text, Source(source), Manner(manner))


def withdrawn() -> Refusal:
    return Refusal("withdrawn", _("This consent has been withdrawn, so nothing more is stored."), HTTPStatus.GONE)


def _no_consent() -> Refusal:
    return Refusal("no_consent", _("Please read and accept the consent text first."), HTTPStatus.FORBIDDEN)


def _consent(uid: str) -> Consent:
    try:
        return Consent.objects.select_related("speaker", "text__campaign__wake_word").get(uid=uid)
    except Consent.DoesNotExist:
        raise withdrawn() from None


def _hash(message: str) -> str:
    return hmac.digest(settings.SPEAKER_KEY.encode(), message.encode(errors="surrogateescape"), "sha256").hex()[:32]


def _signer(purpose: str) -> signing.Signer:
    return signing.Signer(key=settings.SPEAKER_KEY, salt=purpose)

"""Erasing what is older than its consent allows, as long as the date can be trusted."""

import functools
import logging
from dataclasses import dataclass
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from kws.errors import InputError
from webapp.campaigns.models import ConsentText
from webapp.corpus.models import Clip, Consent, Speaker
from webapp.rights.models import TrustedDate
from webapp.rights.withdrawal import erase_clips, withdraw

logger = logging.getLogger(__name__)

# After a longer gap, either the site was off or its clock is wrong. Only a person can tell which.
MAX_GAP = timedelta(days=31)
_BATCH = 2000


@dataclass(frozen=True, slots=True)
class Doubt:
    trusted: date
    today: date
    clips: int  # that expire if today's date is right


def doubt() -> Doubt | None:
    trusted, today = _trusted_day(), timezone.localdate()
    if today - trusted <= MAX_GAP:
        return None
    return Doubt(trusted, today, sum(clips.count() for clips in _expired_clips(today)))


def confirm_date(day: date) -> None:
    """Staff say what day it is. If the server agrees, expiry goes on."""
    if day != (today := timezone.localdate()):
        message = _("The server's clock says %(server)s, not %(given)s. Set it right; until then nothing expires.")
        raise InputError(message % {"server": today, "given": day})
    TrustedDate.objects.update_or_create({"day": day}, pk=1)


def erase_expired() -> int:
    """Erase some expired clips, and then whoever has no clip and no consent left. Returns how many of both."""
    trusted, now, erased = _trusted_day(), timezone.now(), 0
    today = timezone.localdate(now)
    if today - trusted > MAX_GAP:
        _warn_once(trusted, today)
        return 0
    if today != trusted:
        TrustedDate.objects.update(day=today)
    for clips in _expired_clips(today):
        if ids := list(clips.values_list("pk", flat=True)[:_BATCH]):
            erase_clips(Clip.objects.filter(pk__in=ids), expired=True)
            erased += len(ids)
    lapsed = Q(pk=None)
    for months in _periods():
        oldest = now - relativedelta(months=months)
        lapsed |= Q(text__in=_texts_before(timezone.localdate(oldest), months), given_at__lt=oldest)
    volunteers = Speaker.objects.filter(pk__in=Consent.objects.filter(lapsed).values("speaker"), clips=None)
    for speaker in volunteers.exclude(pk__in=Consent.objects.exclude(lapsed).values("speaker"))[:_BATCH]:
        withdraw(speaker=speaker, expired=True)
        erased += 1
    return erased


@functools.cache
def _warn_once(trusted: date, today: date) -> None:
    logger.warning("The date went from %s to %s. Nothing expires until `akylai confirm_date` is run.", trusted, today)


def _trusted_day() -> date:
    return TrustedDate.objects.get_or_create(pk=1)[0].day


def _periods() -> list[int]:
    return list(ConsentText.objects.values_list("retention_months", flat=True).distinct())


def _texts_before(day: date, months: int) -> QuerySet[ConsentText]:
    """No clip or consent is older than its text, though a clock that was years behind may have dated it so."""
    return ConsentText.objects.filter(retention_months=months, published_at__date__lte=day)


def _expired_clips(today: date) -> list[QuerySet[Clip]]:
    found = []
    for months in _periods():
        oldest = today - relativedelta(months=months)
        texts = _texts_before(oldest, months)
        found.append(
            Clip.objects.filter(campaign__in=texts.values("campaign"), day__lt=oldest, consent__text__in=texts)
        )
    return found

"""Erasing a voice: on request, or when its time is up."""

import uuid
from dataclasses import dataclass

from dateutil.relativedelta import relativedelta
from django.contrib.admin.models import LogEntry
from django.contrib.contenttypes.models import ContentType
from django.db import transaction
from django.db.models import CharField, Model, Q, QuerySet
from django.db.models.functions import Cast
from django.utils import timezone

from webapp.campaigns.models import ConsentText
from webapp.corpus.erasure import note_erasures
from webapp.corpus.exports import contents
from webapp.corpus.models import Clip, Consent, Erasure, Speaker
from webapp.training.forgetting import condemn_models

_EXPIRY_BATCH = 2000


@dataclass(frozen=True, slots=True)
class Receipt:
    clips: int


@transaction.atomic
def withdraw(*, speaker: Speaker) -> Receipt:
    """Erase a speaker's clips and all that was computed from them, and queue a retrain without them."""
    clips, row = speaker.clips.all(), Speaker.objects.filter(pk=speaker.pk)
    note_erasures([Erasure(speaker_key=speaker.key)])
    contents.stop_exports_of(clips)
    condemn_models(clips)
    contents.recall(clips, whole_speaker=speaker)
    list(row.select_for_update())  # a take that is being stored either comes before this, or finds no speaker
    receipt = Receipt(clips.count())
    _drop_history(clips)
    _drop_history(row)
    row.delete()
    return receipt


@transaction.atomic
def erase_clips(clips: QuerySet[Clip]) -> None:
    note_erasures(Erasure(speaker_key=key, clip_uid=uid) for key, uid in clips.values_list("speaker__key", "uid"))
    contents.stop_exports_of(clips)
    condemn_models(clips)
    contents.recall(clips)
    _drop_history(clips)
    clips.delete()


@transaction.atomic
def erase_take(*, speaker: Speaker, uid: uuid.UUID) -> None:
    """Erase a take whether or not it has arrived: one that is still on its way is refused when it comes."""
    clips = speaker.clips.filter(uid=uid)
    if not Clip.objects.filter(uid=uid).exists():
        list(Speaker.objects.filter(pk=speaker.pk).select_for_update())
        note_erasures([Erasure(speaker_key=speaker.key, clip_uid=uid)])
    erase_clips(clips)


def erase_expired() -> None:
    """Erase the clips that are older than their consent allows, and then whoever has no clip and no consent left."""
    lapsed = Q(pk=None)
    for months in ConsentText.objects.values_list("retention_months", flat=True).distinct():
        oldest = timezone.localdate() - relativedelta(months=months)
        lapsed |= Q(text__retention_months=months, given_at__lt=timezone.now() - relativedelta(months=months))
        texts = ConsentText.objects.filter(retention_months=months)
        expired = Clip.objects.filter(campaign__in=texts.values("campaign"), day__lt=oldest, consent__text__in=texts)
        if ids := list(expired.values_list("pk", flat=True)[:_EXPIRY_BATCH]):
            erase_clips(Clip.objects.filter(pk__in=ids))
    volunteers = Speaker.objects.filter(pk__in=Consent.objects.filter(lapsed).values("speaker"), clips=None)
    for speaker in volunteers.exclude(pk__in=Consent.objects.exclude(lapsed).values("speaker"))[:_EXPIRY_BATCH]:
        withdraw(speaker=speaker)


def _drop_history(rows: QuerySet[Model]) -> None:
    ids = rows.annotate(text_id=Cast("pk", CharField())).values("text_id")
    LogEntry.objects.filter(content_type=ContentType.objects.get_for_model(rows.model), object_id__in=ids).delete()

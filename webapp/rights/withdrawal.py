"""Erasing a voice, a clip or an import, with all that was made from it."""

import uuid
from datetime import timedelta
from http import HTTPStatus

from django.contrib.admin.models import LogEntry
from django.contrib.contenttypes.models import ContentType
from django.db import transaction
from django.db.models import CharField, Model, QuerySet
from django.db.models.functions import Cast
from django.utils import timezone
from django.utils.translation import gettext as _

from webapp.campaigns.words import lock_word
from webapp.corpus.erasure import note_erasures
from webapp.corpus.exports import recall, removals
from webapp.corpus.models import Clip, Erasure, Origin, Speaker
from webapp.jobs.models import ACTIVE_STATES, Job
from webapp.training.forgetting import condemn_models
from webapp.web.api import Refusal

# For one speaker in a day. Each leaves a row for good.
MAX_UNSENT_DISCARDS = 2000
_BATCH = 1000  # of an import's clips: uploads go on between two transactions


def take_back(clips: QuerySet[Clip]) -> None:
    """Get these clips out of every job, model and export. Call this first in its transaction."""
    recall.stop_writing(recall.holding(clips))
    condemn_models(clips)
    recall.recall(clips)


@transaction.atomic
def withdraw(*, speaker: Speaker, expired: bool = False) -> int:
    """Erase a speaker's clips and all that was computed from them, and return their number."""
    clips, row = speaker.clips.all(), Speaker.objects.filter(pk=speaker.pk)
    note_erasures([Erasure(speaker_key=speaker.key, expired=expired)])
    take_back(clips)
    removals.list_speakers(row, expired=expired)
    list(row.select_for_update())  # a take that is being stored either comes before this, or finds no speaker
    count = clips.count()
    _drop_history(clips)
    _drop_history(row)
    row.delete()
    return count


@transaction.atomic
def erase_clips(clips: QuerySet[Clip], *, expired: bool = False) -> None:
    names = clips.values_list("speaker__key", "uid")
    note_erasures(Erasure(speaker_key=key, clip_uid=uid, expired=expired) for key, uid in names)
    take_back(clips)
    removals.list_clips(clips, expired=expired)
    _drop_history(clips)
    clips.delete()


def erase_take(*, speaker: Speaker, uid: uuid.UUID) -> None:
    """Erase a take whether or not it has arrived: one that is still on its way is refused when it comes."""
    if not Clip.objects.filter(uid=uid).exists():
        _refuse_when_it_comes(speaker, uid)
    if (clips := speaker.clips.filter(uid=uid)).exists():
        erase_clips(clips)


def _refuse_when_it_comes(speaker: Speaker, uid: uuid.UUID) -> None:
    today = Erasure.objects.filter(speaker_key=speaker.key, asked_at__gt=timezone.now() - timedelta(days=1))
    if today.count() >= MAX_UNSENT_DISCARDS:
        message = _("That is too many discarded recordings for one day. Please try again tomorrow.")
        raise Refusal("daily_limit", message, HTTPStatus.TOO_MANY_REQUESTS)
    with transaction.atomic():
        list(Speaker.objects.filter(pk=speaker.pk).select_for_update())
        note_erasures([Erasure(speaker_key=speaker.key, clip_uid=uid)], has_files=False)


def remove_import(origin: Origin) -> int:
    """Erase an import with its clips, and return their number. Its speakers have not withdrawn, and may come again."""
    with transaction.atomic():
        take_back(origin.clips.all())
        removals.list_import(origin)
    count = 0
    while erased := _remove_some(origin):
        count += erased
    return count


@transaction.atomic
def _remove_some(origin: Origin) -> int:
    lock_word(origin.wake_word)  # the import may still be running; it stops once its row is gone
    if not (rows := list(origin.clips.values_list("pk", "speaker")[:_BATCH])):
        Job.objects.filter(result_url=origin.record_url).exclude(state__in=ACTIVE_STATES).delete()  # it names the files
        origin.delete()
        return 0
    erase_clips(Clip.objects.filter(pk__in=[pk for pk, _speaker in rows]))
    # One who is blocked, or was ever exported, keeps their row and so their split.
    unknown = Speaker.objects.filter(pk__in={speaker for _pk, speaker in rows}, blocked=False, alias="")
    unknown.filter(clips=None, consents=None).delete()
    return len(rows)


def _drop_history(rows: QuerySet[Model]) -> None:
    ids = rows.annotate(text_id=Cast("pk", CharField())).values("text_id")
    LogEntry.objects.filter(content_type=ContentType.objects.get_for_model(rows.model), object_id__in=ids).delete()

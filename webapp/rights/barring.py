"""Recalling barred clips (see `corpus.permitted`) once staff can no longer undo their decision. The clips stay."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from webapp.corpus import withdrawal_list
from webapp.corpus.exports import removals
from webapp.corpus.models import Clip, Speaker
from webapp.corpus.models.erasures import Bar
from webapp.corpus.review.decisions import UNDO_WITHIN
from webapp.corpus.withdrawal_list import BLOCKED, ClipBarred
from webapp.rights.withdrawal import take_back


def recall_final_bars() -> None:
    now, waiting = timezone.now(), Bar.objects.filter(recalled=False)
    if waiting.filter(since__gt=now + UNDO_WITHIN).exists():  # the clock has gone back
        waiting.filter(since__gt=now).update(since=now)
    if (final := waiting.filter(since__lt=now - UNDO_WITHIN)).exists():
        recall_barred(final)


@transaction.atomic
def recall_barred(bars: QuerySet[Bar]) -> None:
    clips = Clip.objects.filter(pk__in=bars.values("clip"))
    take_back(clips)
    removals.list_speakers(Speaker.objects.filter(blocked=True, pk__in=clips.values("speaker")))
    removals.list_clips(clips)
    rows = bars.values_list("clip__uid", "clip__speaker__blocked", "clip__reason", "since")
    withdrawal_list.note(ClipBarred(uid, BLOCKED if blocked else reason, at) for uid, blocked, reason, at in rows)
    bars.update(recalled=True)

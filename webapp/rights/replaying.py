"""Doing again, to a restored database, what people and staff have taken back since it was backed up."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from webapp.campaigns.models import WakeWord
from webapp.corpus.choices import Review
from webapp.corpus.erasure import note_erasures
from webapp.corpus.exports import recall
from webapp.corpus.exports.contents import give_aliases
from webapp.corpus.models import Clip, Erasure, Export, Origin, Removal, Speaker
from webapp.corpus.models.erasures import Bar
from webapp.corpus.review import decisions
from webapp.corpus.withdrawal_list import BLOCKED, ClipBarred, ImportMadePrivate, ReleaseErased, Withdrawals
from webapp.rights.barring import recall_barred
from webapp.rights.withdrawal import erase_clips, withdraw

_BATCH = 500


@transaction.atomic
def replay(asked: Withdrawals, *, backed_up_at: datetime) -> None:
    give_aliases(Speaker.objects.all())  # anyone may have been exported since
    for word in WakeWord.objects.all():
        for number in {number for slug, number in asked.releases if slug == word.slug}:
            word.exports.get_or_create(release=number, defaults={"erased_at": timezone.now()})
    listed = set(Removal.objects.values_list("alias", "clip", "day"))
    Removal.objects.bulk_create(Removal(alias=a, clip=clip, day=day) for a, clip, day in asked.removals - listed)
    _replay_staff(asked, backed_up_at)  # first, so that a release which they erased is not rebuilt
    _replay_people(asked)


def _replay_staff(asked: Withdrawals, backed_up_at: datetime) -> None:
    """Decisions from before the backup are not replayed: the backup has them, or their later reversal."""
    for erased in (each for each in asked.decisions if isinstance(each, ReleaseErased)):
        recall.erase(Export.objects.filter(wake_word__slug=erased.slug, release=erased.number, erased_at=None))
    for private in (each for each in asked.decisions if isinstance(each, ImportMadePrivate) and each.at > backed_up_at):
        for origin in Origin.objects.filter(pk=private.origin_id, republish=True):
            origin.republish = False
            origin.save(update_fields=["republish"])
            recall.import_changed(origin, was_republished=True)
    barred = [each for each in asked.decisions if isinstance(each, ClipBarred) and each.at > backed_up_at]
    for reason in {each.reason for each in barred}:
        uids = [each.uid for each in barred if each.reason == reason]
        for first in range(0, len(uids), _BATCH):
            clips = Clip.objects.filter(uid__in=uids[first : first + _BATCH])
            if reason == BLOCKED:
                decisions.block(Speaker.objects.filter(pk__in=clips.values("speaker")), reviewer_id=None)
            else:
                decisions.decide(clips, Review.REJECTED, reviewer_id=None, reason=reason)
            recall_barred(Bar.objects.filter(clip__in=clips))


def _replay_people(asked: Withdrawals) -> None:
    done = set(Erasure.objects.values_list("speaker_key", "clip_uid"))
    for key in asked.speakers:
        if speaker := Speaker.objects.filter(key=key).first():
            withdraw(speaker=speaker)
        elif (key, None) not in done:  # they came and went after the backup; an import must still not bring them back
            note_erasures([Erasure(speaker_key=key)])
    clips = list(asked.clips.difference(done))
    for first in range(0, len(clips), _BATCH):
        batch = clips[first : first + _BATCH]
        erase_clips(Clip.objects.filter(uid__in=[uid for _, uid in batch]))
        note_erasures((Erasure(speaker_key=key, clip_uid=uid) for key, uid in batch), has_files=False)
    for key, time in asked.unpublished:
        # If the backup knows of this time, its choice is the later one.
        for speaker in Speaker.objects.filter(key=key).exclude(publication_revoked_at__gte=time):
            recall.set_may_publish(speaker, False)

"""Doing again, to a restored database, what people have asked for since it was backed up."""

from django.db import transaction
from django.utils import timezone

from webapp.campaigns.models import WakeWord
from webapp.corpus.erasure import note_erasures
from webapp.corpus.exports.contents import give_aliases, set_may_publish
from webapp.corpus.models import Clip, Erasure, Removal, Speaker
from webapp.corpus.withdrawal_list import Withdrawals
from webapp.rights.withdrawal import erase_clips, withdraw

_BATCH = 500


@transaction.atomic
def replay(asked: Withdrawals) -> None:
    give_aliases(Speaker.objects.all())  # anyone may have been exported since
    for word in WakeWord.objects.all():
        for number in {number for slug, number in asked.releases if slug == word.slug}:
            word.exports.get_or_create(release=number, defaults={"erased_at": timezone.now()})
    listed = set(Removal.objects.values_list("alias", "clip", "day"))
    Removal.objects.bulk_create(Removal(alias=a, clip=clip, day=day) for a, clip, day in asked.removals - listed)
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
        note_erasures(Erasure(speaker_key=key, clip_uid=uid) for key, uid in batch)
    for key, time in asked.unpublished:
        # If the backup knows of this time, its choice is the later one.
        for speaker in Speaker.objects.filter(key=key).exclude(publication_revoked_at__gte=time):
            set_may_publish(speaker, False)

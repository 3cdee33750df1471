"""Storing what a volunteer recorded."""

import io
import uuid
from http import HTTPStatus

from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from kws.audio import SAMPLE_RATE, SampleRateError, Samples, TooLongError, TooManyChannelsError, decode
from kws.errors import InputError
from kws.manifest import Split
from kws.quality import is_silent
from webapp.campaigns.sessions import PlannedTake
from webapp.campaigns.words import lock_word
from webapp.corpus import files, identity, splitting
from webapp.corpus.choices import Kind, Reason, Review
from webapp.corpus.models import Clip, Consent, Erasure, Speaker
from webapp.corpus.recording.take_limits import MAX_CHANNELS, MAX_TAKE_S, MIN_TAKE_S
from webapp.jobs.queue import wake
from webapp.storage.backend import store
from webapp.web.api import Refusal

# By speaker and not by address, which a classroom shares. That is an hour and a half of recording without a break.
MAX_TAKES_PER_DAY = 2000


def store_take(
    *, uid: uuid.UUID, consent: Consent, line: PlannedTake, samples: Samples, kind: Kind = Kind.RECORDED
) -> bool:
    """Store a take once, however often it is sent. False if it was stored already."""
    campaign = consent.text.campaign
    clip = Clip(uid=uid, wake_word=campaign.wake_word, campaign=campaign, consent=consent, speaker=consent.speaker)
    clip.kind, clip.manner = kind, line.manner
    clip.set_text(line.text, line.source)
    # Accept the clip even if the detector misses it: the takes it gets wrong are the ones worth having.
    wav = files.describe_audio(clip, samples)
    files.save_audio(clip, wav, speaker_key=consent.speaker.key)
    try:
        # Counted ahead of the lock, for which every other upload waits: the limit need not be exact.
        taken_today = Clip.objects.filter(speaker=consent.speaker, day=clip.day).count()
        created = _add_row(clip, taken_today)
    except Refusal:
        store.delete(clip.audio_name)
        raise
    if not created:
        store.delete(clip.audio_name)
    return created


@transaction.atomic
def _add_row(clip: Clip, taken_today: int) -> bool:
    if not clip.speaker.split:
        lock_word(clip.wake_word)
    # This lock orders the take against a withdrawal, a deletion and a retry of itself.
    try:
        speaker = Speaker.objects.select_for_update(no_key=True).get(pk=clip.speaker_id)
    except Speaker.DoesNotExist:
        raise identity.withdrawn() from None
    alike = Clip.objects.filter(Q(uid=clip.uid) | Q(wake_word=clip.wake_word, sha256=clip.sha256))
    others = list(alike.values_list("uid", "speaker_id", "sha256"))
    if (clip.uid, speaker.pk, clip.sha256) in others:
        return False
    if clip.kind == Kind.DONATED and any(other[1:] == (speaker.pk, clip.sha256) for other in others):
        return False  # the same seconds under another id
    _refuse_unwanted(clip, speaker, id_is_taken=any(uid == clip.uid for uid, *_rest in others), taken_today=taken_today)
    if not speaker.split:
        # Donated clips are chosen errors, and would distort validation and test.
        donor = clip.kind == Kind.DONATED
        speaker.split = Split.TRAIN if donor else splitting.split_for_volunteer(speaker, clip.wake_word)
        speaker.save(update_fields=["split"])
    clip.split = speaker.split
    if any(speaker_id != speaker.pk for _uid, speaker_id, _sha256 in others):
        clip.review, clip.reason = Review.REJECTED, Reason.COPY  # accepted, it could be in two splits
    clip.save()
    wake("webapp.corpus.tasks.featurise")
    return True


def _refuse_unwanted(clip: Clip, speaker: Speaker, *, id_is_taken: bool, taken_today: int) -> None:
    if Erasure.objects.filter(clip_uid=clip.uid).exists():
        raise Refusal("deleted", _("This recording was deleted."), HTTPStatus.GONE)
    if speaker.blocked:
        raise Refusal("blocked", _("The organisers are not taking more recordings from you."), HTTPStatus.FORBIDDEN)
    if id_is_taken:
        raise Refusal("duplicate", _("Another recording has this id already."), HTTPStatus.CONFLICT)
    if taken_today >= MAX_TAKES_PER_DAY:
        message = _("That is %(limit)d recordings today, the most we take. The rest will be sent tomorrow.")
        raise Refusal("daily_limit", message % {"limit": MAX_TAKES_PER_DAY}, HTTPStatus.TOO_MANY_REQUESTS)


def decode_upload(content: bytes, max_duration_s: int) -> Samples:
    if not content:
        raise Refusal("empty", _("The recording is empty."))
    try:
        return decode(io.BytesIO(content), max_duration_s=max_duration_s, max_channels=MAX_CHANNELS)
    except TooLongError as error:
        message = _("The recording is longer than %(limit)d s.") % {"limit": max_duration_s}
        raise Refusal("too_long", message) from error
    except TooManyChannelsError as error:
        message = _("The recording has more than %(limit)d channels.") % {"limit": MAX_CHANNELS}
        raise Refusal("not_audio", message) from error
    except SampleRateError as error:
        raise Refusal("not_audio", _("The recording's sample rate is not one that we can read.")) from error
    except InputError as error:
        raise Refusal("not_audio", _("The recording holds no audio that we can read.")) from error


def decode_take(content: bytes) -> Samples:
    samples = decode_upload(content, MAX_TAKE_S)
    if len(samples) < MIN_TAKE_S * SAMPLE_RATE:
        raise Refusal("too_short", _("The recording is too short to hold a word."))
    if is_silent(samples):
        raise Refusal("silent", _("The recording is silent. Is the microphone muted?"))
    return samples

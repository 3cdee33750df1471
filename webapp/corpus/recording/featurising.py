"""Checks and features for clips that have none yet."""

import contextlib
import logging

from django.db import connection, transaction
from django.utils import timezone

from kws import quality
from kws.audio import Samples
from kws.errors import InputError
from kws.features import featurise
from kws.manifest import Source
from webapp.corpus import files, real_speech
from webapp.corpus.choices import UNREADABLE
from webapp.corpus.models import Clip

logger = logging.getLogger(__name__)

_BATCH = 50
_SAME_TIME_S = 0.1
FAULT_DOUBT = 0.5  # after the clips that the detector disputes, before the rest
_FIELDS = (
    "checked_at",
    "word_start_s",
    "word_end_s",
    "level_dbfs",
    "snr_db",
    "clipped_share",
    "faults",
    "doubt",
    "speech_s",
)


def featurise_batch() -> int:
    """Do some waiting clips, newest first so that an import never holds up a volunteer, and return their number."""
    waiting = Clip.objects.filter(checked_at=None).order_by("-pk")
    # Row locks give each of several workers its own clips. SQLite has none, and would hold up every upload instead.
    shared = connection.features.has_select_for_update_skip_locked
    with transaction.atomic() if shared else contextlib.nullcontext():
        clips = list(waiting.select_for_update(skip_locked=True, no_key=True)[:_BATCH])
        for clip in clips:
            clip.checked_at = timezone.now()
            if Source(clip.source).is_background:
                real_speech.measure(clip)
            else:
                _check(clip)
        with transaction.atomic():
            for clip in clips:
                waiting.filter(pk=clip.pk).update(**{name: getattr(clip, name) for name in _FIELDS})
    remaining = set(Clip.objects.filter(pk__in=[clip.pk for clip in clips]).values_list("pk", flat=True))
    for erased in (clip for clip in clips if clip.pk not in remaining):
        files.erase_features(erased)
    return len(clips)


def _check(clip: Clip) -> None:
    try:
        samples = files.load_audio(clip)
    except (FileNotFoundError, InputError) as error:
        logger.warning("Clip %d cannot be read: %s", clip.pk, type(error).__name__)
        clip.faults, clip.doubt = [UNREADABLE], FAULT_DOUBT
        return
    # A clip with no text, such as a false alarm, counts whole: any of it may be what made the detector fire.
    found = quality.check(samples, clip.text or (None if clip.source == Source.POSITIVE else ""))
    if found.word_s and not _has_labelled_span(clip, samples):
        clip.word_start_s, clip.word_end_s = found.word_s
    clip.level_dbfs, clip.snr_db, clip.clipped_share = found.level_dbfs, found.snr_db, found.clipped_share
    clip.faults = list(found.faults)
    if found.faults:
        clip.doubt = max(clip.doubt, FAULT_DOUBT)
    with contextlib.suppress(FileNotFoundError):  # the clip was erased during the write
        files.save_features(clip, featurise(samples))


def _has_labelled_span(clip: Clip, samples: Samples) -> bool:
    """Whether its times are an import's own. Times that match the loudest stretch came from an earlier check."""
    if clip.word_start_s is None or clip.word_end_s is None:
        return False
    if clip.level_dbfs is None or not (loudest := quality.locate_word(samples)):
        return True
    return max(abs(clip.word_start_s - loudest[0]), abs(clip.word_end_s - loudest[1])) > _SAME_TIME_S

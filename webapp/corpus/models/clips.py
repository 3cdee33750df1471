"""Recordings."""

import uuid

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from kws.manifest import Source, Split
from kws.spelling import words_of
from webapp.campaigns.models import MAX_CONFUSABLE_WORDS, Campaign, WakeWord
from webapp.campaigns.sessions import Manner
from webapp.corpus.choices import (
    SOURCES,
    SPLITS,
    Kind,
    Reason,
    Review,
)
from webapp.corpus.models.origins import Origin
from webapp.corpus.models.speakers import Consent, Speaker

MAX_FILE_NAME = 300
_MAX_LABEL = 60


def speaker_folder(speaker_key: str) -> str:
    """Holds all that is stored of one speaker's voice, each file named after its clip."""
    return f"clips/{speaker_key[:2]}/{speaker_key}"


def features_name(audio_name: str) -> str:
    """In storage: the 250 features as a NumPy file. A file can be erased for certain; a database row cannot."""
    return audio_name.removesuffix(".wav") + ".npy"


def label_of(text: str) -> str:
    words = words_of(text)
    return " ".join(words)[:_MAX_LABEL] if len(words) <= MAX_CONFUSABLE_WORDS else ""


class Clip(models.Model):
    uid = models.UUIDField(default=uuid.uuid4, unique=True)  # chosen by the phone, so that a retry stores nothing new
    wake_word = models.ForeignKey(WakeWord, models.PROTECT, "clips", db_index=False, verbose_name=_("wake word"))
    speaker = models.ForeignKey(Speaker, models.CASCADE, "clips", verbose_name=_("speaker"))
    split = models.CharField(_("split"), max_length=10, choices=SPLITS)  # the speaker's, copied here to save a join
    kind = models.CharField(_("kind"), max_length=10, choices=Kind)
    consent = models.ForeignKey(Consent, models.CASCADE, "clips", null=True, verbose_name=_("consent"))
    campaign = models.ForeignKey(Campaign, models.PROTECT, "clips", null=True, db_index=False)
    origin = models.ForeignKey(Origin, models.PROTECT, "clips", null=True, verbose_name=_("import"))
    file_name = models.CharField(_("file"), max_length=MAX_FILE_NAME, blank=True)  # where it lay in its import
    day = models.DateField(_("day"), default=timezone.localdate)

    text = models.TextField(_("text"), blank=True)
    label = models.CharField(max_length=_MAX_LABEL, blank=True)  # normalised, for counting; empty for a sentence
    source = models.CharField(_("content"), max_length=10, choices=SOURCES)
    manner = models.CharField(_("manner"), max_length=10, choices=Manner, blank=True)

    audio_name = models.CharField(max_length=120)  # in storage: 16 kHz mono PCM16 WAV
    sha256 = models.CharField(max_length=64)
    duration_s = models.FloatField(_("seconds"))

    stored_at = models.DateTimeField(default=timezone.now)
    checked_at = models.DateTimeField(_("checked"), null=True)  # from then on it has features and the fields below
    word_start_s = models.FloatField(_("word starts, s"), null=True)
    word_end_s = models.FloatField(_("word ends, s"), null=True)
    level_dbfs = models.FloatField(_("level, dBFS"), null=True)
    snr_db = models.FloatField(_("above the noise, dB"), null=True)
    clipped_share = models.FloatField(_("clipped share"), null=True)
    speech_s = models.FloatField(null=True)  # of background: the seconds that are speech, not silence, noise or music
    faults = models.JSONField(default=list)

    score = models.FloatField(_("live model's score"), null=True)
    doubt = models.FloatField(default=0)  # 0 to 1: how much a reviewer should hear it before the others
    review = models.CharField(_("review"), max_length=10, choices=Review, default=Review.PENDING)
    reason = models.CharField(_("reason"), max_length=12, choices=Reason, blank=True)
    reviewer = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, "+", null=True, db_index=False)
    reviewed_at = models.DateTimeField(null=True)
    held_until = models.DateTimeField(null=True)  # while pending, it is `reviewer`'s until then

    class Meta:
        verbose_name = _("clip")
        verbose_name_plural = _("clips")
        permissions = [("review_clip", "Can review clips")]
        constraints = [
            models.CheckConstraint(condition=Q(split__in=[split.value for split in Split]), name="clip_has_split"),
            models.CheckConstraint(
                condition=Q(kind__in=(Kind.RECORDED, Kind.DONATED), consent__isnull=False)
                | Q(kind__in=(Kind.IMPORTED, Kind.SYNTHETIC), origin__isnull=False),
                name="clip_has_consent_or_origin",
            ),
        ]
        # The first four hold every column of their queries, so that counting never reads the table.
        indexes = [
            models.Index(
                fields=["wake_word", "speaker", "split", "kind", "source", "review", "duration_s"], name="tally"
            ),
            models.Index(fields=["wake_word", "label", "split", "review", "duration_s"], name="word_tally"),
            models.Index(fields=["wake_word", "sha256", "split", "review"], name="same_audio"),
            models.Index(fields=["campaign", "day", "review"], name="clips_per_day"),
            models.Index(fields=["-doubt", "id"], condition=Q(review=Review.PENDING), name="review_queue"),
            models.Index(fields=["wake_word", "reviewed_at"], condition=~Q(reviewed_at=None), name="reviewed"),
            models.Index(fields=["id"], condition=Q(checked_at=None), name="unchecked"),
            models.Index(fields=["wake_word", "id"], condition=Q(score=None, origin=None), name="unscored"),
        ]

    def __str__(self) -> str:
        return f"{self.text[:40] or self.get_source_display()} #{self.pk}"

    def set_text(self, text: str, source: Source) -> None:
        self.text, self.source, self.label = text, source, label_of(text)

    @property
    def features_name(self) -> str:
        return features_name(self.audio_name)

"""Data sets that have left the site, and what their holders must delete."""

from typing import Self

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from webapp.campaigns.models import WakeWord
from webapp.corpus.choices import (
    DEFAULT_LICENCE,
    EXPORT_FORMATS,
)
from webapp.corpus.models.clips import Clip
from webapp.jobs.models import Job


class ExportQuerySet(models.QuerySet["Export"]):
    def online(self) -> Self:
        """The releases that anyone can download."""
        return self.filter(release__isnull=False, offline=False).exclude(file_name="")

    def awaiting_rebuild(self) -> Self:
        return self.filter(replaces__isnull=False, release=None, erased_at=None)


class Export(models.Model):
    wake_word = models.ForeignKey(WakeWord, models.PROTECT, "exports", verbose_name=_("wake word"))
    format = models.CharField(_("format"), max_length=20, choices=EXPORT_FORMATS, default="webdataset")
    licence = models.CharField(_("Licence"), max_length=200, default=DEFAULT_LICENCE)
    internal = models.BooleanField(
        _("internal"), default=False, help_text=_("Every accepted clip. It is logged, and cannot be published.")
    )
    made_by = models.CharField(_("made by"), max_length=150)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    job = models.ForeignKey(Job, models.SET_NULL, "exports", null=True)
    clips = models.ManyToManyField(Clip, related_name="exports")
    clip_count = models.PositiveIntegerField(_("clips"), default=0)
    file_name = models.CharField(max_length=200, blank=True)  # in storage; none before it is done, or once erased
    size = models.PositiveBigIntegerField(default=0)
    card_offset = models.PositiveBigIntegerField(default=0)  # where in the file its data card is
    release = models.PositiveIntegerField(_("release"), null=True)
    erased_at = models.DateTimeField(null=True)
    offline = models.BooleanField(default=False)  # it holds a clip that may not be public, until staff decide otherwise
    replaces = models.PositiveIntegerField(null=True)  # a recalled release's number: once written, this is published
    recalled_at = models.DateTimeField(null=True)  # the last recall before that

    objects = ExportQuerySet.as_manager()

    class Meta:
        verbose_name = _("export")
        verbose_name_plural = _("exports")
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(fields=["wake_word", "release"], name="one_export_per_release"),
            models.CheckConstraint(condition=Q(release=None) | Q(internal=False), name="no_internal_release"),
        ]

    def __str__(self) -> str:
        return f"{self.wake_word}, {self.get_format_display()} (#{self.pk})"

    def get_absolute_url(self) -> str:
        return reverse("release", args=[self.wake_word.slug, self.release]) if self.release else reverse("releases")

    @property
    def release_name(self) -> str:
        """As in its address."""
        return f"{self.wake_word.slug}-{self.release}"

    @property
    def name(self) -> str:
        return f"{self.wake_word.slug}-{self.format}-{self.pk}"


class Removal(models.Model):
    """A line of the public list from which those who hold an export learn what to delete."""

    alias = models.CharField(max_length=12, db_index=True)
    clip = models.CharField(max_length=50, blank=True)  # none: all of the speaker's
    day = models.DateField(default=timezone.localdate)
    expired = models.BooleanField(default=False)  # as in `Erasure`

    def __str__(self) -> str:
        return self.clip or self.alias

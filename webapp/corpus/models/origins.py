"""Where clips come from, other than volunteers."""

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from webapp.campaigns.models import WakeWord


class Origin(models.Model):
    """One import, or all that one of the site's speech synthesisers has made for a word."""

    wake_word = models.ForeignKey(WakeWord, models.PROTECT, related_name="origins", verbose_name=_("wake word"))
    name = models.CharField(_("name"), max_length=200)
    licence = models.CharField(_("licence"), max_length=200, blank=True, help_text=_("If known, e.g. CC0-1.0."))
    credit = models.CharField(
        _("credit"), max_length=500, blank=True, help_text=_("Who made this audio. Releases name them.")
    )
    republish = models.BooleanField(
        _("may be republished"),
        default=False,
        help_text=_("Tick this only if the licence lets you put this audio in a public release."),
    )
    synthetic = models.BooleanField(default=False)  # made by this site, so it holds nobody's voice
    created_at = models.DateTimeField(_("created"), default=timezone.now)
    finished = models.BooleanField(_("finished"), default=True)  # False while it runs, and if it was cut short
    report = models.TextField(_("report"), blank=True)  # what it added, and what it skipped and why

    class Meta:
        verbose_name = _("import")
        verbose_name_plural = _("imports")

    def __str__(self) -> str:
        return self.name

    @property
    def record_url(self) -> str:
        return reverse("admin:corpus_origin_change", args=[self.pk])

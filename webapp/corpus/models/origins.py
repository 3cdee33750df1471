"""Where clips come from, other than volunteers."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from webapp.campaigns.models import WakeWord


class Origin(models.Model):
    """Where clips that no volunteer gave us came from: a data set, or a synthesis engine."""

    wake_word = models.ForeignKey(WakeWord, models.PROTECT, related_name="origins")
    name = models.CharField(max_length=200)
    licence = models.CharField(max_length=200, blank=True)
    synthetic = models.BooleanField(default=False)

    class Meta:
        verbose_name = _("origin")
        constraints = [models.UniqueConstraint(fields=["wake_word", "name"], name="one_origin_per_name")]

    def __str__(self) -> str:
        return self.name

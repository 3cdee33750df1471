"""People, and what they agreed to."""

import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from webapp.campaigns.models import ConsentText
from webapp.corpus.choices import (
    SPLITS,
    AgeBand,
    Device,
    FirstLanguage,
    Gender,
    Region,
)


class Speaker(models.Model):
    key = models.CharField(max_length=32, unique=True)  # a keyed hash: see `identity`
    alias = models.CharField(max_length=12, blank=True, db_index=True)  # their name in exports, from the first on
    split = models.CharField(_("split"), max_length=10, choices=SPLITS, blank=True)  # set at the first clip, for good
    gender = models.CharField(_("gender"), max_length=10, choices=Gender, blank=True)
    age_band = models.CharField(_("age"), max_length=10, choices=AgeBand, blank=True)
    region = models.CharField(_("region"), max_length=12, choices=Region, blank=True)
    first_language = models.CharField(_("first language"), max_length=10, choices=FirstLanguage, blank=True)
    device = models.CharField(_("device"), max_length=10, choices=Device, blank=True)
    may_publish = models.BooleanField(_("agreed to publication"), default=False)
    publication_revoked_at = models.DateTimeField(null=True, db_index=True)  # when they last took that choice back
    blocked = models.BooleanField(_("blocked"), default=False)

    class Meta:
        verbose_name = _("speaker")
        verbose_name_plural = _("speakers")
        permissions = [("withdraw_speaker", "Can withdraw a speaker")]

    def __str__(self) -> str:
        return self.key[:8]


class Consent(models.Model):
    uid = models.UUIDField(default=uuid.uuid4, unique=True)
    speaker = models.ForeignKey(Speaker, models.CASCADE, related_name="consents")
    text = models.ForeignKey(ConsentText, models.PROTECT, related_name="consents", verbose_name=_("consent text"))
    language = models.CharField(_("language"), max_length=5, choices=settings.LANGUAGES)
    given_at = models.DateTimeField(_("given"), auto_now_add=True)

    class Meta:
        verbose_name = _("consent")
        verbose_name_plural = _("consents")
        constraints = [models.UniqueConstraint(fields=["speaker", "text"], name="one_consent_per_text")]

    def __str__(self) -> str:
        return f"{self.text} ({self.language}, {timezone.localtime(self.given_at):%Y-%m-%d %H:%M})"

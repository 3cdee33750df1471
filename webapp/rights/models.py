from django.db import models
from django.utils import timezone


class TrustedDate(models.Model):
    """The one row with the last day on which expiry ran, or that staff have confirmed."""

    day = models.DateField(default=timezone.localdate)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.day)

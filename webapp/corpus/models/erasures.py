"""What has been taken back."""

from django.db import models
from django.utils import timezone

from webapp.corpus.models.clips import Clip


class Erasure(models.Model):
    """A withdrawal, or the deletion of one clip. It stays, so that a late upload or write cannot undo it."""

    speaker_key = models.CharField(max_length=32, db_index=True)
    clip_uid = models.UUIDField(null=True, unique=True)  # none: all of the speaker's
    asked_at = models.DateTimeField(auto_now_add=True)
    settled = models.BooleanField(default=False, db_index=True)  # its files are gone, and none can still appear
    # Erased by expiry. It stays off the list of withdrawals, so that a backup can undo what a wrong clock did.
    expired = models.BooleanField(default=False)

    def __str__(self) -> str:
        return str(self.clip_uid or self.speaker_key)


class Bar(models.Model):
    """Since when a clip has been barred (see `permitted`). Once that can no longer be undone, it is recalled."""

    clip = models.OneToOneField(Clip, models.CASCADE, primary_key=True)
    since = models.DateTimeField(default=timezone.now)
    recalled = models.BooleanField(default=False)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.clip)


class ListCopy(models.Model):
    """A copy of the list of withdrawals, beside backups, which the site keeps up to date while it can reach it."""

    path = models.TextField(unique=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.path

import uuid

from django.db import models


class Installation(models.Model):
    """The one row that ties a database to its speaker key and its storage."""

    key_print = models.CharField(max_length=64)  # a hash of the speaker key
    site_id = models.UUIDField(default=uuid.uuid4)  # also in storage: see `storage_owner`

    def __str__(self) -> str:
        return self.site_id.hex

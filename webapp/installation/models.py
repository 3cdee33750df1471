import uuid

from django.db import models


class Installation(models.Model):
    """The one row that ties a database to its speaker key and its storage."""

    key_print = models.CharField(max_length=64)  # it tells keys apart, and gives none away
    site_id = models.UUIDField(default=uuid.uuid4)  # also in storage: see `storage_owner`

    def __str__(self) -> str:
        return self.site_id.hex

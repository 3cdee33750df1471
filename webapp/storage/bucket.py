"""The `Store` in an S3-compatible bucket, which lets a site's processes stand on different machines."""

import contextlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import cached_property
from http import HTTPStatus
from pathlib import Path
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files.base import File
from storages.backends.s3 import S3Storage

from webapp.storage.backend import CHUNK_BYTES

_DOWNLOADS = 16  # clips are small, so the time goes in round trips


@contextlib.contextmanager
def _as_os_error(name: str) -> Iterator[None]:
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        status = error.response["ResponseMetadata"]["HTTPStatusCode"] if isinstance(error, ClientError) else None
        if status == HTTPStatus.NOT_FOUND and "NoSuchBucket" not in str(error):
            raise FileNotFoundError(name) from error
        raise OSError(f"The bucket failed: {error}") from error


class BucketStorage(S3Storage):  # type: ignore[misc]
    client_config = Config(
        connect_timeout=3, read_timeout=20, retries={"mode": "standard"}, max_pool_connections=4 * _DOWNLOADS
    )

    @cached_property
    def connection(self) -> Any:
        """One for all threads, as its client is thread-safe. Making one for each takes a tenth of a second."""
        return super().connection

    def _save(self, name: str, content: File[Any]) -> str:
        with _as_os_error(name):
            return str(super()._save(name, content))

    def size(self, name: str) -> int:
        with _as_os_error(name):
            return int(super().size(name))

    def delete(self, name: str) -> None:
        with _as_os_error(name):
            super().delete(name)

    def read(self, name: str, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        """Unlike `open`, this does not fetch all of a large export before it gives the first byte."""
        if start == end:
            return
        part = {"Range": f"bytes={start}-{end - 1 if end else ''}"} if start or end else {}
        with _as_os_error(name), contextlib.closing(self.bucket.Object(name).get(**part)["Body"]) as body:
            yield from body.iter_chunks(CHUNK_BYTES)

    def walk(self, folder: str) -> Iterator[tuple[str, datetime]]:
        with _as_os_error(folder):
            for entry in self.bucket.objects.filter(Prefix=f"{folder}/"):
                yield entry.key, entry.last_modified

    def mirror(self, names: Iterable[str], scratch: Path) -> Path:
        def fetch(name: str) -> None:
            with contextlib.suppress(FileNotFoundError):
                content = b"".join(self.read(name))
                (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                (scratch / name).write_bytes(content)

        with ThreadPoolExecutor(_DOWNLOADS) as pool:
            list(pool.map(fetch, names))
        return scratch

    def address(self, name: str) -> str:
        return f"s3://{self.bucket_name}/{name}"

    def require_room(self) -> None:
        """A bucket has no end, but it may be out of reach."""
        with _as_os_error(self.bucket_name):
            self.connection.meta.client.list_objects_v2(Bucket=self.bucket_name, MaxKeys=1)

"""The `Store` in an S3-compatible bucket, which lets a site's processes run on different machines."""

import contextlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from http import HTTPStatus
from pathlib import Path
from typing import Any

import boto3
from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files.base import File
from django.core.files.storage import Storage

from webapp.storage.backend import CHUNK_BYTES

_DOWNLOADS = 16  # clips are small, so the time goes in round trips
_CONFIG = Config(
    connect_timeout=3,
    read_timeout=20,
    retries={"mode": "standard"},
    max_pool_connections=4 * _DOWNLOADS,
    # Over https, boto3 otherwise sends bodies in chunks with a checksum at the end, which several stores refuse.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)


@contextlib.contextmanager
def _as_os_error(name: str) -> Iterator[None]:
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        status = error.response["ResponseMetadata"]["HTTPStatusCode"] if isinstance(error, ClientError) else None
        if status == HTTPStatus.NOT_FOUND and "NoSuchBucket" not in str(error):
            raise FileNotFoundError(name) from error
        raise OSError(f"The bucket failed: {error}") from error


class BucketStorage(Storage):
    def __init__(self, bucket_name: str) -> None:
        self._bucket = bucket_name
        with _as_os_error(bucket_name):
            # Threads may share a client. They may not share a resource, or boto3's default session.
            self._client = boto3.Session().client("s3", config=_CONFIG)

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: File[Any]) -> str:
        if content.seekable():
            content.seek(0)
        with _as_os_error(name):
            self._client.upload_fileobj(content, self._bucket, name)
        return name

    def size(self, name: str) -> int:
        with _as_os_error(name):
            return int(self._client.head_object(Bucket=self._bucket, Key=name)["ContentLength"])

    def delete(self, name: str) -> None:
        with contextlib.suppress(FileNotFoundError), _as_os_error(name):
            self._client.delete_object(Bucket=self._bucket, Key=name)

    def read(self, name: str, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        if start == end:
            return
        part = {"Range": f"bytes={start}-{end - 1 if end else ''}"} if start or end else {}
        with _as_os_error(name):
            answer = self._client.get_object(Bucket=self._bucket, Key=name, **part)
            with contextlib.closing(answer["Body"]) as body:
                yield from body.iter_chunks(CHUNK_BYTES)

    def walk(self, folder: str) -> Iterator[tuple[str, datetime]]:
        with _as_os_error(folder):
            for page in self._client.get_paginator("list_objects").paginate(Bucket=self._bucket, Prefix=f"{folder}/"):
                for entry in page.get("Contents", []):
                    yield entry["Key"], entry["LastModified"]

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
        return f"s3://{self._bucket}/{name}"

    def require_room(self) -> None:
        """A bucket never fills up, but it may be out of reach."""
        with _as_os_error(self._bucket):
            self._client.list_objects_v2(Bucket=self._bucket, MaxKeys=1)

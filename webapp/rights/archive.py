"""Everything that is stored about one speaker, as a ZIP file for them."""

import contextlib
import json
import zipfile
from collections.abc import Iterator
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder

from webapp.campaigns.consent import paragraphs
from webapp.corpus.models import Speaker
from webapp.storage.backend import read_whole

_TRAITS = ("gender", "age_band", "region", "first_language", "device", "may_publish", "split")


def describe(speaker: Speaker) -> dict[str, Any]:
    consents = [
        {
            "campaign": consent.text.campaign.title,
            "version": consent.text.version,
            "language": consent.language,
            "given_at": consent.given_at,
            "text": paragraphs(consent.text, consent.language),
        }
        for consent in speaker.consents.select_related("text__campaign__wake_word").order_by("pk")
    ]
    clips = [
        {"id": clip.uid, "text": clip.text, "day": clip.day, "duration_s": clip.duration_s, "review": clip.review}
        for clip in speaker.clips.order_by("pk")
    ]
    return {
        "id": str(speaker),
        **{name: getattr(speaker, name) for name in _TRAITS},
        "consents": consents,
        "clips": clips,
    }


def zip_chunks(speaker: Speaker) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        archive.writestr(
            "about.json", json.dumps(describe(speaker), cls=DjangoJSONEncoder, ensure_ascii=False, indent=2)
        )
        for clip in speaker.clips.order_by("pk"):
            with contextlib.suppress(FileNotFoundError):  # just deleted
                archive.writestr(f"{clip.uid}.wav", read_whole(clip.audio_name))
            yield pipe.take()
    yield pipe.take()


class _Pipe:
    """A file that cannot seek, so that `zipfile` writes straight through."""

    def __init__(self) -> None:
        self._written = bytearray()

    def write(self, data: bytes) -> int:
        self._written += data
        return len(data)

    def take(self) -> bytes:
        taken, self._written = bytes(self._written), bytearray()
        return taken

    def flush(self) -> None:
        pass

    def close(self) -> None:
        pass

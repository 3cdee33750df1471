"""Everything that is stored about one speaker, as a ZIP file for them."""

import contextlib
import json
import zipfile
from collections.abc import Iterator
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder

from webapp.campaigns.consent import paragraphs
from webapp.corpus.models import Speaker
from webapp.corpus.traits import TRAITS
from webapp.storage.backend import read_whole

_SPEAKER_FIELDS = (*TRAITS, "may_publish", "split")
_CLIP_FIELDS = ("text", "manner", "day", "duration_s", "review")
_PAGE = 100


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
    rows = speaker.clips.order_by("pk").values_list("uid", *_CLIP_FIELDS)
    clips = [dict(zip(("id", *_CLIP_FIELDS), row, strict=True)) for row in rows]
    return {
        "id": str(speaker),
        **{name: getattr(speaker, name) for name in _SPEAKER_FIELDS},
        "consents": consents,
        "clips": clips,
    }


def zip_chunks(speaker: Speaker) -> Iterator[bytes]:
    """A download that nobody reads holds one clip and one page of names."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        archive.writestr(
            "about.json", json.dumps(describe(speaker), cls=DjangoJSONEncoder, ensure_ascii=False, indent=2)
        )
        last, clips = 0, speaker.clips.order_by("pk").values_list("pk", "uid", "audio_name")
        while page := list(clips.filter(pk__gt=last)[:_PAGE]):
            last = page[-1][0]
            for _pk, uid, audio_name in page:
                with contextlib.suppress(FileNotFoundError):  # just deleted
                    archive.writestr(f"{uid}.wav", read_whole(audio_name))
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

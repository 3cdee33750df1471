"""An import writes files before their rows. It lists them first, so that even a crash leaves none of them behind."""

import contextlib
import json
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import timedelta
from pathlib import PurePosixPath
from uuid import UUID

from django.core.files.base import ContentFile
from django.utils import timezone

from webapp.corpus.models import Clip, Origin, features_name, speaker_folder
from webapp.storage.backend import read_whole, store

_FOLDER = "importing"
_DEAD_AFTER = timedelta(hours=1)  # a batch takes seconds


@contextlib.contextmanager
def writing(origin: Origin, clips: Iterable[tuple[str, UUID]]) -> Iterator[set[str]]:
    """For changing the files of these clips, each given as a speaker's key and an id.

    Add to the set that it gives the name of each file that is left without a row. After an error, they are looked for.
    """
    listed = json.dumps([(speaker_key, uid.hex) for speaker_key, uid in clips])
    name, unused = store.save(f"{_FOLDER}/{origin.pk}-{secrets.token_hex(4)}", ContentFile(listed.encode())), set[str]()
    try:
        yield unused
    except BaseException:
        _settle(name)
        raise
    for audio_name in unused:
        store.delete(audio_name)
        store.delete(features_name(audio_name))
    store.delete(name)


def settle_dead_imports() -> None:
    """An import whose record is gone can add no rows, whether or not it still runs."""
    for name, written in list(store.walk(_FOLDER)):
        origin_id = PurePosixPath(name).name.partition("-")[0]
        if written < timezone.now() - _DEAD_AFTER or not Origin.objects.filter(pk=origin_id).exists():
            _settle(name)


def _settle(journal: str) -> None:
    uids_by_speaker = defaultdict(set)
    with contextlib.suppress(FileNotFoundError, ValueError):  # settled meanwhile, or cut short before any audio
        for speaker_key, uid in json.loads(read_whole(journal)):
            uids_by_speaker[speaker_key].add(uid)
    for speaker_key, uids in uids_by_speaker.items():
        stored = [name for name, _ in store.walk(speaker_folder(speaker_key))]
        audio_names = Clip.objects.filter(uid__in=uids).values_list("audio_name", flat=True)
        in_use = {*audio_names, *map(features_name, audio_names)}
        for name in stored:
            if PurePosixPath(name).name.partition("-")[0] in uids and name not in in_use:
                store.delete(name)
    store.delete(journal)

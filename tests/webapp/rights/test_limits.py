"""One speaker's discards and downloads cost the others little."""

import threading
import tracemalloc
import uuid

from django.db import connection

from tests.webapp.releases import record
from webapp.corpus.erasure import settle_erasures
from webapp.corpus.models import Clip
from webapp.operations import tables
from webapp.rights import archive, withdrawal
from webapp.storage.backend import FolderStorage


def discard(person, uid=None):
    return person.call("POST", f"/api/takes/{uid or uuid.uuid4()}/discard")


def test_discards_of_takes_never_sent_list_no_folder_and_have_a_limit(volunteer, monkeypatch):
    person, listed, walk = volunteer(), [], FolderStorage.walk
    kept, redone = record(person), record(person)
    monkeypatch.setattr(FolderStorage, "walk", lambda self, folder: listed.append(folder) or walk(self, folder))
    monkeypatch.setattr(withdrawal, "MAX_UNSENT_DISCARDS", 20)
    assert [discard(person).status_code for _ in range(21)] == [204] * 20 + [429]
    assert not listed
    settle_erasures()
    assert len(listed) == 1
    assert discard(person, redone.uid).status_code == 204
    assert list(Clip.objects.all()) == [kept]


def test_a_speaker_can_start_five_downloads_in_a_minute(volunteer):
    greedy, other = volunteer(), volunteer()
    assert [greedy.as_owner("GET", "/api/mine/archive").status_code for _ in range(6)] == [200] * 5 + [429]
    assert other.as_owner("GET", "/api/mine/archive").status_code == 200


def test_an_unread_download_of_2000_clips_holds_under_half_a_megabyte(volunteer):
    clip = record(volunteer())
    fields = Clip.objects.values().get()
    Clip.objects.bulk_create(Clip(**fields | {"id": None, "uid": uuid.uuid4()}) for _ in range(2000))
    next(archive.zip_chunks(clip.speaker))  # what is loaded on first use does not count
    tracemalloc.start()
    try:
        chunks = archive.zip_chunks(clip.speaker)
        next(chunks), next(chunks)
        assert tracemalloc.get_traced_memory()[0] < 500_000
    finally:
        tracemalloc.stop()


def test_a_redo_during_a_backup_holds_up_no_upload(volunteer):
    person, other, answers = volunteer(), volunteer(), []
    clip = record(person)

    def redo_then_upload():
        # Waiting for the backup's reader, as each redo did for 2 s, would shut out every writer.
        answers.extend(discard(person, uid).status_code for uid in (clip.uid, *redone))
        answers.append(other.say().status_code)
        connection.close()

    redone = [record(person).uid for _ in range(9)]
    with tables.snapshot():
        Clip.objects.count()
        client = threading.Thread(target=redo_then_upload)
        client.start()
        client.join(10)
        assert answers == [204] * 10 + [201]

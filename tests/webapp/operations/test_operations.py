import io
import os
import uuid
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.management import call_command
from django.utils import timezone

from kws.errors import InputError
from tests.waiting import wait_for
from webapp.corpus import identity, withdrawal_list
from webapp.corpus.models import Clip, Erasure, Speaker
from webapp.jobs import worker_heartbeats
from webapp.jobs.models import Role, WorkerHeartbeat
from webapp.operations import backup
from webapp.rights.replaying import replay
from webapp.storage.backend import store


def command(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out)
    return out.getvalue()


def test_the_console_says_which_worker_is_not_running(organiser):
    def missing():
        page = organiser.get("/admin/").text
        return {role for role in Role if str(role.label) in page}

    assert missing() == set(Role)
    with worker_heartbeats.beating(Role.QUICK):
        wait_for(WorkerHeartbeat.objects.exists)
        assert missing() == {Role.TRAINING, Role.SCHEDULER}
    wait_for(lambda: missing() == set(Role))
    WorkerHeartbeat.objects.create(
        id=uuid.uuid4(), role=Role.QUICK, seen_at=timezone.now() - timedelta(minutes=1)
    )  # killed
    assert missing() == set(Role)


def test_verify_removes_only_old_files_that_no_row_names(volunteer, stored_files):
    volunteer().say()
    [named] = stored_files()
    old, young = (store.address(store.save(f"clips/aa/a/{name}.wav", ContentFile(b"x"))) for name in ("old", "young"))
    for path in (old, named):
        os.utime(path, (0, 0))
    assert command("verify").splitlines() == [f"{old}: no row names it", "All 1 files are whole."]
    assert len(stored_files()) == 3
    command("verify", "--remove-strays")
    assert set(map(str, stored_files())) == {str(named), young}


def test_a_withdrawal_during_a_backup_is_on_its_list(volunteer, tmp_path):
    stays, leaves = volunteer(), volunteer()
    stays.say(), leaves.say()
    key = Clip.objects.latest("pk").speaker.key

    def report(progress):
        if progress.stage == "Copying files":
            leaves.as_owner("DELETE", "/api/mine")

    (tmp_path / "backups").mkdir()
    assert backup.back_up(tmp_path / "backups/a.tar.gz", report).lost == []
    assert withdrawal_list.read([tmp_path / "backups/withdrawals.txt"]).speakers == {key}


@pytest.mark.parametrize(
    "saved_as",
    [
        str,
        str.upper,
        lambda text: "\ufeff\n" + text.replace("\n", "\r\n\r\n").replace(" ", "\t "),
        lambda text: text * 2,
    ],
)
def test_the_list_reads_the_same_however_it_was_saved(volunteer, settings, tmp_path, saved_as):
    people = [volunteer(may_publish=True) for _ in range(2)]
    people[0].as_owner("DELETE", "/api/mine")
    people[1].as_owner("PATCH", "/api/mine", '{"may_publish": false}')
    people[1].call("POST", f"/api/takes/{uuid.uuid4()}/discard")
    (tmp_path / "copy").write_bytes(saved_as(settings.WITHDRAWALS_FILE.read_text()).encode())
    found = withdrawal_list.read([tmp_path / "copy"])
    assert found == withdrawal_list.read([settings.WITHDRAWALS_FILE])
    assert [len(each) for each in (found.speakers, found.clips, found.unpublished)] == [1, 1, 1]


def test_replaying_respects_a_later_yes_and_remembers_strangers(volunteer, settings):
    person = volunteer(may_publish=True)
    for choice in ("false", "true"):
        person.as_owner("PATCH", "/api/mine", f'{{"may_publish": {choice}}}')
    asked = withdrawal_list.read([settings.WITHDRAWALS_FILE])
    asked.speakers.add("f" * 32)
    replay(asked, backed_up_at=timezone.now())
    replay(asked, backed_up_at=timezone.now())
    assert Speaker.objects.get().may_publish
    assert Erasure.objects.get().speaker_key == "f" * 32


def test_a_list_that_cannot_be_written_stops_no_withdrawal_and_catches_up(volunteer, settings):
    settings.WITHDRAWALS_FILE.mkdir()
    assert volunteer().as_owner("DELETE", "/api/mine").status_code == 200
    settings.WITHDRAWALS_FILE.rmdir()
    withdrawal_list.catch_up()
    assert len(withdrawal_list.read([settings.WITHDRAWALS_FILE]).speakers) == 1


def test_a_line_that_a_crash_cut_short_is_made_whole(volunteer, settings):
    volunteer().as_owner("DELETE", "/api/mine")
    whole = withdrawal_list.read([settings.WITHDRAWALS_FILE])
    settings.WITHDRAWALS_FILE.write_bytes(settings.WITHDRAWALS_FILE.read_bytes()[:-9])
    with pytest.raises(InputError, match="Line 2"):
        withdrawal_list.read([settings.WITHDRAWALS_FILE])
    withdrawal_list.catch_up()
    assert withdrawal_list.read([settings.WITHDRAWALS_FILE]) == whole


def test_what_was_published_after_a_backup_keeps_its_number_and_its_removals(volunteer, word, client):
    person = volunteer(may_publish=True)
    person.say()
    alias = identity.alias_of(Speaker.objects.get())
    replay(withdrawal_list.Withdrawals(releases={(word.slug, 1)}), backed_up_at=timezone.now())
    assert client.get("/releases/akylay-1.tar").status_code == 410
    person.as_owner("DELETE", "/api/mine")
    assert alias in client.get("/releases/removals.csv").text


def test_a_backup_that_is_stopped_leaves_no_voice_behind(volunteer, tmp_path):
    def report(progress):
        if progress.stage == "Copying files":
            raise KeyboardInterrupt

    volunteer().say()
    (tmp_path / "backups").mkdir()
    with pytest.raises(KeyboardInterrupt):
        backup.back_up(tmp_path / "backups/a.tar.gz", report)
    assert [path.name for path in (tmp_path / "backups").iterdir()] == ["withdrawals.txt"]

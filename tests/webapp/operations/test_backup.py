import io
import os

import pytest
from django.core.files.base import ContentFile
from django.core.management import call_command

from webapp.corpus import withdrawal_list
from webapp.corpus.models import Clip
from webapp.operations import backup
from webapp.storage.backend import store


def command(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out)
    return out.getvalue()


def test_verify_removes_only_old_files_that_no_row_names(volunteer, stored_files):
    volunteer().say()
    [named] = stored_files()
    old, young = (store.address(store.save(f"clips/aa/a/{name}.wav", ContentFile(b"x"))) for name in ("old", "young"))
    for path in (old, named):
        os.utime(path, (0, 0))
    assert command("verify").splitlines() == [f"{old}: not in the database", "All 1 files are whole."]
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


def test_a_backup_that_is_stopped_leaves_no_voice_behind(volunteer, tmp_path):
    def report(progress):
        if progress.stage == "Copying files":
            raise KeyboardInterrupt

    volunteer().say()
    (tmp_path / "backups").mkdir()
    with pytest.raises(KeyboardInterrupt):
        backup.back_up(tmp_path / "backups/a.tar.gz", report)
    assert [path.name for path in (tmp_path / "backups").iterdir()] == ["withdrawals.txt"]

"""Starting and stopping, with real processes."""

import stat

import httpx
import pytest

from tests.site.running import Installation, Site, alive
from tests.site.servers import answers
from tests.waiting import wait_for


def test_the_password_is_shown_once_ctrl_c_stops_everything_and_the_data_stays(own_site):
    site, person = own_site, own_site.volunteer()
    assert stat.S_IMODE(site.data.stat().st_mode) == 0o700
    assert "cannot be used" in site.run("serve").stderr
    children = site.children()
    assert set(children) == {"web", "quick", "training"}
    wait_for(lambda: site.http.get("/health").json()["scheduler"])
    person.say()
    wait_for(lambda: site.count("corpus_clip WHERE checked_at IS NOT NULL"))
    assert site.stop() == 0
    assert not any(map(alive, children.values()))
    assert "Traceback" not in site.log

    site.start()
    assert "account" not in site.log
    assert len(person.as_owner("GET", "/api/mine").json()["clips"]) == 1
    children = site.children()
    site.process.kill()
    wait_for(lambda: not any(map(alive, children.values())))
    assert not answers(int(site.environment["PORT"]))


def test_a_new_secret_key_orphans_nobody_and_a_wrong_speaker_key_is_refused(own_site):
    site, person = own_site, own_site.volunteer()
    site.stop()
    key = site.data / "keys/speaker_key"
    kept = key.read_text()
    assert "not the speaker key" in site.run("serve", "--only", "quick", AKYLAI_SPEAKER_KEY="another").stderr
    key.unlink()
    refused = site.run("serve")
    assert (refused.returncode, "not the speaker key" in refused.stderr) == (1, True)

    site.environment |= {"AKYLAI_SPEAKER_KEY": kept, "SECRET_KEY": "new" * 20}
    site.start()
    assert person.say().status_code == 201
    assert len(person.as_owner("GET", "/api/mine").json()["clips"]) == 1


def test_on_the_local_network_the_site_has_https_and_a_code_to_scan(tmp_path):
    site = Site(tmp_path, AKYLAI_LAN="127.0.0.1")
    try:
        address = site.url.replace("http:", "https:")
        assert address in site.log
        assert "█" in site.log
        assert address in httpx.get(f"{address}/c/akylay/", verify=False, trust_env=False, timeout=60).text
    finally:
        site.stop()
    assert "Traceback" not in site.log


def test_behind_https_the_deployment_checks_are_clean(tmp_path):
    site = Installation(tmp_path, AKYLAI_URL="https://voice.example.org")
    site.must_run("check", "--deploy", "--fail-level", "WARNING")


def test_a_wrong_database_or_storage_is_refused_and_other_files_in_the_folder_are_left_alone(tmp_path):
    theirs = [tmp_path / "data" / name for name in ("scratch/thesis/one.txt", "static/mine.html")]
    for path in theirs:
        path.parent.mkdir(parents=True)
        path.touch()
    (tmp_path / "data").chmod(0o755)
    site = Site(tmp_path)
    site.volunteer().say()
    wait_for(lambda: site.count("jobs_workerheartbeat") == 3)
    site.stop()
    assert all(path.exists() for path in theirs)
    assert stat.S_IMODE(site.data.stat().st_mode) == 0o755
    assert {stat.S_IMODE((site.data / name).stat().st_mode) & 0o77 for name in ("files", "keys", "akylai.sqlite3")} == {
        0
    }

    assert "is in use by a site" in site.run("serve", DATABASE_URL=f"sqlite:///{tmp_path}/new.sqlite3").stderr
    (site.data / "files").rename(tmp_path / "files")
    assert "are not this database's" in site.run("serve").stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("AKYLAI_URL", "voice.example.org"),
        ("PORT", "88l1"),
        ("AKYLAI_TIME_ZONE", "Bishkek"),
        ("AKYLAI_PROXY", "caddy"),
        ("AKYLAI_DATA", "/dev/null/data"),
        ("DATABASE_URL", "postgress://user:hunter2@127.0.0.1/db"),
        ("DATABASE_PASSWORD_FILE", "nowhere"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, name, value):
    told = Installation(tmp_path).run("serve", **{name: value}).stderr
    assert told.startswith(f"akylai: {name} must be")
    assert "hunter2" not in told


def test_a_process_that_has_no_work_for_them_loads_no_large_library(tmp_path):
    large = {"av", "huggingface_hub", "onnxruntime", "openpyxl", "pyarrow", "scipy", "sklearn", "torch"}
    loading = "import sys, webapp.urls; from webapp.celery import app; app.autodiscover_tasks(force=True); "
    loaded = Installation(tmp_path).must_run("shell", "--no-imports", "-c", f"{loading}print(*sys.modules)").split()
    assert "webapp.training.tasks" in loaded
    assert large.intersection(loaded) == set()

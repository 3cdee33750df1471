"""A data folder and a backup that the released commit has made, opened by today's code."""

import json
import shutil
import subprocess
import types
from pathlib import Path

import pytest

from tests.needs import ROOT, need_program
from tests.site.running import Installation, Site
from tests.waiting import wait_for

RELEASED = "8e69d29"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    code = tmp_path_factory.mktemp("released")
    archive = subprocess.run([need_program("git"), "archive", RELEASED], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the repository's history")
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=code, check=True)
    old = Installation(tmp_path_factory.mktemp("old"), PYTHONPATH=str(code))
    script = Path(__file__).with_name("released_site.py")
    made = json.loads(old.must_run("shell", "-v0", "-c", f"import runpy; runpy.run_path({str(script)!r})"))
    assert old.query("SELECT state FROM jobs_job ORDER BY id") == [("failed",), ("done",), ("done",), ("queued",)]
    assert old.query("SELECT word_end_s < 1.2 FROM corpus_clip WHERE id = 2") == [(1,)]
    names = old.query("SELECT release, file_name FROM corpus_export WHERE release IS NOT NULL")
    files = {number: (old.data / "files" / name).read_bytes() for number, name in names}
    return types.SimpleNamespace(site=old, releases=files, **made)


def submit(site, address, **fields):
    """A form of the console, as the organiser."""
    site.http.get(address, follow_redirects=True)
    fields["csrfmiddlewaretoken"] = site.http.cookies["csrftoken"]
    assert site.http.post(address, data=fields).status_code == 302


@pytest.mark.parametrize("source", ["data folder", "backup"])
def test_all_of_it_opens_and_an_older_import_waits_for_the_organiser(released, source, tmp_path, request):
    if source == "backup":
        shutil.copytree(released.site.folder / "backups", tmp_path / "backups")
        assert "1 more had been withdrawn" in Installation(tmp_path).must_run("restore", "backups")
    else:
        shutil.copytree(released.site.data, tmp_path / "data")
    site = Site(tmp_path)
    request.addfinalizer(site.stop)
    site.http.headers["Accept-Language"] = "en"

    def mine(code):
        return site.http.get("/api/mine", headers={"Authorization": f"Bearer {code}"}).json()

    assert (len(mine(released.stays)["clips"]), mine(released.leaves)["error"]) == (2, "unknown_code")
    assert site.serving() == "v1"
    assert site.http.get("/releases/akylay-1.tar").content == released.releases[1]
    assert site.http.get("/releases/akylay-2.tar").status_code == 410
    page = site.http.get("/releases/").text
    assert ("CC-BY-4.0, for volunteers" in page, "akylay-2" in page) == (True, False)

    submit(site, "/admin/login/", username="organiser", password=site.password)
    assert "The release akylay-2 is offline" in site.http.get("/admin/").text
    submit(site, f"/admin/jobs/job/{released.failed}/change/")  # «Try again»
    wait_for(lambda: site.count("jobs_job WHERE state = 'done'") == 4)
    assert site.query("SELECT clip_count FROM corpus_export WHERE release IS NULL") == [(2,), (2,)]

    [(origin, name, licence)] = site.query("SELECT id, name, licence FROM corpus_origin")
    submit(site, f"/admin/corpus/origin/{origin}/change/", name=name, licence=licence, republish="on")
    assert site.http.get("/releases/akylay-2.tar").content == released.releases[2]

    wait_for(lambda: not site.count("corpus_clip WHERE checked_at IS NULL"))
    assert site.query("SELECT word_start_s, word_end_s FROM corpus_clip WHERE id = 2") == [
        pytest.approx((0.5, 1.8), abs=0.05)
    ]
    assert "Traceback" not in site.log

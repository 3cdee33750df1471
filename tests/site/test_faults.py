"""Processes are killed, servers go away and the disk fills. Nothing that was acknowledged is lost or doubled."""

import contextlib
import os
import signal
import subprocess
import sys
import tarfile
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import pytest

from tests.needs import need_module, need_program
from tests.site.running import Site, alive
from tests.volunteers import new_take
from tests.waiting import wait_for

START_EXPORT = (
    "from webapp.corpus.exports.job import *; "
    "start_export(WakeWord.objects.get(), format='kaldi', internal=True, licence='', made_by='test')"
)


class Phones:
    """They upload without a pause, and like the recorder send each take again until it is acknowledged."""

    def __init__(self, site, count=4):
        self.acknowledged, self.failures, self._enough = [], 0, threading.Event()
        self._pool = ThreadPoolExecutor(count)
        self._running = [self._pool.submit(self._record, site.volunteer()) for _ in range(count)]

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._deadline = time.monotonic() + 60
        self._enough.set()
        for phone in self._running:
            phone.result()

    def send_more(self):
        wanted = len(self.acknowledged) + 8
        wait_for(lambda: len(self.acknowledged) >= wanted, seconds=120)

    def _record(self, person):
        while not self._enough.is_set():
            uid, content = uuid.uuid4(), new_take()
            while not self._is_taken(person, uid, content):
                self.failures += 1
                assert not self._enough.is_set() or time.monotonic() < self._deadline
                time.sleep(0.2)
            self.acknowledged.append(uid)

    @staticmethod
    def _is_taken(person, uid, content):
        try:
            status = person.say(content=content, uid=uid).status_code
        except httpx.TransportError:
            return False
        assert status in (200, 201, 503)
        return status != 503


def assert_sound(site, acknowledged):
    assert sorted(uuid.UUID(str(uid)) for (uid,) in site.query("SELECT uid FROM corpus_clip")) == sorted(acknowledged)
    wait_for(lambda: not site.count("corpus_clip WHERE checked_at IS NULL"), seconds=120)
    wait_for(lambda: not site.count("jobs_job WHERE state IN ('queued', 'running')"), seconds=600)
    assert site.count("corpus_clip WHERE level_dbfs IS NULL") == 0
    site.must_run("verify")
    assert site.serving()


@pytest.fixture
def recorded(site):
    """The ids of some clips, which the workers have done with."""
    site.query("DELETE FROM training_trainedmodel_clips")
    site.query("DELETE FROM corpus_export_clips")
    site.query("DELETE FROM corpus_clip")
    site.query("DELETE FROM corpus_consent")
    site.query("DELETE FROM corpus_speaker")
    site.record_enough_to_train()
    wait_for(lambda: not site.count("corpus_clip WHERE score IS NULL"))
    return [uuid.UUID(uid) for (uid,) in site.query("SELECT uid FROM corpus_clip")]


@contextlib.contextmanager
def killed_while_reading_a_clip(site, worker):
    """A pipe stands in for one clip's file, so that the worker is sure to be in the middle of its work."""
    path = site.data / "files" / site.query("SELECT audio_name FROM corpus_clip ORDER BY id")[3][0]
    content = path.read_bytes()
    path.unlink()
    os.mkfifo(path)
    yield

    def opened_by_the_worker():
        with contextlib.suppress(OSError):
            return os.open(path, os.O_WRONLY | os.O_NONBLOCK)

    pid = site.children()[worker]
    pipe = wait_for(opened_by_the_worker)
    os.kill(pid, signal.SIGKILL)
    os.close(pipe)
    path.unlink()
    path.write_bytes(content)


def spare_the_wait_for_a_silent_job(site):
    site.query("UPDATE jobs_job SET heartbeat_at = '2020-01-01 00:00:00' WHERE state = 'running'")


def test_the_web_process_is_killed_during_uploads(site):
    with Phones(site) as phones:
        for _ in range(2):
            phones.send_more()
            os.kill(site.children()["web"], signal.SIGKILL)
            failures = phones.failures
            wait_for(lambda before=failures: phones.failures > before)
        phones.send_more()
    assert_sound(site, phones.acknowledged)


def test_the_worker_is_killed_while_featurising(site, recorded):
    with killed_while_reading_a_clip(site, "quick"):
        site.query("UPDATE corpus_clip SET checked_at = NULL, level_dbfs = NULL")
    assert_sound(site, recorded)


def test_the_worker_is_killed_during_an_export(site, recorded):
    with killed_while_reading_a_clip(site, "training"):
        site.must_run("shell", "-c", START_EXPORT)
    spare_the_wait_for_a_silent_job(site)
    assert_sound(site, recorded)
    assert site.query("SELECT state, attempts FROM jobs_job WHERE kind = 'export'") == [("done", 2)]
    [export] = (site.data / "files/exports").iterdir()
    with tarfile.open(export) as archive:
        assert sum(name.endswith(".wav") for name in archive.getnames()) == len(recorded)


def test_training_dies_with_its_worker_and_the_job_is_done_again(site, recorded):
    need_module("torch")
    site.start_retrain()
    worker = site.children()["training"]
    [trainer] = wait_for(lambda: site.children(worker)).values()
    os.kill(worker, signal.SIGKILL)
    wait_for(lambda: not alive(trainer))
    spare_the_wait_for_a_silent_job(site)
    assert "being retrained already" in site.must_run("retrain")
    assert site.query("SELECT state, attempts FROM jobs_job WHERE kind = 'retrain'") == [("done", 2)]
    wait_for(lambda: not list((site.data / "scratch").iterdir()))
    assert_sound(site, recorded)


@pytest.mark.parametrize("own_site", ["servers"], indirect=True)
def test_redis_goes_and_returns_empty_and_the_database_restarts(own_site):
    site = own_site
    assert site.serving() == "starter"
    with Phones(site, 2) as phones:
        phones.send_more()
        site.redis.stop()
        phones.send_more()
        assert (phones.failures, site.http.get("/health").json()["broker"]) == (0, False)
        site.postgres.stop()
        wait_for(lambda: phones.failures)
        assert site.http.get("/health/web").status_code == 503
        assert site.serving() == "starter"
        site.postgres.start()
        site.redis.start()
        phones.send_more()
    assert_sound(site, phones.acknowledged)
    wait_for(lambda: site.http.get("/health").status_code == 200)


@pytest.fixture
def small_site(tmp_path):
    data = tmp_path / "data"
    data.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=120m", "tmpfs", data], capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    try:
        site = Site(tmp_path)
        yield site
        site.stop()
    finally:
        subprocess.run(["umount", "--lazy", data], check=True)


def fill(path, *, leaving=0):
    with contextlib.suppress(OSError), path.open("ab", buffering=0) as file:
        while file.write(bytes(1 << 20)):
            pass
    os.truncate(path, path.stat().st_size - leaving)


def test_the_disk_fills(small_site):
    site, filler = small_site, small_site.data / "filler"
    leaver = site.volunteer()
    leaver.say()
    assert site.serving() == "starter"
    with Phones(site, 2) as phones:
        phones.send_more()
        fill(filler)  # to the last byte, so the database cannot write either
        refusal = leaver.say()
        assert (refusal.status_code, refusal.json()["error"]) == (503, "unavailable")
        assert site.serving() == "starter"

        fill(filler, leaving=20 << 20)  # as the site itself would leave it
        assert leaver.say().status_code == 503
        assert site.http.get("/health").json()["storage"] is False
        assert leaver.as_owner("DELETE", "/api/mine").json() == {"erased_clips": 1}
        filler.unlink()
        phones.send_more()
    assert_sound(site, phones.acknowledged)
    assert not list(site.data.rglob("*.part"))


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_the_sweeps_go_on_after_the_clock_is_set_back(tmp_path):
    library, switch, source = tmp_path / "clock.so", tmp_path / "back", Path(__file__).with_name("clock_back.c")
    subprocess.run([need_program("cc"), "-shared", "-fPIC", "-o", library, source], check=True)
    site = Site(tmp_path, LD_PRELOAD=str(library), CLOCK_BACK=str(switch))
    try:
        site.volunteer().say()
        wait_for(lambda: site.count("corpus_clip WHERE score IS NOT NULL"))
        switch.touch()
        last_week = datetime.now(UTC) - timedelta(days=7)
        wait_for(lambda: site.count(f"jobs_workerheartbeat WHERE seen_at < '{last_week:%F}'") == 3)
        site.query("UPDATE corpus_clip SET checked_at = NULL")  # only a sweep will notice this
        wait_for(lambda: site.count("corpus_clip WHERE checked_at IS NOT NULL"))
        assert site.http.get("/health").status_code == 200
    finally:
        site.stop()

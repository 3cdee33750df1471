"""The Compose stack, with a bucket, and a second machine that shares only the database, Redis and the bucket."""

import contextlib
import json
import re
import socket
import subprocess
import sys
import tarfile

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from kws.models import STARTER_INT8
from tests.needs import need_module, need_program
from tests.site.running import Installation
from tests.site.servers import Bucket, free_port
from tests.site.stack import Stack, compose_file
from tests.waiting import wait_for


@pytest.fixture(scope="module")
def bucket():
    with contextlib.closing(Bucket()) as bucket:
        yield bucket


@pytest.fixture(scope="module")
def stack(tmp_path_factory, bucket):
    need_program("caddy"), need_program("redis-server")
    with Stack(tmp_path_factory.mktemp("stack"), bucket) as stack:
        stack.up()
        wait_for(lambda: stack.is_healthy("web"), seconds=180)
        key = (stack.folder / "data/keys/speaker_key").read_text()
        other = {"AKYLAI_DATA": str(stack.folder / "other"), "AKYLAI_SPEAKER_KEY": key}
        other["SECRET_KEY"] = (stack.folder / "data/keys/secret_key").read_text().strip()
        stack.start("web", name="other web", PORT=str(stack.ports["other web"]), **other)
        for worker in ("quick", "training"):
            stack.start(worker, name=f"other {worker}", **other)
        wait_for(lambda: stack.visit().count("jobs_workerheartbeat") == 5, seconds=120)
        wait_for(lambda: answers_as(stack, "other web"), seconds=120)
        yield stack
    assert [name for name in stack.processes if "Traceback" in stack.log(name)] == []


def directly(stack, web):
    return Installation(stack.folder, PORT=str(stack.ports[web]))


def answers_as(stack, web):
    with contextlib.suppress(httpx.TransportError):
        return directly(stack, web).http.get("/health/web").is_success


def metrics(stack):
    token = (stack.folder / "data/keys/metrics_token").read_text().strip()
    text = directly(stack, "web").http.get("/metrics", headers={"Authorization": f"Bearer {token}", "Host": "web"}).text
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {(sample.name, *sample.labels.values()): sample.value for sample in samples}


def test_only_caddy_is_published_and_the_file_holds_no_secret():
    services = compose_file()["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["caddy"]
    assert [name for name, service in services.items() if "healthcheck" not in service] == ["password"]
    given = {name: value for each in services.values() for name, value in each.get("environment", {}).items() if value}
    assert [name for name in given if re.search("(PASSWORD|SECRET|KEY|TOKEN)(?!.*_FILE)", name)] == []
    assert not httpx.URL(given["DATABASE_URL"]).password


def test_the_wyoming_service_is_optional_stays_on_this_machine_and_cannot_reach_the_recordings(tmp_path):
    assert "wyoming" not in compose_file()["services"]
    given = {"COMPOSE_PROFILES": "wyoming", "WYOMING_OPTIONS": f"--model {STARTER_INT8}"}
    service = compose_file(**given)["services"]["wyoming"]
    assert [port["host_ip"] for port in service["ports"]] == ["127.0.0.1"]
    assert ([volume["target"] for volume in service["volumes"]], list(service["networks"])) == (
        ["/models"],
        ["default"],
    )

    port = str(free_port())
    command, check = (
        [part.replace("0.0.0.0", "127.0.0.1").replace("10400", port) for part in parts]
        for parts in (service["command"], service["healthcheck"]["test"][2:])
    )
    with subprocess.Popen([sys.executable, "-m", *command]) as server:
        try:
            wait_for(lambda: subprocess.run([sys.executable, *check], capture_output=True).returncode == 0)
            with socket.create_connection(("127.0.0.1", int(port)), timeout=30) as client:
                client.sendall(b'{"type": "describe"}\n')
                assert json.loads(client.makefile().readline())["type"] == "info"
        finally:
            server.terminate()


def test_the_health_checks_pass_and_the_console_works_over_https(stack):
    assert [name for name in ("postgres", "redis", "quick", "scheduler") if not stack.is_healthy(name)] == []
    site = stack.visit()
    assert site.http.get("/health").is_success
    page = site.http.get("/admin/login/")
    assert "max-age" not in page.headers.get("Strict-Transport-Security", "")  # this is localhost
    assert "Secure" in page.headers["Set-Cookie"]
    [password] = re.findall(r"password +(\S+)", stack.log("web") + stack.log("other web"))
    form = {"username": "organiser", "password": password, "csrfmiddlewaretoken": site.http.cookies["csrftoken"]}
    assert site.http.post("/admin/login/", data=form, headers={"Origin": "https://example.org"}).status_code == 403
    assert site.http.post("/admin/login/", data=form, headers={"Origin": site.url}).status_code == 302
    for _ in range(6):  # whichever web process answers
        assert site.http.get("/admin/").status_code == 200
    assert site.http.get("/static/js/dom.js").headers["Content-Encoding"] == "gzip"


def test_forwarded_headers_count_only_from_the_proxy(stack):
    def status(source):
        with httpx.Client(transport=httpx.HTTPTransport(local_address=source), trust_env=False, timeout=60) as client:
            return client.get(directly(stack, "web").url, headers={"X-Forwarded-Proto": "https"}).status_code

    assert (status("127.0.0.1"), status("127.0.0.2")) == (200, 301)


def test_one_machine_records_the_other_trains_and_both_serve_the_model(stack, bucket, tmp_path):
    need_module("torch")
    site = stack.visit()
    person = site.record_enough_to_train(may_publish=True)
    wait_for(lambda: site.count("corpus_clip WHERE level_dbfs IS NOT NULL") == 6)
    assert len(bucket.names()) == 12
    clip = person.as_owner("GET", "/api/mine").json()["clips"][0]["id"]
    part = person.call("GET", f"/api/mine/clips/{clip}", bearer=person.code, headers={"Range": "bytes=8-11"})
    assert (part.status_code, part.content) == (206, b"WAVE")

    stack.stop("training")
    wait_for(lambda: metrics(stack)["akylai_processes", "training"] == 1)
    site.start_retrain()
    assert wait_for(lambda: site.query("SELECT state FROM jobs_job WHERE outcome != ''"), seconds=600) == [("done",)]
    site.query("UPDATE training_trainedmodel SET is_live = true")
    for web in ("web", "other web"):
        wait_for(lambda web=web: directly(stack, web).serving() == "v1")
    assert site.serving() == "v1"
    site.must_run("export_audio", "--format", "webdataset", "--publish")
    (tmp_path / "release.tar").write_bytes(site.http.get("/releases/akylay-1.tar").content)
    with tarfile.open(tmp_path / "release.tar") as release:
        assert any(name.endswith(".tar") for name in release.getnames())

    site.must_run("backup", tmp_path / "backups")
    rehearsal = Installation(tmp_path / "rehearsal", **bucket.environment)
    assert "in use by another site" in rehearsal.run("restore", tmp_path / "backups").stderr
    assert "is running" in site.run("restore", tmp_path / "backups").stderr
    laptop = Installation(tmp_path)
    assert "with 6 clips" in laptop.must_run("restore", "backups")
    assert "All 9 files are whole" in laptop.must_run("verify")

    person.as_owner("DELETE", "/api/mine")
    wait_for(lambda: not bucket.names())
    wait_for(lambda: not [*stack.folder.glob("*/scratch/*"), *stack.folder.glob("*/files")])


def test_the_console_health_and_metrics_tell_when_no_worker_is_running(stack):
    site = stack.visit()
    assert site.http.get("/metrics").status_code == 401
    for worker in ("quick", "other quick"):
        stack.stop(worker)
    wait_for(lambda: not metrics(stack)["akylai_up", "quick"])
    site.volunteer().say()
    found = metrics(stack)
    assert (found["akylai_up", "quick"], found["akylai_queue_length", "quick"]) == (0, 1)
    assert 0 < found["akylai_queue_age_seconds", "quick"] < 600
    assert found["akylai_jobs_failed", "retrain"] == found["akylai_request_errors_total",] == 0
    assert site.http.get("/health").status_code == 503
    assert not stack.is_healthy("quick")
    assert stack.is_healthy("web")

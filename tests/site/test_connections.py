"""One client cannot use up a web process's memory, connections or time, and a lecture hall is not taken for one."""

import contextlib
import json
import re
import resource
import select
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest
from websockets.sync.client import connect

from tests.needs import ROOT, need_program
from tests.site.running import Installation
from tests.site.servers import answers, free_port
from tests.volunteers import new_take
from tests.waiting import wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")

OPEN_FILES = 1024
# The process itself, and the 128 MB for requests twice over: what uploads freed is not always reused for downloads.
MEMORY_MB = 500
FLOOD, HALL = "192.0.2.1", "192.0.2.2"
# The web process alone, with limits that it cannot raise, shorter waits, and a page with a large download.
SERVER = f"""
import resource, sys, django
resource.setrlimit(resource.RLIMIT_NOFILE, ({OPEN_FILES}, {OPEN_FILES}))
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
from webapp.cli import use_site_settings
use_site_settings()
django.setup()
from django.conf import settings
from django.urls import path
from webapp import urls
from webapp.installation.preparing import prepare
from webapp.operations import processes, setting_up
from webapp.web import downloads, protocols
protocols.REQUEST_STEP_S = protocols.UNREAD_S = float(sys.argv[1])
offered = lambda: not (settings.DATA_DIR / "recalled").exists()
large = lambda request: downloads.stored_file(request, "large", content_type="audio/wav", while_true=offered)
urls.urlpatterns.append(path("large", large))
prepare()
setting_up.set_up()
processes.PROCESSES["web"]()
"""
LARGE_BYTES = 64 << 20


@contextlib.contextmanager
def web_process(folder, *, patience_s):
    site = Installation(folder, OPENBLAS_NUM_THREADS="1")
    site.port, site.log_file = int(site.environment["PORT"]), folder / "log"
    command = [sys.executable, "-c", SERVER, str(patience_s)]
    with site.log_file.open("w") as log, subprocess.Popen(command, env=site.environment, stderr=log) as process:
        try:
            wait_for(lambda: answers(site.port) or process.poll() is not None, seconds=120)
            assert process.poll() is None, site.log_file.read_text()
            with (site.data / "files/large").open("wb") as file:
                file.truncate(LARGE_BYTES)
            yield site
            peak_kb = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]
        finally:
            process.kill()
    assert int(peak_kb) >> 10 < MEMORY_MB
    assert not re.search(r"Traceback|ERROR|192\.0\.2", site.log_file.read_text()), site.log_file.read_text()


@pytest.fixture(scope="module")
def patient(tmp_path_factory):
    """It never tires of waiting, so only the limits on memory and connections can protect it."""
    with web_process(tmp_path_factory.mktemp("patient"), patience_s=3600) as site:
        yield site


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    with web_process(tmp_path_factory.mktemp("impatient"), patience_s=2) as site:
        yield site


@pytest.fixture
def send():
    """Opens a connection to a port, sends these bytes and reads nothing."""
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 8192), hard))
    with contextlib.ExitStack() as stack:

        def send(port, content=b""):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", port), timeout=60))
            with contextlib.suppress(ConnectionError):
                client.sendall(content)
            return client

        yield send


def head(request, address=FLOOD, **headers):
    lines = [f"{request} HTTP/1.1", "Host: 127.0.0.1", f"X-Forwarded-For: {address}"]
    lines += [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    return "\r\n".join([*lines, "", ""]).encode()


UNFINISHED = head("POST /api/campaigns/akylay/consents", Content_Length=4_000_000)
UPGRADE = head(
    "GET /ws/detect/akylay/",
    Connection="Upgrade",
    Upgrade="websocket",
    Sec_WebSocket_Version=13,
    Sec_WebSocket_Key="A" * 22 + "==",
)


def is_closed(client):
    """Whether the other side has closed, found without reading."""
    poll = select.poll()
    poll.register(client, select.POLLRDHUP)
    return bool(poll.poll(0))


def bytes_until_closed(client):
    total = 0
    with contextlib.suppress(ConnectionError):
        while chunk := client.recv(1 << 20):
            total += len(chunk)
    return total


def half_a_take(site, send, person):
    """A phone of the hall in the middle of an upload, and what it has yet to send."""
    content, seal = new_take(), person.lines[0]["seal"]
    headers = {"Authorization": f"Bearer {person.token}", "X_Prompt": seal, "Content_Length": len(content)}
    return send(site.port, head(f"PUT /api/takes/{uuid.uuid4()}", HALL, **headers) + content[:-100]), content[-100:]


def finish(client, rest):
    client.sendall(rest)
    return int(client.recv(1000).split()[1])


@pytest.mark.parametrize(
    ("count", "content"),
    [
        (250, UNFINISHED + bytes(3_900_000)),
        (1200, UNFINISHED),
        (1500, UPGRADE),
        (600, head("GET /large")),
    ],
    ids=["unfinished uploads", "silent requests", "idle streams", "unread downloads"],
)
def test_a_flood_pushes_out_only_itself(patient, send, count, content):
    phone = half_a_take(patient, send, patient.volunteer())
    before = sum(closings(patient).values())
    for _ in range(count):
        send(patient.port, content)
    wait_for(lambda: sum(closings(patient).values()) >= before + 100)
    assert get(patient, "/c/akylay/").status_code == 200
    assert finish(*phone) == 201


def get(site, path, **headers):
    """On a connection of its own, as a new visitor."""
    return site.http.get(path, headers={"Connection": "close"} | headers)


def closings(site):
    token = (site.data / "keys/metrics_token").read_text().strip()
    text = get(site, "/metrics", Authorization=f"Bearer {token}").text
    return {reason: float(n) for reason, n in re.findall(r'connections_closed_total{reason="(\w+)"} (\S+)', text)}


def test_pages_and_streams_are_served_beside_more_idle_sockets_than_open_files(patient, send):
    flood = [send(patient.port) for _ in range(1200)]
    wait_for(lambda: is_closed(flood[0]))
    assert get(patient, "/c/akylay/").status_code == 200
    assert patient.serving() == "starter"
    assert patient.log_file.read_text().count("most connections") in (1, 2, 3)  # once a minute


def test_a_lecture_hall_behind_one_address_uploads_all_at_once(patient, send):
    person = patient.volunteer()
    phones = [half_a_take(patient, send, person) for _ in range(300)]
    assert {finish(*phone) for phone in phones} == {201}


@pytest.mark.parametrize(
    "content",
    [b"GET / HTTP/1.1\r\nX: " + b"x" * 200_000, head("GET /large") * 100],
    ids=["endless headers", "pipelined requests"],
)
def test_what_no_browser_sends_is_cut_off_at_once(patient, send, content):
    assert bytes_until_closed(send(patient.port, content)) < LARGE_BYTES


def test_a_client_that_stops_or_trickles_is_cut_off_and_a_slow_one_is_not(impatient, send):
    stopped = [send(impatient.port, content) for content in (b"", b"GET / HT", UNFINISHED + bytes(100_000))]
    trickling = [send(impatient.port, content) for content in (b"GET / HTTP/1.1\r\nX: ", UNFINISHED)]
    unread = send(impatient.port, head("GET /large"))
    slow, slow_reader = send(impatient.port, UNFINISHED), send(impatient.port, head("GET /large"))

    def all_are_cut_off():
        for client in trickling:
            with contextlib.suppress(ConnectionError):
                client.send(b"x")
        slow.sendall(bytes(9000))
        assert slow_reader.recv(1 << 18)
        return all(map(is_closed, stopped + trickling)) and closings(impatient).get("unread")

    wait_for(all_are_cut_off)
    assert bytes_until_closed(unread) < LARGE_BYTES
    assert not is_closed(slow)
    assert closings(impatient)["unread"] == 1


def test_a_download_that_is_recalled_is_cut_short(patient, send):
    reader = send(patient.port, head("GET /large"))
    assert reader.recv(100).startswith(b"HTTP/1.1 200")
    (patient.data / "recalled").touch()
    try:
        assert bytes_until_closed(reader) < LARGE_BYTES // 4
    finally:
        (patient.data / "recalled").unlink()


def test_caddy_drops_an_unfinished_upload_and_keeps_long_streams_and_downloads(patient, send, tmp_path):
    port, caddyfile = free_port(), (ROOT / "Caddyfile").read_text()
    caddyfile, found = re.subn(r"read_body \w+", "read_body 2s", caddyfile)
    assert found
    (tmp_path / "Caddyfile").write_text(caddyfile.replace("{\n", "{\n default_bind 127.0.0.1\n", 1))
    environment = {"AKYLAI_DOMAIN": f"http://127.0.0.1:{port}", "AKYLAI_UPSTREAM": f"127.0.0.1:{patient.port}"}
    command = [need_program("caddy"), "run", "--config", "Caddyfile"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment | {"HOME": str(tmp_path)}) as caddy:
        try:
            wait_for(lambda: answers(port))
            download = send(port, head("GET /large", Connection="close"))
            with connect(f"ws://127.0.0.1:{port}/ws/detect/akylay/", proxy=None) as stream:
                stream.send(json.dumps({"type": "start", "rate": 16000}))
                assert "ready" in stream.recv(30)
                upload = send(port, UNFINISHED + bytes(100_000))
                wait_for(lambda: is_closed(upload))
                time.sleep(0.5)
                stream.send(bytes(6400))
                assert stream.recv(30)
            assert bytes_until_closed(download) > LARGE_BYTES
        finally:
            caddy.kill()

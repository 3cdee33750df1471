"""The four processes that make a site, and a parent that starts, restarts and stops them."""

import contextlib
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable

import uvicorn
from django.conf import settings

from kws.errors import InputError
from webapp.celery import LONG_QUEUE, QUICK_QUEUE, app
from webapp.config.lan import certificate
from webapp.jobs.models import Role
from webapp.jobs.worker_heartbeats import beating
from webapp.live.protocol import MAX_MESSAGE_BYTES

logger = logging.getLogger(__name__)

_STOP_WAIT_S = 8.0
_RESTART_WAIT_S = 1.0
_WORKER_NICENESS = 5  # people wait for the web process


def _take_turns_on_one_core() -> None:
    """There, every packet would wake the event loop in the middle of the detector's batch, and empty its cache."""
    if sys.platform == "linux" and len(os.sched_getaffinity(0)) == 1:
        with contextlib.suppress(OSError):  # some sandboxes have only one policy
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def _web() -> None:
    from webapp.web import protocols

    _take_turns_on_one_core()
    uvicorn.run(
        "webapp.asgi:application",
        host=settings.HOST,
        port=settings.PORT,
        ssl_certfile=certificate(settings.LAN, settings.SPEAKER_KEY_FILE.parent) if settings.LAN else None,
        forwarded_allow_ips=settings.TRUSTED_PROXIES,
        loop="uvloop",
        http=protocols.HttpProtocol,
        ws=protocols.WebSocketProtocol,
        ws_per_message_deflate=False,
        ws_max_size=4 * MAX_MESSAGE_BYTES,  # between the two limits, the consumer can still say why
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=protocols.KEEP_ALIVE_S,
        timeout_graceful_shutdown=3,
    )


def _worker(role: Role, queue: str) -> None:
    os.nice(_WORKER_NICENESS)
    # The solo pool does not fork, which macOS and torch both need.
    options = ["--pool=solo", "--without-mingle", "--without-gossip", "--without-heartbeat"]
    with beating(role):
        app.worker_main(["--quiet", "worker", f"--queues={queue}", f"--hostname={queue}@%h", *options])


def _scheduler() -> None:
    with beating(Role.SCHEDULER):
        app.start(["--quiet", "beat"])


PROCESSES: dict[str, Callable[[], object]] = {
    "web": _web,
    "quick": lambda: _worker(Role.QUICK, QUICK_QUEUE),
    "training": lambda: _worker(Role.TRAINING, LONG_QUEUE),
    "scheduler": _scheduler,
}


def require_free_port() -> None:
    try:
        family = socket.AF_INET6 if ":" in settings.HOST else socket.AF_INET
        socket.create_server((settings.HOST, settings.PORT), family=family).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"Port {settings.PORT} cannot be used ({error}). Choose another with PORT=8001.") from error


def supervise(*, when_ready: Callable[[], None]) -> None:
    """Run all the processes until Ctrl-C or SIGTERM."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    children = {name: _spawn(name) for name in PROCESSES}
    try:
        while not _web_answers() and not stop.wait(0.1):
            if children["web"].poll() is not None:
                raise InputError("The web server did not start. Its error is above.")
        if not stop.is_set():
            when_ready()
        while not stop.wait(_RESTART_WAIT_S):
            for name, child in children.items():
                if child.poll() is not None:
                    logger.error("The %s process ended with status %d. Starting it again.", name, child.returncode)
                    children[name] = _spawn(name)
    finally:
        _stop(list(children.values()))


def _spawn(name: str) -> subprocess.Popen[bytes]:
    # A group of its own, so that the terminal's Ctrl-C reaches the parent alone. Not a session: Linux shares the CPU
    # evenly among sessions, which would undo training's low priority.
    command = [sys.executable, "-P", "-m", "webapp.operations.supervised", name]
    return subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0)


def _web_answers() -> bool:
    try:
        socket.create_connection((settings.HOST, settings.PORT), timeout=1).close()
    except OSError:
        return False
    return True


def _stop(children: list[subprocess.Popen[bytes]]) -> None:
    deadline_s = time.monotonic() + _STOP_WAIT_S
    for child in children:
        child.terminate()
    for child in children:
        try:
            child.wait(max(deadline_s - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()

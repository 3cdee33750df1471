"""What each of a site's processes does."""

import contextlib
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable

from django.conf import settings

from webapp.celery import LONG_QUEUE, QUICK_QUEUE, app
from webapp.config.lan import certificate
from webapp.jobs import scheduler
from webapp.jobs.models import Role
from webapp.jobs.worker_heartbeats import beating

_WORKER_NICENESS = 5  # people wait for the web process


def _take_turns_on_one_core() -> None:
    """With one core, every packet would otherwise interrupt the detector's batch and empty its cache."""
    if sys.platform == "linux" and len(os.sched_getaffinity(0)) == 1:
        with contextlib.suppress(OSError):  # some sandboxes have only one policy
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def _web() -> None:
    import uvicorn  # imported here, to save the workers the memory

    from webapp.live.protocol import MAX_MESSAGE_BYTES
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


def _work(role: Role, queue: str, *, apps: list[str] | None = None) -> None:
    """Run the tasks of these Django apps, or of all."""
    os.nice(_WORKER_NICENESS)
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # `akylai serve` has made Django's checks, which import every view
    app.autodiscover_tasks(apps)
    # The solo pool does not fork, which macOS and torch both need.
    worker = app.Worker(
        hostname=f"{queue}@{socket.gethostname()}",
        queues=[queue],
        pool_cls="solo",
        quiet=True,
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    )
    with beating(role):
        worker.start()
    sys.exit(worker.exitcode)


def _schedule() -> None:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    scheduler.run(until=stop)


def quick_worker_and_scheduler() -> None:
    stop = threading.Event()
    scheduling = threading.Thread(target=scheduler.run, kwargs={"until": stop})
    scheduling.start()
    try:
        PROCESSES["quick"]()
    finally:
        stop.set()
        scheduling.join()


PROCESSES: dict[str, Callable[[], object]] = {
    "web": _web,
    "quick": lambda: _work(Role.QUICK, QUICK_QUEUE),
    "training": lambda: _work(Role.TRAINING, LONG_QUEUE, apps=["webapp.jobs"]),
    "scheduler": _schedule,
}

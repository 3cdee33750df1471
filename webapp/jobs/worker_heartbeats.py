"""Which workers and schedulers are alive. Each says so in the database, where every web process can see it."""

import contextlib
import importlib.util
import logging
import socket
import threading
import uuid
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from django.db import Error as DatabaseError
from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from webapp.jobs import queue
from webapp.jobs.models import Role, WorkerHeartbeat

logger = logging.getLogger(__name__)

_PERIOD_S = 10.0
_FORGOTTEN_AFTER = timedelta(days=1)


@contextlib.contextmanager
def beating(role: Role) -> Iterator[None]:
    ended = threading.Event()
    heart = threading.Thread(target=_beat, args=[role, ended], daemon=True)
    heart.start()
    try:
        yield
    finally:
        ended.set()
        heart.join(5)


def alive(*, here: bool = False) -> Counter[Role]:
    """How many processes there are in each role, anywhere or on this machine."""
    fresh = _fresh().filter(host=socket.gethostname()) if here else _fresh()
    return Counter(map(Role, fresh.values_list("role", flat=True)))


def can_train() -> bool | None:
    """Whether a training worker, on any machine, has the `train` extra. None if no training worker is running."""
    answers = list(_fresh().filter(role=Role.TRAINING).values_list("can_train", flat=True))
    return any(answers) if answers else None


def can_train_here() -> bool:
    return all(importlib.util.find_spec(name) for name in ("torch", "onnx"))


def _fresh() -> QuerySet[WorkerHeartbeat]:
    return WorkerHeartbeat.objects.filter(seen_at__range=queue.recently())


def _beat(role: Role, ended: threading.Event) -> None:
    heartbeat = WorkerHeartbeat(uuid.uuid4(), role=role, host=socket.gethostname(), can_train=can_train_here())
    while not ended.is_set():
        try:
            heartbeat.seen_at = timezone.now()
            heartbeat.save()
            queue.clear_scratch()  # each machine has its own, so this cannot be a task for any one worker
        except DatabaseError as error:
            logger.warning("The %s process cannot write to the database: %s", role, error)
            connection.close()
        ended.wait(_PERIOD_S)
    with contextlib.suppress(DatabaseError):
        WorkerHeartbeat.objects.filter(seen_at__lt=timezone.now() - _FORGOTTEN_AFTER).delete()
        heartbeat.delete()
    connection.close()

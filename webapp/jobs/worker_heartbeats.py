"""Which workers and schedulers are alive. Each says so in the database, where every web process can see it."""

import contextlib
import logging
import socket
import threading
import uuid
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from django.db import Error as DatabaseError
from django.db import connection
from django.utils import timezone

from webapp.jobs import queue
from webapp.jobs.models import Pulse, Role

logger = logging.getLogger(__name__)

_PERIOD_S = 10.0
_FORGOTTEN_AFTER = timedelta(days=1)


@contextlib.contextmanager
def pulsing(role: Role) -> Iterator[None]:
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
    fresh = Pulse.objects.filter(seen_at__gt=timezone.now() - queue.STALE_AFTER)
    fresh = fresh.filter(host=socket.gethostname()) if here else fresh
    return Counter(map(Role, fresh.values_list("role", flat=True)))


def _beat(role: Role, ended: threading.Event) -> None:
    pulse = Pulse(uuid.uuid4(), role=role, host=socket.gethostname())
    while not ended.is_set():
        try:
            pulse.seen_at = timezone.now()
            pulse.save()
            queue.clear_scratch()  # each machine has its own, so this cannot be a task for any one worker
        except DatabaseError as error:
            logger.warning("The %s process cannot write to the database: %s", role, error)
            connection.close()
        ended.wait(_PERIOD_S)
    with contextlib.suppress(DatabaseError):
        Pulse.objects.filter(seen_at__lt=timezone.now() - _FORGOTTEN_AFTER).delete()
        pulse.delete()
    connection.close()

"""What is wrong with the site just now, if anything."""

from collections.abc import Callable

from django.db import Error as DatabaseError
from django.utils.translation import gettext as _
from kombu.exceptions import OperationalError

from webapp.jobs import queue, worker_heartbeats
from webapp.jobs.models import Role
from webapp.storage.backend import store


def ailments() -> dict[str, str]:
    """By each part's name: its fault in words for the organiser, or an empty text."""
    try:
        alive = worker_heartbeats.alive()
    except DatabaseError:
        return {"database": _("The database cannot be reached.")}
    broker = _("The workers' broker cannot be reached. Recordings are stored, and wait.")
    storage = _("The disk is full, or the storage cannot be reached. New recordings wait on the phones.")
    return {
        "database": "",
        "broker": broker if _fails(queue.reach_broker) else "",
        "storage": storage if _fails(store.require_room) else "",
        **{role.value: "" if alive[role] else str(role.label) for role in Role},
    }


def _fails(attempt: Callable[[], None]) -> bool:
    try:
        attempt()
    except (OperationalError, OSError):
        return True
    return False

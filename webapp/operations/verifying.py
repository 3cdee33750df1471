"""Checks the stored files against the database."""

import hashlib
from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from kws import Detector
from kws.errors import InputError
from kws.progress import Progress, Report
from webapp.corpus.models import Clip
from webapp.installation.storage_owner import FOLDERS
from webapp.operations import inventory
from webapp.operations.inventory import Entry
from webapp.storage.backend import read_whole, store

_IN_FLIGHT = timedelta(hours=1)  # a file is written before its row


@dataclass(frozen=True, slots=True)
class Findings:
    checked: int
    faults: dict[str, str]  # by file name
    strays: list[str]  # files that no row names, as a crash leaves them


def verify(report: Report) -> Findings:
    deadline, total = timezone.now() - _IN_FLIGHT, max(Clip.objects.count(), 1)
    strays = {name for folder in FOLDERS for name, written in store.walk(folder) if written < deadline}
    checked, faults = 0, {}
    for entry, fault in inventory.overlapped(lambda entry: (entry, _fault(entry)), inventory.entries()):
        strays.discard(entry.name)
        checked += entry.kind != "features"
        report(Progress("Reading files", checked / total))
        if fault:
            faults[entry.name] = fault
    if faults or strays:  # the site may be running, and have erased or added rows meanwhile
        named = {entry.name for entry in inventory.entries() if entry.name in faults or entry.name in strays}
        faults, strays = {name: faults[name] for name in faults if name in named}, strays - named
    return Findings(checked, faults, sorted(strays))


def _fault(entry: Entry) -> str:
    try:
        if entry.kind == "audio" and hashlib.sha256(read_whole(entry.name)).hexdigest() != entry.sha256:
            return "its content has changed"
        if entry.kind == "export" and store.size(entry.name) != entry.size:
            return "its size has changed"
        if entry.kind == "model":
            Detector(read_whole(entry.name))
    except FileNotFoundError:
        return "it is missing"
    except InputError:
        return "it does not load"
    return ""

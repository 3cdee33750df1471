"""All that people and staff have taken back, in a text file apart from the database, so that no backup can undo it.

Lines are only ever added. They name speakers by their keyed hash.
"""

import contextlib
import logging
import os
import re
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from itertools import chain, pairwise
from pathlib import Path
from typing import TypeAlias

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from kws.errors import InputError
from webapp.corpus.models import Erasure, Export, ListCopy, Removal, Speaker
from webapp.corpus.permitted import BARRING_REASONS

logger = logging.getLogger(__name__)

BLOCKED = "blocked"

_TITLE = "# Akylai's list of withdrawals. `akylai restore` needs the newest copy."
_TIME = "%Y-%m-%dT%H:%M:%S.%f%z"
_CATCH_UP = timedelta(days=1)  # a copy that was out of reach for longer is completed by the next backup
_EVER = datetime.min.replace(year=2000, tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class ClipBarred:
    uid: uuid.UUID
    reason: str  # of its rejection, or `BLOCKED`
    at: datetime


@dataclass(frozen=True, slots=True)
class ImportMadePrivate:
    origin_id: int
    at: datetime


@dataclass(frozen=True, slots=True)
class ReleaseErased:
    slug: str
    number: int


# These have no row of their own, so a copy that misses one is completed from the site's own list.
StaffDecision: TypeAlias = ClipBarred | ImportMadePrivate | ReleaseErased
Listed: TypeAlias = Erasure | Speaker | Removal | Export | StaffDecision


@dataclass(slots=True)
class Withdrawals:
    speakers: set[str] = field(default_factory=set)
    clips: set[tuple[str, uuid.UUID]] = field(default_factory=set)
    unpublished: set[tuple[str, datetime]] = field(default_factory=set)
    removals: set[tuple[str, str, date]] = field(default_factory=set)  # the public list's alias, clip and day
    releases: set[tuple[str, int]] = field(default_factory=set)  # the numbers used, so that none is used again
    decisions: set[StaffDecision] = field(default_factory=set)


def note(rows: Iterable[Listed]) -> None:
    """Add these once their transaction commits."""
    if lines := _as_lines(rows):
        transaction.on_commit(lambda: _to_every_copy(_append, lines), robust=True)


def catch_up() -> None:
    """Add the last day's lines to any copy that missed them: after a crash, a full disk, or on another machine."""
    if lines := _lines(since=timezone.now() - _CATCH_UP):
        _to_every_copy(_complete, lines)


def keep_copy(path: Path) -> None:
    _complete([], path)
    if path != settings.WITHDRAWALS_FILE:
        ListCopy.objects.get_or_create(path=str(path.resolve()))
    _complete(_lines(since=_EVER), path)


def read(paths: list[Path]) -> Withdrawals:
    found = Withdrawals()
    for path in paths:
        lines = [" ".join(line.split()) for line in _text(path).lower().splitlines()]
        if not any(lines):
            raise InputError(f"{path} is empty, so it is not a whole list of withdrawals.")
        in_order = sorted(set(lines))
        # A write that was cut short is made again in full.
        torn = {line for line, following in pairwise(in_order) if following.startswith(line)}
        for number, line in enumerate(lines, 1):
            try:
                _parse(line.partition("#")[0].split(), found)
            except ValueError:
                if line not in torn:
                    message = f"Line {number} of {path} is damaged. Mend it from another copy, or else delete it."
                    raise InputError(message) from None
    return found


def _parse(words: list[str], found: Withdrawals) -> None:
    match words:
        case []:
            pass
        case ["speaker", key] if _is_key(key):
            found.speakers.add(key)
        case ["clip", key, uid] if _is_key(key):
            found.clips.add((key, uuid.UUID(uid)))
        case ["unpublished", key, time] if _is_key(key):
            found.unpublished.add((key, _time(time)))
        case ["removed", alias, *clip, day] if re.fullmatch("[0-9a-f]{12}( [0-9a-f-]{25})?", " ".join([alias, *clip])):
            found.removals.add((alias, "".join(clip), date.fromisoformat(day)))
        case ["release", slug, number] if _is_release(slug, number):
            found.releases.add((slug, int(number)))
        case ["erased", slug, number] if _is_release(slug, number):
            found.decisions.add(ReleaseErased(slug, int(number)))
        case ["barred", uid, reason, time] if reason in (*BARRING_REASONS, BLOCKED):
            found.decisions.add(ClipBarred(uuid.UUID(uid), reason, _time(time)))
        case ["private", number, time] if re.fullmatch("[0-9]{1,9}", number):
            found.decisions.add(ImportMadePrivate(int(number), _time(time)))
        case _:
            raise ValueError


def _is_key(word: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{32}", word))


def _is_release(slug: str, number: str) -> bool:
    return bool(re.fullmatch(r"[a-z0-9_-]+ [0-9]{1,9}", f"{slug} {number}"))


def _time(word: str) -> datetime:
    return datetime.strptime(word.upper(), _TIME)


def _line(row: Listed) -> str:
    match row:
        case Erasure():
            return f"clip {row.speaker_key} {row.clip_uid.hex}" if row.clip_uid else f"speaker {row.speaker_key}"
        case Speaker():
            return f"unpublished {row.key} {row.publication_revoked_at:{_TIME}}"
        case Removal():
            return " ".join(filter(None, ["removed", row.alias, row.clip, str(row.day)]))
        case Export():
            return f"release {row.wake_word.slug} {row.release}"
        case ReleaseErased():
            return f"erased {row.slug} {row.number}"
        case ClipBarred():
            return f"barred {row.uid.hex} {row.reason} {row.at:{_TIME}}"
        case ImportMadePrivate():
            return f"private {row.origin_id} {row.at:{_TIME}}"


def _lines(*, since: datetime) -> list[str]:
    rows: Iterable[Listed] = chain(
        Erasure.objects.filter(asked_at__gte=since).order_by("pk").iterator(),
        Speaker.objects.filter(publication_revoked_at__gte=since),
        Removal.objects.filter(day__gte=since.date()).iterator(),
        Export.objects.exclude(release=None).select_related("wake_word"),
        sorted(_listed_decisions(), key=_line),
    )
    return _as_lines(rows)


def _listed_decisions() -> set[StaffDecision]:
    """Unlike `read`, this passes over damage, which must not keep other lines from the copies."""
    found = Withdrawals()
    with contextlib.suppress(OSError):
        for line in _text(settings.WITHDRAWALS_FILE).lower().splitlines():
            with contextlib.suppress(ValueError):
                _parse(line.split(), found)
    return found.decisions


def _as_lines(rows: Iterable[Listed]) -> list[str]:
    """Expiry is left out, since a restore works it out from the date."""
    return [_line(row) for row in rows if not (isinstance(row, Erasure | Removal) and row.expired)]


def _to_every_copy(write: Callable[[list[str], Path], None], lines: list[str]) -> None:
    """A failure here must not stop a withdrawal."""
    copies = filter(os.path.exists, ListCopy.objects.values_list("path", flat=True))  # some are on other machines
    for path in (settings.WITHDRAWALS_FILE, *map(Path, copies)):
        try:
            write(lines, path)
        except OSError as error:
            logger.error("The list of withdrawals was not updated: %s", error)


def _complete(lines: list[str], path: Path) -> None:
    known = set(_text(path).splitlines()) if path.exists() else set()
    _append([line for line in lines if line not in known], path)


def _append(lines: list[str], path: Path) -> None:
    with path.open("ab+") as file:
        if not (size := file.tell()):
            lines = [_TITLE, *lines]
        elif os.pread(file.fileno(), 1, size - 1) != b"\n":
            lines = ["", *lines]
        file.write("".join(f"{line}\n" for line in lines).encode())
        file.flush()
        os.fsync(file.fileno())


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace")

"""Keeping exports within the rule of `permitted` when something changes.

What staff can still undo only takes an export offline. What is final recalls it: the file is erased, and a release is
rebuilt without the clips.
"""

import contextlib
from collections.abc import Collection, Iterable, Iterator
from functools import partial

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from webapp.campaigns.models import WakeWord
from webapp.campaigns.words import lock_word
from webapp.corpus import permitted, withdrawal_list
from webapp.corpus.exports import card, contents, removals
from webapp.corpus.exports.contents import Holding
from webapp.corpus.models import Clip, Export, Origin, Speaker
from webapp.corpus.models.erasures import Bar
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.storage.backend import store


@contextlib.contextmanager
def rechecking() -> Iterator[None]:
    """A transaction that may bar clips or permit them again. At its end, each export is online or not to match."""
    with transaction.atomic():
        _lock_words()
        yield
        barred = permitted.barred(Clip.objects.all())
        Bar.objects.exclude(clip__in=barred).delete()
        Bar.objects.bulk_create(Bar(clip_id=pk) for pk in barred.filter(bar=None).values_list("pk", flat=True))
        for export in Export.objects.filter(internal=False).exclude(file_name=""):
            Export.objects.filter(pk=export.pk).update(offline=contents.breaks_the_rule(export))


def holding(clips: QuerySet[Clip]) -> QuerySet[Export]:
    """The exports that hold any of these clips: those with a file, and those that are yet to be written."""
    return Export.objects.filter(pk__in=Holding.objects.filter(clip__in=clips).values("export"))


def stop_writing(exports: QuerySet[Export]) -> None:
    """Call this before taking a wake word's lock: a job locks its own row first."""
    queue.restart(Job.objects.filter(exports__in=exports))


def recall(clips: QuerySet[Clip], *, keep_internal: bool = False) -> None:
    """Erase the exports that hold these clips, and have the releases among them rebuilt without. See `stop_writing`."""
    _lock_words()
    exports = holding(clips).filter(internal=False) if keep_internal else holding(clips)
    _replace(exports)
    Holding.objects.filter(clip__in=clips, export__in=exports).delete()
    # The wait before a rebuild starts again, so that a burst of withdrawals gives one.
    Export.objects.awaiting_rebuild().filter(wake_word__in=clips.values("wake_word")).update(recalled_at=timezone.now())


@transaction.atomic
def set_may_publish(speaker: Speaker, allowed: bool) -> None:
    """The volunteer's explicit choice. Nothing else changes it."""
    row, clips = Speaker.objects.filter(pk=speaker.pk), speaker.clips.all()
    if allowed:
        row.update(may_publish=True)
    elif row.filter(may_publish=True).exists():
        stop_writing(holding(clips).filter(internal=False))
        recall(clips, keep_internal=True)
        row.update(may_publish=False, publication_revoked_at=timezone.now())
        removals.list_speakers(row)
        withdrawal_list.note(row)
    speaker.may_publish = allowed


@transaction.atomic
def import_changed(origin: Origin, *, was_republished: bool) -> list[str]:
    """Call this once an import's record is saved. Returns what became of the releases, for the organiser."""
    clips = origin.clips.all()
    public = holding(clips).filter(internal=False)
    online, releases = set(Export.objects.online()), set(public.exclude(release=None))
    if was_republished and not origin.republish:
        stop_writing(public)
        recall(clips, keep_internal=True)
        removals.list_import(origin)
        withdrawal_list.note([withdrawal_list.ImportMadePrivate(origin.pk, timezone.now())])
    elif origin.republish:
        misquoting = public.filter(
            pk__in=[each.pk for each in public.exclude(file_name="") if card.misquotes(each, origin)]
        )
        stop_writing(public)
        _lock_words()
        _replace(misquoting)
    with rechecking():
        pass
    replaced = releases - set(public)
    said, for_good = [], superseded(replaced)
    if rebuilt := replaced - for_good:
        said.append(_("Offline until they are rebuilt, in a few minutes: %(what)s.") % {"what": names(rebuilt)})
    if for_good:
        said.append(_("Offline for good, since a later release replaces them: %(what)s.") % {"what": names(for_good)})
    return [*said, *changes_since(online - replaced)]


def changes_since(online: set[Export]) -> list[str]:
    """Which releases have gone offline or come back since these were online, in words for staff."""
    now_online, said = set(Export.objects.online()), []
    gone = online - now_online
    for_good = superseded(gone)
    if rebuilt := gone - for_good:
        message = _("Taken offline: %(what)s. Unless you undo this within an hour, they are rebuilt without the clips.")
        said.append(message % {"what": names(rebuilt)})
    if for_good:
        message = _("Taken offline: %(what)s. Unless you undo this within an hour, a later release replaces them.")
        said.append(message % {"what": names(for_good)})
    if back := now_online - online:
        said.append(_("Public again: %(what)s.") % {"what": names(back)})
    return said


@transaction.atomic
def erase(exports: Iterable[Export]) -> None:
    """Staff's own erasure, after which nothing is rebuilt."""
    for export in exports:
        queue.cancel(Job.objects.filter(exports=export))
        lock_word(export.wake_word)
        export.refresh_from_db()
        _erase_file(export)
        if export.release:
            withdrawal_list.note([withdrawal_list.ReleaseErased(export.wake_word.slug, export.release)])


def names(releases: Iterable[Export]) -> str:
    return ", ".join(release.release_name for release in sorted(releases, key=lambda release: release.pk))


def superseded(recalled: Collection[Export]) -> set[Export]:
    """Those of these releases that are not rebuilt: under the next number, an older one would pass for the newest."""
    together = Export.objects.filter(pk__in=[release.pk for release in recalled])
    others = Export.objects.online() | Export.objects.awaiting_rebuild() | together

    def has_a_later(release: Export) -> bool:
        later = Q(release__gt=release.release) | Q(release=None, replaces__gt=release.release)
        return others.filter(
            later, wake_word=release.wake_word, format=release.format, licence=release.licence
        ).exists()

    return set(filter(has_a_later, recalled))


def _lock_words() -> None:
    for word in WakeWord.objects.order_by("pk"):
        lock_word(word)


def _replace(exports: QuerySet[Export]) -> None:
    """Erase their files. A release hands its clips on to a new export, which `rebuilding` will write and publish."""
    written = list(exports.exclude(file_name="").select_related("wake_word").order_by("-release"))
    for_good = superseded([export for export in written if export.release])
    for export in written:
        if export.release and export not in for_good:
            alike = {name: getattr(export, name) for name in ("wake_word", "format", "licence", "made_by")}
            successor = Export.objects.create(**alike, replaces=export.release, recalled_at=timezone.now())
            Holding.objects.filter(export=export).update(export=successor)
        _erase_file(export)


def _erase_file(export: Export) -> None:
    """The row stays, as the record that it was made."""
    Export.objects.filter(pk=export.pk).update(file_name="", erased_at=timezone.now())
    export.clips.clear()
    if export.file_name:
        transaction.on_commit(partial(store.delete, export.file_name))

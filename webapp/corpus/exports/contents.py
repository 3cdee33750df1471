"""Which clips an export holds, and erasing it when one of them may no longer be there."""

from collections.abc import Iterable
from functools import partial
from itertools import islice

from django.db import transaction
from django.db.models import Max, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from kws.errors import InputError
from webapp.campaigns.models import WakeWord
from webapp.campaigns.words import lock_word
from webapp.corpus import identity, withdrawal_list
from webapp.corpus.choices import Kind
from webapp.corpus.manifests import usable_clips
from webapp.corpus.models import Clip, Export, Removal, Speaker
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.storage.backend import store

_BATCH = 2000


@transaction.atomic
def choose_clips(export: Export) -> None:
    """Fix what the export holds. From here on, erasing any of it erases the export."""
    lock_word(export.wake_word)
    clips = usable_clips(export.wake_word)
    if not export.internal:
        licensed = Q(kind=Kind.IMPORTED, origin__licence__gt="")
        clips = clips.filter(Q(origin=None, speaker__may_publish=True) | licensed | Q(kind=Kind.SYNTHETIC))
    if not clips.exists():
        raise InputError(
            _("There is nothing to export: a clip must be accepted, and its publication agreed or licensed.")
        )
    Holding = Export.clips.through
    Holding.objects.filter(export=export).delete()
    ids = clips.values_list("pk", flat=True).iterator()
    while batch := list(islice(ids, _BATCH)):
        Holding.objects.bulk_create(Holding(export_id=export.pk, clip_id=pk) for pk in batch)
    give_aliases(Speaker.objects.filter(pk__in=clips.values("speaker")))


def give_aliases(to: QuerySet[Speaker]) -> None:
    """From then on they may be in someone's download, so what they take back goes on the public list."""
    unnamed = to.filter(alias="").exclude(split="").only("key", "split")
    while speakers := list(unnamed[:_BATCH]):
        for speaker in speakers:
            speaker.alias = identity.alias_of(speaker)
        Speaker.objects.bulk_create(speakers, update_conflicts=True, update_fields=["alias"], unique_fields=["id"])


@transaction.atomic
def publish(export: Export) -> int:
    """Give a finished export the word's next release number, and with it a public address."""
    lock_word(export.wake_word)
    export.refresh_from_db()
    if export.internal or not export.file_name:
        raise InputError(_("Only a finished export of clips that may be published can become a release."))
    if export.release is None:
        export.release = (export.wake_word.exports.aggregate(last=Max("release"))["last"] or 0) + 1
        export.save(update_fields=["release"])
        withdrawal_list.note([export])
    return export.release


def stop_exports_of(clips: QuerySet[Clip]) -> None:
    """Call this before taking a wake word's lock: a job locks its own row first."""
    queue.restart(Job.objects.filter(exports__clips__in=clips))


def recall(clips: QuerySet[Clip], *, whole_speaker: Speaker | None = None, keep_internal: bool = False) -> None:
    """Erase the exports that hold these clips, and tell those who downloaded one. Hold the wake words' locks."""
    exports = Export.objects.filter(pk__in=Export.objects.filter(clips__in=clips).exclude(file_name="").values("pk"))
    erase(exports.exclude(internal=True) if keep_internal else exports)
    if whole_speaker:
        aliases = Speaker.objects.filter(pk=whole_speaker.pk).exclude(alias="").values_list("alias", flat=True)
        removals = [Removal(alias=alias) for alias in aliases]
    else:
        exported = clips.exclude(speaker__alias="").values_list("speaker__alias", "uid")
        removals = [Removal(alias=alias, clip=identity.exported_id(alias, uid)) for alias, uid in exported]
    withdrawal_list.note(Removal.objects.bulk_create(removals))


@transaction.atomic
def set_may_publish(speaker: Speaker, allowed: bool) -> None:
    row, clips = Speaker.objects.filter(pk=speaker.pk), speaker.clips.all()
    if allowed:
        row.update(may_publish=True)
    elif row.filter(may_publish=True).exists():
        stop_exports_of(clips)
        for word in WakeWord.objects.filter(pk__in=clips.values("wake_word")):
            lock_word(word)
        row.update(may_publish=False, publication_revoked_at=timezone.now())
        recall(clips, whole_speaker=speaker, keep_internal=True)
        withdrawal_list.note(row)
    speaker.may_publish = allowed


def erase(exports: Iterable[Export]) -> None:
    """The row stays, as the record that it was made."""
    for export in exports:
        Export.objects.filter(pk=export.pk).update(file_name="", erased_at=timezone.now())
        export.clips.clear()
        if export.file_name:
            transaction.on_commit(partial(store.delete, export.file_name))

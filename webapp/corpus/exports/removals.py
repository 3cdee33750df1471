"""The public removal list, which tells those who have downloaded an export what to delete."""

from django.db.models import Max, QuerySet
from django.utils import timezone

from webapp.corpus import identity, withdrawal_list
from webapp.corpus.models import Clip, Export, Origin, Removal, Speaker


def list_speakers(speakers: QuerySet[Speaker], *, expired: bool = False) -> None:
    _add({(alias, "") for alias in speakers.exclude(alias="").values_list("alias", flat=True)}, expired=expired)


def list_clips(clips: QuerySet[Clip], *, expired: bool = False) -> None:
    exported = clips.exclude(speaker__alias="").values_list("speaker__alias", "uid")
    _add({(alias, identity.exported_id(alias, uid)) for alias, uid in exported}, expired=expired)


def list_import(origin: Origin) -> None:
    """One line for each of its speakers, or for each clip if the speaker is in another import too."""
    elsewhere = Clip.objects.exclude(origin=origin).values("speaker")
    list_speakers(Speaker.objects.filter(pk__in=origin.clips.values("speaker")).exclude(pk__in=elsewhere))
    list_clips(origin.clips.filter(speaker__in=elsewhere))


def _add(lines: set[tuple[str, str]], *, expired: bool) -> None:
    """A data card says to delete what is listed from its own day on. So a line is repeated only for a newer export."""
    if not lines:
        return
    newest = Export.objects.aggregate(at=Max("created_at"))["at"]
    standing = Removal.objects.filter(day__gte=timezone.localdate(newest)) if newest else Removal.objects.all()
    listed = set(standing.values_list("alias", "clip"))
    new = [(alias, clip) for alias, clip in sorted(lines - listed) if (alias, "") not in listed]
    withdrawal_list.note(Removal.objects.bulk_create(Removal(alias=a, clip=clip, expired=expired) for a, clip in new))

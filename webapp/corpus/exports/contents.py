"""Which clips an export holds, and making it a release."""

from django.db import connection, transaction
from django.db.models import Max, QuerySet
from django.utils.translation import gettext as _

from kws.errors import InputError
from webapp.campaigns.models import WakeWord
from webapp.campaigns.words import lock_word
from webapp.corpus import identity, permitted, withdrawal_list
from webapp.corpus.manifests import usable_clips
from webapp.corpus.models import Clip, Export, Origin, Speaker

Holding = Export.clips.through

_BATCH = 2000


@transaction.atomic
def choose_clips(export: Export) -> None:
    """Fix what the export holds. From here on, erasing any of it erases the export."""
    lock_word(export.wake_word)
    clips, held = usable_clips(export.wake_word), Holding.objects.filter(export=export)
    if not export.internal:
        # Someone who took their permission back meanwhile stays out, or toggling it could restart the job for ever.
        clips = permitted.publishable(clips).exclude(speaker__publication_revoked_at__gt=export.created_at)
    if export.replaces:  # a rebuild adds nothing that staff have not chosen to publish
        held.exclude(clip__in=clips).delete()
    else:
        held.delete()
        _hold(export, clips)
    if not held.exists():
        raise InputError(
            _(
                "There is nothing to export. A clip must be accepted, and its speaker must allow publishing or its "
                "import must be marked «may be republished»."
            )
        )
    give_aliases(Speaker.objects.filter(pk__in=export.clips.values("speaker")))


def _hold(export: Export, clips: QuerySet[Clip]) -> None:
    """In one statement: uploads wait for this transaction, and the ORM would make an object for each clip."""
    ids, parameters = clips.values("pk").query.sql_with_params()
    with connection.cursor() as cursor:
        insert = f"INSERT INTO {Holding._meta.db_table} (export_id, clip_id) SELECT %s, chosen.* FROM ({ids}) chosen"
        cursor.execute(insert, [export.pk, *parameters])


def give_aliases(to: QuerySet[Speaker]) -> None:
    """A speaker with an alias may be in someone's download, so what they take back goes on the public list."""
    unnamed = to.filter(alias="").exclude(split="").only("key", "split")
    while speakers := list(unnamed[:_BATCH]):
        for speaker in speakers:
            speaker.alias = identity.alias_of(speaker)
        Speaker.objects.bulk_create(speakers, update_conflicts=True, update_fields=["alias"], unique_fields=["id"])


def breaks_the_rule(export: Export) -> bool:
    forbidden = permitted.barred if export.internal else permitted.unpublishable
    return forbidden(export.clips.all()).exists()


def unconfirmed_imports(export: Export) -> QuerySet[Origin]:
    return Origin.objects.filter(republish=False, pk__in=export.clips.values("origin")).order_by("pk")


def why_not_public(export: Export) -> str:
    """What keeps this export from being a release, in words for the organiser, or nothing."""
    if export.internal or not export.file_name:
        return _("Only a finished export of clips that may be published can become a release.")
    if names := ", ".join(f"«{origin}»" for origin in unconfirmed_imports(export)):
        return _(
            "It holds imported audio that is not marked «may be republished»: %(names)s. If the licence allows it, "
            "tick that under «Imports». Otherwise erase this export and make a new one."
        ) % {"names": names}
    if breaks_the_rule(export):
        return _(
            "It holds a blocked speaker, or a clip that was rejected as a child's or as abuse. Unless that is undone "
            "within the hour, the file is erased, and a release is rebuilt without them."
        )
    return ""


def next_release(word: WakeWord) -> int:
    return int(word.exports.aggregate(last=Max("release"))["last"] or 0) + 1


@transaction.atomic
def publish(export: Export) -> int:
    """Give a finished export the word's next release number, and with it a public address."""
    lock_word(export.wake_word)
    export.refresh_from_db()
    if reason := why_not_public(export):
        raise InputError(f"{export}: {reason}")
    if export.release is None:
        export.release = next_release(export.wake_word)
        export.save(update_fields=["release"])
        withdrawal_list.note([export])
    return export.release

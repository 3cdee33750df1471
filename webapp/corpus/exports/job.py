"""The export job: a data set with its card, as one tar file."""

import uuid
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from kws.errors import InputError
from kws.formats.exporting import CARD, WRITERS, Writer, export
from kws.formats.shared.output import Output, TarOutput
from kws.formats.shared.writing import Recordings, Skip
from kws.manifest import Segment
from webapp.campaigns.models import WakeWord
from webapp.campaigns.words import lock_word
from webapp.corpus import files, identity
from webapp.corpus.exports import card, contents
from webapp.corpus.manifests import segments_of, usable_clips
from webapp.corpus.models import Export
from webapp.jobs import queue
from webapp.jobs.models import Job, JobKind
from webapp.jobs.running import Interrupted, Run
from webapp.storage.backend import ScratchFile, store

_WRITING = 0.9  # of the job's progress
_REPORT_EVERY = 20  # clips


@transaction.atomic
def start_export(word: WakeWord, *, format: str, internal: bool, licence: str, made_by: str) -> Job:
    return queue_export(word.exports.create(format=format, internal=internal, licence=licence, made_by=made_by))


def queue_export(row: Export) -> Job:
    row.job, _created = queue.enqueue(JobKind.EXPORT, str(row), export_id=row.pk)
    row.save(update_fields=["job"])
    return row.job


def run_export(run: Run, *, export_id: int) -> None:
    # After «Try again», it is another job.
    if not Export.objects.filter(pk=export_id, file_name="", erased_at=None).update(job=run.job):
        raise InputError(_("This export has been finished or erased. Make a new one."))
    row = Export.objects.select_related("wake_word").get(pk=export_id)
    contents.choose_clips(row)
    total = row.clips.count()

    def recordings() -> Iterator[list[Segment]]:
        segments = segments_of(
            row.clips.all(), "uid", "speaker__alias", scratch=run.job.scratch, with_features=row.format == "features"
        )
        for done, (segment, clip) in enumerate(segments):
            if done % _REPORT_EVERY == 0:
                run.report(gettext_noop("Writing"), _WRITING * done / total)
            name = identity.exported_id(clip.speaker__alias, clip.uid)
            yield [
                replace(segment, id=name, speaker=clip.speaker__alias, recording=replace(segment.recording, id=name))
            ]

    writer = Writer(_write_features) if row.format == "features" else WRITERS[row.format]
    title, packed = f"«{row.wake_word}», {timezone.localdate()}", run.job.scratch / "export.tar"
    with closing(TarOutput(run.job.scratch / row.name, packed)) as output:
        card.write_speakers(row, output.folder / "speakers.csv")
        written = export(
            recordings(), output, writer=writer, title=title, licence=card.licences(row), notes=card.notes(row)
        )
    run.report(gettext_noop("Storing"), _WRITING)
    with ScratchFile(packed) as content:
        size, file_name = content.size, store.save(f"exports/{uuid.uuid4().hex}.tar", content)
    try:
        with run.publishing():
            lock_word(row.wake_word)
            if row.clips.count() != total or contents.breaks_the_rule(row):
                raise Interrupted  # something was withdrawn meanwhile: write it again without
            Export.objects.filter(pk=row.pk).update(
                file_name=file_name, size=size, clip_count=written.clips, card_offset=output.offsets[CARD]
            )
            run.job.outcome = " ".join(filter(None, [written.summary, _conclude(row, total)]))
            run.job.result_url = reverse("admin:corpus_export_changelist")
    except Interrupted:
        store.delete(file_name)
        raise


def _conclude(row: Export, chosen: int) -> str:
    """Publish a rebuild. Of another export, say how much it had to leave out."""
    if row.replaces:
        return _("Published as release %(new)d, in place of release %(old)d.") % {
            "new": contents.publish(row),
            "old": row.replaces,
        }
    count = 0 if row.internal else usable_clips(row.wake_word).count() - chosen
    message = _(
        "Accepted clips left out, because their speaker does not allow publishing or their import is not marked "
        "«may be republished»: %(count)d."
    )
    return message % {"count": count} if count > 0 else ""


def _write_features(recordings: Recordings, out: Output, skip: Skip) -> None:
    from kws.formats.feature_table import (  # pyarrow is 40 MB that nothing else here needs
        FeatureRow,
        rows_of,
        write_table,
    )

    def rows() -> Iterator[FeatureRow]:
        for [segment] in recordings:
            stored = files.stored_features(segment.recording.path)
            yield from rows_of([[segment]], skip) if stored is None else [FeatureRow(segment.id, segment, stored)]

    write_table(rows(), out.folder / "features.parquet")

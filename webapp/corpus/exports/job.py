"""The export job: a data set with its card, as one tar file."""

import tarfile
import uuid
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from kws.errors import InputError
from kws.formats.exporting import WRITERS, Writer, export, files_below
from kws.formats.shared.tar_streams import add_member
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


@transaction.atomic
def start_export(word: WakeWord, *, format: str, internal: bool, licence: str, made_by: str) -> Job:
    return queue_export(word.exports.create(format=format, internal=internal, licence=licence, made_by=made_by))


def queue_export(row: Export) -> Job:
    row.job, _created = queue.enqueue(JobKind.EXPORT, f"{row.wake_word}, {row.format} (#{row.pk})", export_id=row.pk)
    row.save(update_fields=["job"])
    return row.job


def run_export(run: Run, *, export_id: int) -> None:
    # After «Try again», it is another job.
    if not Export.objects.filter(pk=export_id, file_name="", erased_at=None).update(job=run.job):
        raise InputError(_("This export has been finished or erased. Make a new one."))
    row = Export.objects.select_related("wake_word").get(pk=export_id)
    contents.choose_clips(row)
    total, folder = row.clips.count(), run.job.scratch / row.name

    def recordings() -> Iterator[list[Segment]]:
        segments = segments_of(
            row.clips.all(), "uid", "speaker__alias", scratch=run.job.scratch, with_features=row.format == "features"
        )
        for done, (segment, clip) in enumerate(segments):
            run.report("Writing", 0.8 * done / total)
            name = identity.exported_id(clip.speaker__alias, clip.uid)
            yield [
                replace(segment, id=name, speaker=clip.speaker__alias, recording=replace(segment.recording, id=name))
            ]

    folder.mkdir()
    card.write_speakers(row, folder / "speakers.csv")
    writer = Writer(_write_features) if row.format == "features" else WRITERS[row.format]
    title = f"«{row.wake_word}», {timezone.localdate()}"
    written = export(
        recordings(), folder, writer=writer, title=title, licence=card.licences(row), notes=card.notes(row)
    )
    packed = _pack(folder, run, total)
    with ScratchFile(packed) as content:
        size, file_name = content.size, store.save(f"exports/{uuid.uuid4().hex}.tar", content)
    try:
        with run.publishing():
            lock_word(row.wake_word)
            if row.clips.count() != total or contents.breaks_the_rule(row):
                raise Interrupted  # something was withdrawn meanwhile: write it again without
            Export.objects.filter(pk=row.pk).update(file_name=file_name, size=size, clip_count=written.clips)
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


def _write_features(recordings: Recordings, out: Path, skip: Skip) -> None:
    from kws.formats.feature_table import (  # pyarrow is 40 MB that nothing else here needs
        FeatureRow,
        rows_of,
        write_table,
    )

    def rows() -> Iterator[FeatureRow]:
        for [segment] in recordings:
            stored = files.stored_features(segment.recording.path)
            yield from rows_of([[segment]], skip) if stored is None else [FeatureRow(segment.id, segment, stored)]

    write_table(rows(), out / "features.parquet")


def _pack(folder: Path, run: Run, total: int) -> Path:
    """Each file is removed once it is in the archive, so that the disk holds the audio only once."""
    packed = folder.with_name("export.tar")
    with tarfile.open(packed, "w") as archive:
        for done, path in enumerate(files_below(folder)):
            run.report("Packing", 0.8 + 0.2 * min(done / total, 1))
            with path.open("rb") as file:
                add_member(archive, str(path.relative_to(folder.parent)), file, path.stat().st_size)
            path.unlink()
    return packed

"""The export job: a data set with its card, as one tar file."""

import csv
import tarfile
import uuid
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from kws.formats.exporting import WRITERS, Writer, export, files_below
from kws.formats.shared.tar_streams import add_member
from kws.formats.shared.writing import Recordings, Skip
from kws.manifest import Segment
from webapp.campaigns.models import WakeWord
from webapp.campaigns.words import lock_word
from webapp.corpus import files, identity
from webapp.corpus.exports import contents
from webapp.corpus.manifests import segments_of, usable_clips
from webapp.corpus.models import Export, Origin, Speaker
from webapp.jobs import queue
from webapp.jobs.models import Job, JobKind
from webapp.jobs.running import Interrupted, Run
from webapp.storage.backend import ScratchFile, store

# A trait is told only if this many speakers share it and every trait before it.
MIN_GROUP = 5
_TRAITS = ("gender", "age_band", "region", "first_language")


@transaction.atomic
def start_export(word: WakeWord, *, format: str, internal: bool, licence: str, made_by: str) -> Job:
    row = word.exports.create(format=format, internal=internal, licence=licence, made_by=made_by)
    row.job, _created = queue.enqueue(JobKind.EXPORT, f"{word}, {format} (#{row.pk})", run_export, export_id=row.pk)
    row.save(update_fields=["job"])
    return row.job


def run_export(run: Run, *, export_id: int) -> None:
    Export.objects.filter(pk=export_id).update(job=run.job)  # after «Try again», it is another job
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
    _write_speakers(row, folder / "speakers.csv")
    writer = Writer(_write_features) if row.format == "features" else WRITERS[row.format]
    title = f"«{row.wake_word}», {timezone.localdate()}"
    written = export(recordings(), folder, writer=writer, title=title, licence=_licence(row), notes=_notes(row))
    packed = _pack(folder, run, total)
    with ScratchFile(packed) as content:
        size, file_name = content.size, store.save(f"exports/{uuid.uuid4().hex}.tar", content)
    try:
        with run.publishing():
            lock_word(row.wake_word)
            if row.clips.count() != total or _has_unwilling_speakers(row):
                raise Interrupted  # something was withdrawn meanwhile: write it again without
            Export.objects.filter(pk=row.pk).update(file_name=file_name, size=size, clip_count=written.clips)
            run.job.outcome = written.summary + _withheld(row, total)
            run.job.result_url = reverse("admin:corpus_export_changelist")
    except Interrupted:
        store.delete(file_name)
        raise


def _withheld(row: Export, chosen: int) -> str:
    count = 0 if row.internal else usable_clips(row.wake_word).count() - chosen
    message = _("Accepted clips left out, because publication was not agreed or the licence is not known: %(count)d.")
    return f" {message % {'count': count}}" if count > 0 else ""


def _has_unwilling_speakers(row: Export) -> bool:
    return not row.internal and row.clips.filter(origin=None, speaker__may_publish=False).exists()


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


def _write_speakers(row: Export, path: Path) -> None:
    speakers = Speaker.objects.filter(pk__in=row.clips.values("speaker")).order_by("alias")
    told: dict[str, tuple[str, ...]] = {}
    untold = {
        alias: tuple(traits)
        for alias, *traits in speakers.exclude(**dict.fromkeys(_TRAITS, "")).values_list("alias", *_TRAITS)
    }
    for kept in range(len(_TRAITS), 0, -1):
        groups = defaultdict(list)
        for alias, traits in untold.items():
            groups[traits[:kept]].append(alias)
        for traits, aliases in groups.items():
            if len(aliases) >= MIN_GROUP:
                told |= {alias: traits for alias in aliases if untold.pop(alias)}
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, ["speaker", "split", *_TRAITS])
        table.writeheader()
        for alias, split in speakers.values_list("alias", "split").iterator():
            table.writerow({"speaker": alias, "split": split, **dict(zip(_TRAITS, told.get(alias, ()), strict=False))})


def _licence(row: Export) -> str:
    origins = Origin.objects.filter(pk__in=row.clips.values("origin")).order_by("name")
    lines = [f"- {o.name}: {'synthetic voices' if o.synthetic else o.licence or 'licence not known'}" for o in origins]
    own = (
        "none. This export is internal: do not pass it on."
        if row.internal
        else f"{row.licence}, for volunteers' recordings."
    )
    return "\n".join([own, *(["", "Other audio keeps its own:", "", *lines] if lines else [])])


def _notes(row: Export) -> str:
    return (
        f"Speakers are pseudonyms, and none is in two splits. `speakers.csv` tells a trait only if at least "
        f"{MIN_GROUP} speakers share it. Do not try to identify anyone.\n\n"
        f"People may withdraw. Before each use, delete the speakers and clips listed at "
        f"{settings.SITE_URL}{reverse('removals')} with a date from {timezone.localdate()} on."
    )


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

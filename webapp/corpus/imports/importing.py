"""Bringing audio into the corpus. An import can be stopped and run again: audio that is there is not added twice."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from django.db import transaction
from django.db.models import Sum
from django.utils.translation import gettext as _

from kws.audio import SAMPLE_RATE, duration_s
from kws.errors import InputError
from kws.formats import stream_dataset, stream_takes
from kws.formats.shared.cutting import MAX_CLIP_S, Cut, cut_recording
from kws.formats.shared.disk_manifest import DiskManifest, on_disk
from kws.manifest import Manifest, Segment, Source, Split, label_segments
from kws.quality import is_silent
from kws.splits import BackgroundSplitter
from webapp.campaigns.models import WakeWord
from webapp.campaigns.words import lock_word
from webapp.corpus.choices import BACKGROUND_SOURCES, Review
from webapp.corpus.exports.recall import import_changed
from webapp.corpus.imports import journal
from webapp.corpus.imports.report import UNREADABLE, ImportReport
from webapp.corpus.imports.writer import ImportWriter
from webapp.corpus.models import Origin

ShowProgress = Callable[[float], object]


def read_audio(path: Path, *, word: WakeWord, unlabelled: Source | None, report: ImportReport) -> Iterator[Segment]:
    """`unlabelled` is what the user says the audio is: takes of the word, background speech or noise."""
    if unlabelled is Source.POSITIVE:
        return stream_takes(path, word=word.text, notify=report.notify)
    confusables = word.confusables()
    return stream_dataset(path, background=unlabelled, word=word.text, confusables=confusables, notify=report.notify)


def import_audio(
    segments: Iterable[Segment],
    *,
    origin: Origin,
    report: ImportReport,
    progress: ShowProgress,
    background_is_stated: bool = False,
) -> None:
    """Store each labelled segment as an accepted clip: whoever imports is staff, and vouches for it.

    `origin` is the import's record, not yet saved. However the import ends, the record has `report`, and it exists only
    if it has clips.
    """
    with on_disk(segments) as stored:
        origin.finished = False
        origin.save()
        writer = ImportWriter(origin, report, background_is_stated=background_is_stated)
        try:
            _write(stored, writer, word=origin.wake_word, report=report, progress=progress)
            origin.finished = True
        finally:
            _close_record(origin, report, took_from=writer.took_from)


def import_synthetic(manifest: Manifest, *, word: WakeWord, progress: ShowProgress) -> ImportReport:
    """Store what this site has synthesised. Each engine has one record, which may be republished."""
    report, engines = ImportReport(), sorted({segment.recording.origin for segment in manifest})
    for number, engine in enumerate(engines):
        origin, _created = word.origins.get_or_create(name=engine, synthetic=True, defaults={"republish": True})
        own = (segment for segment in manifest if segment.recording.origin == engine)

        def show(done: float, before: int = number) -> None:
            progress((before + done) / len(engines))

        with on_disk(label_segments(own, word.text, confusables=word.confusables(), notify=report.notify)) as stored:
            writer = ImportWriter(origin, report, background_is_stated=False)
            _write(stored, writer, word=word, report=report, progress=show)
    return report


def what_was_kept(origin: Origin) -> str:
    """For an import that did not reach its end."""
    if kept := origin.clips.count() if origin.pk else 0:
        message = _("Clips that were kept: %(count)d, in the import «%(name)s». Another try adds only the rest.")
        return message % {"count": kept, "name": origin}
    return _("Nothing was imported.")


def _write(
    stored: DiskManifest, writer: ImportWriter, *, word: WakeWord, report: ImportReport, progress: ShowProgress
) -> None:
    splitter = _Splitter(word, stored)
    for segments, done in stored.recordings():
        progress(done)
        for cut in _usable_cuts(segments, report):
            placed = replace(cut.segment, split=splitter.split_of(cut))
            writer.add(replace(cut, segment=placed), given=bool(cut.segment.split))
            progress(done)
    writer.flush()
    progress(1.0)


def _usable_cuts(segments: list[Segment], report: ImportReport) -> Iterator[Cut]:
    """Of one recording."""
    recording = segments[0].recording
    try:
        for cut in cut_recording(segments):
            if not len(cut.samples):
                report.skip(cut.segment.id, _("it starts after the end of its recording"))
            elif len(cut.samples) > MAX_CLIP_S * SAMPLE_RATE:
                too_long = _("an utterance may last %(detail)d s at most; cut it up, or import it as background")
                report.skip(cut.segment.id, too_long, MAX_CLIP_S)
            elif is_silent(cut.samples):
                report.skip(cut.segment.id, _("it is silent from %(detail)d s"), cut.offset_s)
            else:
                yield cut
    except InputError as error:
        report.skip(recording.original_path or recording.id, UNREADABLE, str(error).removeprefix(f"{recording.path}: "))


def _close_record(origin: Origin, report: ImportReport, *, took_from: set[int]) -> None:
    record = Origin.objects.filter(pk=origin.pk)
    if took_from and (current := record.first()):
        for sentence in import_changed(current, was_republished=current.republish):
            report.remark(sentence)
    with transaction.atomic():
        lock_word(origin.wake_word)
        record.update(finished=origin.finished, report=str(report))
        Origin.objects.filter(pk__in=[origin.pk, *took_from], clips=None).delete()
    if not record.exists():
        origin.pk = None
    journal.settle_dead_imports()


class _Splitter:
    """Voices are balanced within the import, and background with all that the word has. Known speakers never move."""

    def __init__(self, word: WakeWord, stored: DiskManifest) -> None:
        self._splits = stored.splits()
        held = word.clips.filter(source__in=BACKGROUND_SOURCES, review=Review.ACCEPTED).values_list("source", "split")
        self._background = BackgroundSplitter(
            (Source(source), Split(split), seconds) for source, split, seconds in held.annotate(Sum("duration_s"))
        )

    def split_of(self, cut: Cut) -> Split:
        segment, cut_s = cut.segment, len(cut.samples) / SAMPLE_RATE
        if segment.speaker not in self._splits:  # the first piece of a background file
            file_s = cut_s if cut_s < MAX_CLIP_S else duration_s(segment.recording.path)
            self._splits[segment.speaker] = self._background.place(segment.source, file_s)
        elif segment.split and segment.source.is_background:
            self._background.place(segment.source, cut_s, segment.split)
        return self._splits[segment.speaker]

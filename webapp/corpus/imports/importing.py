"""Bringing a data set into the corpus. It can be stopped and run again: audio that is there is not added twice."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from django.db.models import Sum

from kws.audio import SAMPLE_RATE, duration_s
from kws.errors import InputError
from kws.formats.shared.cutting import MAX_CLIP_S, Cut, cut_recording
from kws.formats.shared.disk_manifest import DiskManifest, on_disk
from kws.manifest import Segment, Source, Split
from kws.quality import is_silent
from kws.splits import choose_background_split
from webapp.campaigns.models import WakeWord
from webapp.corpus.choices import BACKGROUND_SOURCES, Review
from webapp.corpus.imports.writer import ImportReport, ImportWriter


def import_segments(
    segments: Iterable[Segment], *, word: WakeWord, licence: str = "", progress: Callable[[float], object] = bool
) -> ImportReport:
    """Store each segment as an accepted clip: whoever imports is staff, and vouches for it."""
    with on_disk(segment.labelled(word.text) for segment in segments) as stored:
        splitter, writer = _Splitter(word, stored), ImportWriter(word, licence)
        for own, done in stored.recordings():
            try:
                for cut in cut_recording(own):
                    progress(done)
                    if reason := _unusable(cut):
                        writer.report.skipped.append(f"{cut.segment.id}: {reason}.")
                    else:
                        split = splitter.split_of(cut)
                        writer.add(
                            replace(cut, segment=replace(cut.segment, split=split)), given=bool(cut.segment.split)
                        )
            except InputError as error:
                writer.report.skipped.append(str(error).encode(errors="backslashreplace").decode())
        writer.flush()
    progress(1.0)
    return writer.report


class _Splitter:
    """Voices are balanced within the import, and background with all that the word has. Known speakers never move."""

    def __init__(self, word: WakeWord, stored: DiskManifest) -> None:
        self._splits = stored.splits()
        self._held_s: defaultdict[Source, defaultdict[Split, float]] = defaultdict(lambda: defaultdict(float))
        held = word.clips.filter(source__in=BACKGROUND_SOURCES, review=Review.ACCEPTED).values_list("source", "split")
        for source, split, seconds in held.annotate(Sum("duration_s")):
            self._held_s[Source(source)][Split(split)] = seconds

    def split_of(self, cut: Cut) -> Split:
        segment, cut_s = cut.segment, len(cut.samples) / SAMPLE_RATE
        held_s = self._held_s[segment.source]
        if segment.speaker not in self._splits:
            file_s = cut_s if cut_s < MAX_CLIP_S else duration_s(segment.recording.path)
            self._splits[segment.speaker] = choose_background_split(file_s, held_s)
        held_s[self._splits[segment.speaker]] += cut_s
        return self._splits[segment.speaker]


def _unusable(cut: Cut) -> str:
    if not len(cut.samples):
        return "it starts after the end of its recording"
    if len(cut.samples) > MAX_CLIP_S * SAMPLE_RATE:
        return f"an utterance may last {MAX_CLIP_S} s at most; give it a segments file, or import it as background"
    return f"it is silent from {cut.offset_s:.0f} s" if is_silent(cut.samples) else ""

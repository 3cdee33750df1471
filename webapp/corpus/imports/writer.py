"""Stores an import's clips in batches: first the files, then the rows."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import Max
from django.utils.translation import gettext as _

from kws.formats.shared.cutting import Cut
from kws.manifest import Recording, Segment, Source
from webapp.campaigns.models import Prompt, WakeWord
from webapp.campaigns.words import lock_word
from webapp.corpus import files, identity
from webapp.corpus.choices import AgeBand, Gender, Kind, Review
from webapp.corpus.models import Clip, Erasure, Origin, Removal, Speaker, label_of
from webapp.jobs.queue import wake
from webapp.storage.backend import store

_BATCH, _MAX_BATCH_BYTES = 500, 32 << 20
_WRITERS = 32  # files that are synced at the same time share the wait for the disk


@dataclass(slots=True)
class ImportReport:
    added: int = 0
    added_s: float = 0
    positives: int = 0
    known: int = 0
    skipped: list[str] = field(default_factory=list)  # each with its reason
    overruled: set[str] = field(default_factory=set)  # speakers who stay in another split than the data set gives

    def __str__(self) -> str:
        added = _("Added %(added)d clips (%(minutes).1f min), %(positives)d of them the wake word.")
        counts = [
            (_("%(count)d were there already."), self.known),
            (_("%(count)d speakers keep the split that they had before."), len(self.overruled)),
            (_("Skipped %(count)d:"), len(self.skipped)),
        ]
        lines = [added % {"added": self.added, "minutes": self.added_s / 60, "positives": self.positives}]
        lines += [line % {"count": count} for line, count in counts if count]
        return "\n".join(lines + [f"  {line}" for line in self.skipped])


@dataclass(frozen=True, slots=True)
class _Waiting:
    segment: Segment
    split_was_given: bool
    speaker_key: str
    clip: Clip
    wav: bytes


class ImportWriter:
    def __init__(self, word: WakeWord, licence: str) -> None:
        self.report = ImportReport()
        self._word, self._licence = word, licence
        confusables = Prompt.objects.filter(campaign__wake_word=word, source=Source.CONFUSABLE)
        self._confusables = {label_of(prompt.text) for prompt in confusables} - {""}
        self._last_earlier_id = Clip.objects.aggregate(last=Max("pk"))["last"] or 0
        self._origins: dict[str, Origin] = {}
        self._waiting: list[_Waiting] = []
        self._waiting_bytes = 0

    def add(self, cut: Cut, *, given: bool) -> None:
        segment = cut.segment
        clip = Clip(wake_word=self._word, origin=self._origin(segment.recording), review=Review.ACCEPTED)
        clip.kind = Kind.SYNTHETIC if segment.recording.synthetic else Kind.IMPORTED
        clip.set_text(segment.text.replace("\0", ""), segment.source)
        if segment.source is Source.BASE_NEG and clip.label in self._confusables:
            clip.source = Source.CONFUSABLE
        wav = files.describe_audio(clip, cut.samples)
        if segment.end_s and not segment.source.is_background:
            clip.word_start_s = segment.start_s - cut.offset_s
            clip.word_end_s = min(segment.end_s - cut.offset_s, clip.duration_s)
        self._waiting.append(_Waiting(segment, given, identity.key_of_imported(segment.speaker), clip, wav))
        self._waiting_bytes += len(wav)
        if len(self._waiting) >= _BATCH or self._waiting_bytes >= _MAX_BATCH_BYTES:
            self.flush()

    def flush(self) -> None:
        new, self._waiting, self._waiting_bytes = self._wanted(self._waiting), [], 0
        with ThreadPoolExecutor(_WRITERS) as pool:
            list(pool.map(lambda each: files.save_audio(each.clip, each.wav, speaker_key=each.speaker_key), new))
        if new:
            self._add_rows(new)

    def _wanted(self, batch: list[_Waiting]) -> list[_Waiting]:
        """Those that are to be stored. The report is told of the others."""
        names, keys = {each.segment.speaker[:64] for each in batch}, {each.speaker_key for each in batch}
        erased = set(Erasure.objects.filter(speaker_key__in=keys, clip_uid=None).values_list("speaker_key", flat=True))
        # An export's audio may have been cut or renamed since, so only its speakers' aliases tell that it is ours.
        ours = set(Speaker.objects.filter(alias__in=names).values_list("alias", flat=True))
        removed = set(Removal.objects.filter(alias__in=names).values_list("alias", flat=True)) - ours
        same_audio = self._word.clips.filter(sha256__in=[each.clip.sha256 for each in batch])
        stored: dict[str, float] = dict(same_audio.values_list("sha256", "pk"))
        wanted = []
        for each in batch:
            name, speaker = each.segment.id, each.segment.speaker
            if stored.get(each.clip.sha256, math.inf) <= self._last_earlier_id:
                self.report.known += 1
            elif each.speaker_key in erased or speaker in removed:
                self.report.skipped.append(f"{name}: the speaker has withdrawn.")
            elif speaker in ours:
                self.report.skipped.append(f"{name}: it comes from an export of this site.")
            elif each.clip.sha256 in stored:
                self.report.skipped.append(f"{name}: it is a copy of another clip in this import.")
            else:
                stored[each.clip.sha256] = math.inf
                wanted.append(each)
        return wanted

    @transaction.atomic
    def _add_rows(self, written: list[_Waiting]) -> None:
        lock_word(self._word)
        kept = self._wanted(written)  # writing took time, in which another import or a withdrawal may have come first
        for name in {each.clip.audio_name for each in written} - {each.clip.audio_name for each in kept}:
            store.delete(name)
        Speaker.objects.bulk_create(map(_newcomer, kept), ignore_conflicts=True)
        speakers = Speaker.objects.in_bulk({each.speaker_key for each in kept}, field_name="key")
        for each in kept:
            clip, speaker = each.clip, speakers[each.speaker_key]
            clip.speaker, clip.split = speaker, speaker.split
            if speaker.blocked:
                clip.review = Review.REJECTED
            if each.split_was_given and speaker.split != each.segment.split:
                self.report.overruled.add(each.segment.speaker)
            self.report.added += 1
            self.report.added_s += clip.duration_s
            self.report.positives += clip.source == Source.POSITIVE
        Clip.objects.bulk_create(each.clip for each in kept)
        wake("webapp.corpus.tasks.featurise")

    def _origin(self, recording: Recording) -> Origin:
        if (name := recording.origin) not in self._origins:
            stated = {"synthetic": recording.synthetic, **({"licence": self._licence} if self._licence else {})}
            stated["republish"] = recording.synthetic
            self._origins[name] = Origin.objects.update_or_create(stated, wake_word=self._word, name=name[:200])[0]
        return self._origins[name]


def _newcomer(each: _Waiting) -> Speaker:
    segment = each.segment
    gender, age_band = (
        segment.gender * (segment.gender in Gender.values),
        segment.age_band * (segment.age_band in AgeBand.values),
    )
    return Speaker(key=each.speaker_key, split=segment.split or "", gender=gender, age_band=age_band)

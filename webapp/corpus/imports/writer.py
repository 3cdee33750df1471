"""Stores an import's clips in batches: first the files, then the rows."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from django.db import transaction
from django.db.models import F, Max
from django.utils.translation import gettext as _

from kws.errors import InputError
from kws.formats.shared.cutting import Cut
from kws.manifest import Segment, Source
from webapp.campaigns.words import lock_word
from webapp.corpus import files, identity
from webapp.corpus.choices import AgeBand, Gender, Kind, Review
from webapp.corpus.imports import journal, repeats
from webapp.corpus.imports.report import ImportReport, storable
from webapp.corpus.models import Clip, Erasure, Origin, Removal, Speaker
from webapp.corpus.models.clips import MAX_FILE_NAME
from webapp.jobs.queue import wake

_BATCH, _MAX_BATCH_BYTES = 500, 32 << 20
_WRITERS = 32  # files that are synced at the same time share the wait for the disk


@dataclass(slots=True)
class _Waiting:
    segment: Segment
    split_was_given: bool
    speaker_key: str
    clip: Clip
    wav: bytes
    replaces: Clip | None = None  # the same audio with a wrong label


class ImportWriter:
    def __init__(self, origin: Origin, report: ImportReport, *, background_is_stated: bool) -> None:
        """Unless the user has said that it is background, unlabelled audio changes the label of no stored clip."""
        self.took_from: set[int] = set()  # the earlier imports that lost clips to this one
        self._origin, self._word, self._report = origin, origin.wake_word, report
        self._background_is_stated = background_is_stated
        self._last_earlier_id = Clip.objects.aggregate(last=Max("pk"))["last"] or 0
        self._met: set[int] = set()  # earlier clips whose audio this import has had; the first label counts
        self._waiting: list[_Waiting] = []
        self._waiting_bytes = 0

    def add(self, cut: Cut, *, given: bool) -> None:
        segment, recording = cut.segment, cut.segment.recording
        clip = Clip(wake_word=self._word, origin=self._origin, review=Review.ACCEPTED)
        clip.kind = Kind.SYNTHETIC if recording.synthetic else Kind.IMPORTED
        clip.file_name = storable(recording.original_path or recording.path.name)[-MAX_FILE_NAME:]
        clip.set_text(storable(segment.text), segment.source)
        wav = files.describe_audio(clip, cut.samples)
        if segment.end_s and not segment.source.is_background:
            clip.word_start_s = segment.start_s - cut.offset_s
            clip.word_end_s = min(segment.end_s - cut.offset_s, clip.duration_s)
        self._waiting.append(_Waiting(segment, given, identity.key_of_imported(segment.speaker), clip, wav))
        self._waiting_bytes += len(wav)
        if len(self._waiting) >= _BATCH or self._waiting_bytes >= _MAX_BATCH_BYTES:
            self.flush()

    def flush(self) -> None:
        batch, self._waiting, self._waiting_bytes = self._waiting, [], 0
        if not (wanted := self._wanted(self._without_known(batch))):
            return
        touched = [(each.speaker_key, each.clip.uid) for each in wanted]
        touched += [(each.replaces.speaker.key, each.clip.uid) for each in wanted if each.replaces]
        with journal.writing(self._origin, touched) as unused:
            with ThreadPoolExecutor(_WRITERS) as pool:
                list(pool.map(lambda each: files.save_audio(each.clip, each.wav, speaker_key=each.speaker_key), wanted))
            kept = self._add_rows(wanted)
            unused |= {each.clip.audio_name for each in wanted} - {each.clip.audio_name for each in kept}
            unused |= {each.replaces.audio_name for each in kept if each.replaces}
        for each in kept:
            self._count(each)

    def _without_known(self, batch: list[_Waiting]) -> list[_Waiting]:
        """Those that are new to the site, or correct a label. The others may pass to this import."""
        earlier = self._word.clips.filter(
            sha256__in=[each.clip.sha256 for each in batch], pk__lte=self._last_earlier_id
        )
        earlier = earlier.select_related("speaker").prefetch_related("origin")
        stored = {clip.sha256: clip for clip in earlier.order_by(F("origin").desc(nulls_last=True))}  # volunteers' win
        for origin in {clip.origin for clip in stored.values() if clip.origin}:
            repeats.stop_republishing_if_disputed(self._origin, origin, self._report)
        rest, taken = [], []
        for each in batch:
            if (known := stored.get(each.clip.sha256)) is None:
                rest.append(each)
                continue
            is_first, is_guess = known.pk not in self._met, each.segment.source.is_background
            self._met.add(known.pk)
            if (
                is_first
                and (self._background_is_stated or not is_guess)
                and repeats.needs_relabelling(known, each.clip)
            ):
                each.replaces = known
                repeats.inherit(each.clip, known)
                if not self._takes_over(known, relabels=True):
                    each.clip.origin = known.origin
                rest.append(each)
                continue
            self._report.known += 1
            if is_first and self._takes_over(known, relabels=False):
                taken.append(Clip(pk=known.pk, origin=self._origin, file_name=each.clip.file_name))
        if taken:
            with transaction.atomic():
                self._lock()
                self._report.taken_over += Clip.objects.bulk_update(taken, ["origin", "file_name"])
        return rest

    def _takes_over(self, known: Clip, *, relabels: bool) -> bool:
        if known.origin and repeats.takes_over(self._origin, known.origin, relabels=relabels):
            self.took_from.add(known.origin.pk)
            return True
        return False

    def _wanted(self, batch: list[_Waiting]) -> list[_Waiting]:
        """Those that may be stored. The report is told of the others."""
        names, keys = {each.segment.speaker[:64] for each in batch}, {each.speaker_key for each in batch}
        erased = set(Erasure.objects.filter(speaker_key__in=keys, clip_uid=None).values_list("speaker_key", flat=True))
        # An export's audio may have been cut or renamed since, so only its speakers' aliases tell that it is ours.
        ours = set(Speaker.objects.filter(alias__in=names).values_list("alias", flat=True))
        removed = set(Removal.objects.filter(alias__in=names).values_list("alias", flat=True)) - ours
        same_audio = self._word.clips.filter(sha256__in=[each.clip.sha256 for each in batch])
        stored = set(same_audio.values_list("sha256", flat=True))
        wanted = []
        for each in batch:
            name, speaker = each.segment.id, each.segment.speaker
            if each.speaker_key in erased or speaker in removed or (each.replaces and each.clip.sha256 not in stored):
                self._report.skip(name, _("the speaker has withdrawn"))
            elif speaker in ours:
                self._report.skip(name, _("it comes from an export of this site"))
            elif each.clip.sha256 in stored and not each.replaces:
                self._report.skip(name, _("it is a copy of another clip in this import"))
            else:
                stored.add(each.clip.sha256)
                wanted.append(each)
        return wanted

    @transaction.atomic
    def _add_rows(self, written: list[_Waiting]) -> list[_Waiting]:
        self._lock()
        kept = self._wanted(written)  # writing took time, in which another import or a withdrawal may have come first
        Speaker.objects.bulk_create(map(_newcomer, kept), ignore_conflicts=True)
        speakers = Speaker.objects.in_bulk({each.speaker_key for each in kept}, field_name="key")
        for each in kept:
            clip, speaker = each.clip, speakers[each.speaker_key]
            clip.speaker, clip.split = speaker, speaker.split
            if speaker.blocked:
                clip.review = Review.REJECTED
            if each.replaces:
                clip.save(force_update=True)
        Clip.objects.bulk_create(each.clip for each in kept if not each.replaces)
        # A background file has a speaker row of its own. It is not needed once the clip has a real speaker.
        former = Speaker.objects.filter(pk__in=[each.replaces.speaker_id for each in kept if each.replaces])
        former.filter(clips=None, alias="").delete()
        wake("webapp.corpus.tasks.featurise")
        return kept

    def _lock(self) -> None:
        lock_word(self._word)
        if not Origin.objects.filter(pk=self._origin.pk).exists():
            raise InputError(_("This import was removed while it ran."))

    def _count(self, each: _Waiting) -> None:
        if each.split_was_given and each.clip.split != each.segment.split:
            self._report.overruled.add(each.segment.speaker)
        if each.replaces:
            self._report.relabelled += 1
            return
        self._report.added += 1
        self._report.added_s += each.clip.duration_s
        if each.clip.source == Source.POSITIVE:
            self._report.positives += 1


def _newcomer(each: _Waiting) -> Speaker:
    segment = each.segment
    return Speaker(
        key=each.speaker_key,
        split=segment.split or "",
        gender=segment.gender if segment.gender in Gender.values else "",
        age_band=segment.age_band if segment.age_band in AgeBand.values else "",
    )

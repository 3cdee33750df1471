"""The clips that a retrain takes, and those that it leaves out."""

from collections import defaultdict
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from kws import fleurs
from kws.manifest import Manifest, Recording, Segment, Source, Split
from kws.training.readiness import is_usable
from webapp.campaigns.models import WakeWord
from webapp.corpus.choices import UNREADABLE, Kind, Review
from webapp.corpus.manifests import segments_of, usable_clips
from webapp.corpus.models import Clip
from webapp.jobs.models import Job, JobState
from webapp.jobs.running import Run
from webapp.training.models import HeldClips, TrainedModel

_NAMED = 20  # clips for each reason; the others are only counted


class Reason(StrEnum):
    PENDING = "pending"
    UNREADABLE = "unreadable"
    DONATED = "donated"
    SENTENCE = "sentence"
    OTHER = "other"


_REASONS = {
    Reason.PENDING: _("Left out, because nobody has reviewed them yet: %(count)d."),
    Reason.UNREADABLE: _("Left out, because the file cannot be read: %(count)d."),
    Reason.DONATED: _("Left out, because a held-out speaker gave them in the demo: %(count)d."),
    Reason.SENTENCE: _("Left out, because the word is inside a sentence, at an unknown time: %(count)d."),
    Reason.OTHER: _("Left out, because they may not be trained on: %(count)d."),
}


@dataclass(frozen=True, slots=True)
class LeftOut:
    reason: Reason
    count: int
    clips: QuerySet[Clip]  # the first few

    def __str__(self) -> str:
        return _REASONS[self.reason] % {"count": self.count}


def outline(word: WakeWord) -> Manifest:
    """The usable clips without their audio, which is enough to tell whether they suffice."""
    rows = usable_clips(word).values_list("speaker_id", "source", "text", "split", "kind")
    recordings = {kind: Recording("", Path(), synthetic=kind == Kind.SYNTHETIC) for kind in Kind.values}
    return Manifest.of(
        Segment("", recordings[kind], str(speaker), Source(source), text, split=Split(split))
        for speaker, source, text, split, kind in rows
    )


def take_clips(run: Run, word: WakeWord) -> Manifest:
    """Fetch the usable clips. They are noted as held first, so that erasing one of them stops the job."""
    held = set(usable_clips(word).values_list("pk", flat=True))
    HeldClips.objects.create(claim=str(run.job.claim), clip_ids=sorted(held))
    segments, speechless = [], 0
    private = set(word.origins.filter(republish=False).exclude(credit=fleurs.CREDIT).values_list("pk", flat=True))
    for segment, row in segments_of(usable_clips(word), "speech_s", "origin", scratch=run.job.scratch):
        run.check()
        if int(segment.id) not in held:
            continue
        if row.origin in private:  # a model's card is public, and an import is often named after a person or a file
            segment = replace(segment, recording=replace(segment.recording, origin=f"import {row.origin}"))
        if segment.source is Source.PODCAST and row.speech_s == 0:  # or training would think that it has speech enough
            segments.append(replace(segment, source=Source.NOISE))
            speechless += 1
        else:
            segments.append(segment)
    if speechless:
        run.log(_("Used as noise, because no speech was found in them: %(count)d.") % {"count": speechless})
    return Manifest.of(segments)


def forget_held_clips() -> None:
    """Those of attempts that have ended."""
    running = Job.objects.filter(state=JobState.RUNNING).exclude(claim=None)
    if ended := list(HeldClips.objects.exclude(claim__in=running.values("claim")).values_list("pk", flat=True)):
        HeldClips.objects.filter(pk__in=ended).delete()


def left_out(word: WakeWord, manifest: Manifest) -> dict[str, Any]:
    """For the report: by reason, how many clips that nobody rejected are not trained on, and the first few."""
    is_used = {int(segment.id): is_usable(segment, word.text) for segment in manifest}
    ids = defaultdict(list)
    clips = word.clips.exclude(review=Review.REJECTED).order_by("pk")
    for pk, review, kind, faults in clips.values_list("pk", "review", "kind", "faults"):
        if pk in is_used:
            if not is_used[pk]:
                ids[Reason.SENTENCE].append(pk)
        elif review == Review.PENDING:
            ids[Reason.PENDING].append(pk)
        elif UNREADABLE in faults:
            ids[Reason.UNREADABLE].append(pk)
        else:
            ids[Reason.DONATED if kind == Kind.DONATED else Reason.OTHER].append(pk)
    return {reason: {"count": len(pks), "first": pks[:_NAMED]} for reason, pks in ids.items()}


def left_out_of(model: TrainedModel) -> list[LeftOut]:
    return [
        LeftOut(Reason(reason), group["count"], Clip.objects.filter(pk__in=group["first"]).order_by("pk"))
        for reason, group in model.report.get("left_out", {}).items()
    ]

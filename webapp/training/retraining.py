"""The retraining job: train, judge, register, and let the gate decide."""

import contextlib
import importlib.util
import uuid
from collections import Counter
from typing import Any

from django.core.files.base import ContentFile
from django.db.models import Count, Max, QuerySet
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from kws import Detector
from kws.errors import InputError
from kws.evaluation import gate
from kws.manifest import Manifest, Source, Split
from kws.training.readiness import clips_needed, lacks
from kws.training.settings import Settings
from webapp.campaigns.models import WakeWord
from webapp.campaigns.words import lock_word
from webapp.corpus.choices import SPLITS, Review
from webapp.corpus.manifests import segments_of, usable_clips
from webapp.corpus.models import label_of
from webapp.jobs import queue
from webapp.jobs.child import call_in_child
from webapp.jobs.models import Job, JobKind, JobState
from webapp.jobs.running import Interrupted, Run
from webapp.storage.backend import store
from webapp.training import promotion, reports
from webapp.training.models import TrainedModel, int8_name
from webapp.training.serving import Choice, live_choice, starter_for
from webapp.training.verdicts import Verdict, explain

NO_TRAINING = _("Retraining is off, because the «train» extra is not installed. Everything else works.")


def can_train() -> bool:
    return all(importlib.util.find_spec(name) for name in ("torch", "onnx"))


def retrain_jobs(word: WakeWord) -> QuerySet[Job]:
    return Job.objects.filter(kind=JobKind.RETRAIN, subject=word.text)


def start_retrain(word: WakeWord, **settings: Any) -> tuple[Job, bool]:
    """The word's retraining job, and whether it is new. `settings` are those of `kws.training.settings.Settings`."""
    if not can_train():
        raise InputError(str(NO_TRAINING))
    _require_enough_data(word, Settings(word.text, **settings))
    return queue.enqueue(JobKind.RETRAIN, word.text, retrain, word_id=word.pk, settings=settings)


def _require_enough_data(word: WakeWord, settings: Settings) -> None:
    train = usable_clips(word).filter(split=Split.TRAIN)
    counts: Counter[Source] = Counter()
    for source, label, count in train.values_list("source", "label").annotate(Count("pk")):
        if source != Source.POSITIVE or label == label_of(word.text):  # a sentence does not say where the word lies
            counts[Source(source)] += count
    if not lacks(counts, settings):
        return
    message = _(
        "Too little to train on. The train split has %(positives)d takes of «%(word)s», %(others)d of other words and "
        "%(speech)d files of background speech. It needs at least %(needed)d takes of the word, and as many of other "
        "words or some background speech."
    ) % {
        "word": word,
        "positives": counts[Source.POSITIVE],
        "others": counts[Source.CONFUSABLE] + counts[Source.BASE_NEG],
        "speech": counts[Source.PODCAST],
        "needed": clips_needed(settings),
    }
    if pending := word.clips.filter(review=Review.PENDING).count():
        message += " " + _("Only accepted clips count, and %(count)d wait for review.") % {"count": pending}
    else:
        message += " " + _("«Synthetic voices» can make up the rest.")
    raise InputError(message)


def retrain_if_due(word: WakeWord) -> None:
    last, wanted = retrain_jobs(word).first(), word.retrain_after_clips
    if not wanted or (last and last.is_active):
        return
    accepted = word.clips.filter(review=Review.ACCEPTED).exclude(reviewed_at=None)
    if last:
        accepted = accepted.filter(reviewed_at__gt=last.started_at or last.created_at)
    if accepted[:wanted].count() == wanted:
        with contextlib.suppress(InputError):  # «Retrain» says what is missing
            start_retrain(word)


def retrain(run: Run, *, word_id: int, settings: dict[str, Any]) -> None:
    word = WakeWord.objects.get(pk=word_id)
    try:
        manifest, rival = _manifest(run, word), _rival(word)
        run.log(", ".join(f"{SPLITS[split]}: {len(manifest.select(split=split))}" for split in Split))
        candidate: gate.Candidate = call_in_child(
            run,
            "kws.training.candidate:train_and_judge",
            portion=(0, 1),
            manifest=manifest,
            settings=Settings(word.text, **settings),
            rival=rival and rival.read(int8=True),
        )
        file_name = store.save(f"models/{word.slug}-{uuid.uuid4().hex}.onnx", ContentFile(candidate.model))
        store.save(int8_name(file_name), ContentFile(candidate.int8))
        with run.publishing():
            model = _register(run.job, word, candidate, manifest=manifest, rival=rival, file_name=file_name)
            run.job.outcome = " ".join([_("Model %(version)s.") % {"version": model.version}, *explain(model)])
            run.job.result_url = reverse("admin:training_trainedmodel_change", args=[model.pk])
    finally:
        queue.wake("webapp.training.tasks.sweep")  # it settles a pending replacement, and removes an unregistered file


def _manifest(run: Run, word: WakeWord) -> Manifest:
    segments = []
    for segment, _row in segments_of(usable_clips(word), scratch=run.job.scratch):
        run.check()
        segments.append(segment)
    return Manifest.of(segments)


def _is_replacing(word: WakeWord) -> bool:
    return word.trained_models.filter(is_live=True).exclude(condemned_at=None).exists()


def _rival(word: WakeWord) -> Choice | None:
    """A live model that holds a withdrawn voice need not be beaten: only the starter stands against its successor."""
    return starter_for(word) if _is_replacing(word) else live_choice(word)


def _register(
    job: Job, word: WakeWord, candidate: gate.Candidate, *, manifest: Manifest, rival: Choice | None, file_name: str
) -> TrainedModel:
    lock_word(word)
    used = {int(segment.id) for segment in manifest if segment.split != Split.TEST}
    if not used <= set(word.clips.values_list("pk", flat=True)):
        raise Interrupted  # a clip was erased meanwhile: train again without it
    objections = gate.objections(candidate.validation, candidate.rival_validation)
    verdict = _verdict(word, candidate, objections, rival_stands=rival == _rival(word))
    # Counting the jobs too keeps a deleted model's number from being used again.
    highest = word.trained_models.aggregate(number=Max("number"))["number"] or 0
    model = word.trained_models.create(
        number=max(highest, retrain_jobs(word).filter(state=JobState.DONE).count()) + 1,
        job=job,
        file_name=file_name,
        card_json=Detector(candidate.int8).card.to_json(),
        report={
            "verdict": verdict,
            "objections": objections,
            "rival": rival and rival.version,
            "validation": reports.summarise(candidate.validation),
            "rival_validation": candidate.rival_validation and reports.summarise(candidate.rival_validation),
            "test": reports.summarise(candidate.test) | {"groups": []},  # a test speaker's withdrawal deletes no model
        },
    )
    Use = TrainedModel.clips.through
    Use.objects.bulk_create((Use(trainedmodel_id=model.pk, clip_id=pk) for pk in used), batch_size=5000)
    reports.keep_worst_errors(model, candidate.validation)
    if verdict in (Verdict.BETTER, Verdict.REPLACES):
        promotion.put_live(word, model)
    elif verdict == Verdict.WORSE_THAN_STARTER:
        promotion.put_live(word, None)
    return model


def _verdict(
    word: WakeWord, candidate: gate.Candidate, objections: list[gate.Objection], *, rival_stands: bool
) -> Verdict:
    if _is_replacing(word):
        worse = (
            rival_stands
            and candidate.rival_validation
            and gate.is_worse(candidate.validation, candidate.rival_validation)
        )
        return Verdict.WORSE_THAN_STARTER if worse else Verdict.REPLACES
    if not rival_stands:
        return Verdict.OVERTAKEN
    if not objections:
        return Verdict.BETTER
    return Verdict.UNPROVEN if objections[0] in gate.LACKS else Verdict.NOT_BETTER

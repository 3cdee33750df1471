"""The retraining job: train, judge, register, and let the gate decide."""

import uuid
from dataclasses import asdict
from typing import Any

from django.conf import settings as site_settings
from django.core.files.base import ContentFile
from django.db import transaction
from django.db.models import Max, QuerySet
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from kws.card_in_file import read_card
from kws.errors import InputError
from kws.evaluation import gate
from kws.manifest import Manifest, Split
from kws.spelling import same_word
from kws.training.readiness import missing_for
from kws.training.settings import Settings
from webapp.campaigns.models import WakeWord
from webapp.campaigns.words import lock_word
from webapp.corpus import permitted
from webapp.corpus.choices import SPLITS, Review
from webapp.corpus.models import Clip
from webapp.jobs import queue, worker_heartbeats
from webapp.jobs.child import call_in_child
from webapp.jobs.models import ACTIVE_STATES, Job, JobKind, JobState
from webapp.jobs.running import Interrupted, Run
from webapp.storage.backend import store
from webapp.training import promotion, reports, training_data, verdicts
from webapp.training.models import HeldClips, TrainedModel, int8_name
from webapp.training.serving import Choice, live_choice, starter_for
from webapp.training.verdicts import Verdict

NO_TRAINING = _("Retraining is off, because the «train» extra is not installed. Everything else works.")


def retrain_jobs(word: WakeWord) -> QuerySet[Job]:
    return Job.objects.filter(kind=JobKind.RETRAIN, arguments__word_id=word.pk)


def start_retrain(word: WakeWord, **settings: Any) -> tuple[Job, bool]:
    """The word's retraining job, and whether it is new. `settings` are those of `kws.training.settings.Settings`."""
    if worker_heartbeats.can_train() is False:  # with no worker running, the job waits for one
        raise InputError(str(NO_TRAINING))
    _require_enough_data(word, _settings(word, settings))
    with transaction.atomic():
        lock_word(word)
        if active := retrain_jobs(word).filter(state__in=ACTIVE_STATES).first():
            return active, False
        # The queue allows one job for each subject, so an old job that is tried again must have today's spelling.
        retrain_jobs(word).exclude(subject=word.text).update(subject=word.text)
        return queue.enqueue(JobKind.RETRAIN, word.text, word_id=word.pk, settings=settings)


def restart_retrains_holding(clips: QuerySet[Clip]) -> None:
    """Stop the running retrains that have taken any of these clips. They begin again without them."""
    running = Job.objects.filter(kind=JobKind.RETRAIN, state=JobState.RUNNING)
    for held in HeldClips.objects.filter(claim__in=running.values("claim")):
        if not set(held.clip_ids).isdisjoint(clips.values_list("pk", flat=True)):
            queue.restart(running.filter(claim=held.claim))


def retrain(run: Run, *, word_id: int, settings: dict[str, Any]) -> None:
    word = WakeWord.objects.get(pk=word_id)
    try:
        if not worker_heartbeats.can_train_here():
            raise InputError(str(NO_TRAINING))
        manifest, rival = training_data.take_clips(run, word), _rival(word)
        left_out = training_data.left_out(word, manifest)
        run.log(", ".join(f"{SPLITS[split]}: {len(manifest.select(split=split))}" for split in Split))
        candidate: gate.Candidate = call_in_child(
            run,
            "kws.training.candidate:train_and_judge",
            portion=(0, 1),
            manifest=manifest,
            settings=_settings(word, settings),
            rival=rival and rival.read(int8=True),
            in_turn=rival is not None and not rival.has_heard_people and not _is_replacing(word),
        )
        file_name = store.save(f"models/{word.slug}-{uuid.uuid4().hex}.onnx", ContentFile(candidate.model))
        store.save(int8_name(file_name), ContentFile(candidate.int8))
        with run.publishing():
            model = _register(
                run.job, word, candidate, manifest=manifest, rival=rival, file_name=file_name, left_out=left_out
            )
            verdict = " ".join([_("Model %(version)s.") % {"version": model.version}, *verdicts.explain(model)])
            run.job.outcome = "\n".join([verdict, *(str(group) for group in training_data.left_out_of(model))])
            run.job.result_url = reverse("admin:training_trainedmodel_change", args=[model.pk])
    finally:
        queue.wake("webapp.training.tasks.sweep")  # it settles a pending replacement, and removes an unregistered file


def _settings(word: WakeWord, chosen: dict[str, Any]) -> Settings:
    steps = {"steps": site_settings.RETRAIN_STEPS} if site_settings.RETRAIN_STEPS else {}
    return Settings(
        word.text,
        language=word.language,
        pronunciations=tuple(word.pronunciation_list),
        confusables=tuple(word.confusables()),
        synthesise=site_settings.RETRAIN_SYNTHESISE,
        cache=site_settings.CACHE_DIR,
        **steps | chosen,
    )


def _require_enough_data(word: WakeWord, settings: Settings) -> None:
    if lacks := missing_for(training_data.outline(word), settings):
        if pending := word.clips.filter(review=Review.PENDING).count():
            lacks.append(_("Only accepted clips count. Waiting for review: %(count)d.") % {"count": pending})
        raise InputError(" ".join([str(_("Too little to train on.")), *lacks]))


def _is_replacing(word: WakeWord) -> bool:
    return word.trained_models.filter(is_live=True).exclude(condemned_at=None).exists()


def _rival(word: WakeWord) -> Choice | None:
    """The model to compare with: the live one or, if that holds a withdrawn voice, the starter."""
    return starter_for(word) if _is_replacing(word) else live_choice(word)


def _register(
    job: Job,
    word: WakeWord,
    candidate: gate.Candidate,
    *,
    manifest: Manifest,
    rival: Choice | None,
    file_name: str,
    left_out: dict[str, Any],
) -> TrainedModel:
    lock_word(word)
    used = {int(segment.id) for segment in manifest if segment.split != Split.TEST}
    if not used <= set(permitted.learnable(word.clips.all()).values_list("pk", flat=True)):
        raise Interrupted  # a clip was erased or barred meanwhile: train again without it
    card = read_card(candidate.int8)
    word.refresh_from_db()
    if not same_word(card.word, word.text):
        raise Interrupted  # the spelling was corrected meanwhile
    verdict, objections = verdicts.decide(
        candidate, rival=rival, rival_stands=rival == _rival(word), replacing=_is_replacing(word)
    )
    # Counting the jobs too keeps a deleted model's number from being used again.
    highest = word.trained_models.aggregate(number=Max("number"))["number"] or 0
    model = word.trained_models.create(
        number=max(highest, retrain_jobs(word).filter(state=JobState.DONE).count()) + 1,
        job=job,
        file_name=file_name,
        card_json=card.to_json(),
        report={
            "verdict": verdict,
            "objections": objections,
            "rival": rival and rival.version,
            "validation": reports.summarise(candidate.validation),
            "rival_validation": candidate.rival_validation and reports.summarise(candidate.rival_validation),
            "test": reports.summarise(candidate.test) | {"groups": []},  # a test speaker's withdrawal deletes no model
            "errors": [asdict(errors) for errors in candidate.errors()],
            "left_out": left_out,
            "notes": candidate.notes,
        },
    )
    Use = TrainedModel.clips.through
    Use.objects.bulk_create((Use(trainedmodel_id=model.pk, clip_id=pk) for pk in used), batch_size=5000)
    reports.keep_worst_errors(model, candidate.validation)
    if verdict in verdicts.GO_LIVE:
        promotion.put_live(word, model)
    elif verdict == Verdict.WORSE_THAN_STARTER:
        promotion.put_live(word, None)
    return model

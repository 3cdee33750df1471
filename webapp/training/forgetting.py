"""Taking erased and barred clips out of the models."""

import contextlib

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from kws.errors import InputError
from kws.manifest import Source, Split
from webapp.campaigns.models import WakeWord
from webapp.campaigns.words import lock_word
from webapp.corpus.choices import Kind
from webapp.corpus.manifests import usable_clips
from webapp.corpus.models import Clip
from webapp.jobs.models import Job
from webapp.training import promotion
from webapp.training.models import TrainedModel
from webapp.training.retraining import restart_retrains_holding, retrain_jobs, start_retrain
from webapp.training.serving import starter_for


def models_of(clips: QuerySet[Clip]) -> QuerySet[TrainedModel]:
    """Those that were trained or tuned on any of these clips."""
    uses = TrainedModel.clips.through.objects.filter(clip__in=clips.exclude(split=Split.TEST))
    return TrainedModel.objects.filter(pk__in=uses.values("trainedmodel"))


def condemn_models(clips: QuerySet[Clip]) -> None:
    """Call this first in the transaction that takes the clips back."""
    words = list(WakeWord.objects.filter(pk__in=clips.values("wake_word")))
    restart_retrains_holding(clips)
    for word in words:
        lock_word(word)
    models_of(clips).filter(condemned_at=None).update(condemned_at=timezone.now())
    for word in words:
        promotion.delete_condemned(word)
    transaction.on_commit(replace_condemned, robust=True)  # if it fails, the next sweep does it


def replace_condemned() -> None:
    """Retrain for each live model that is condemned. If that is impossible or has failed, the starter takes over."""
    for model in TrainedModel.objects.filter(is_live=True).exclude(condemned_at=None):
        last = retrain_jobs(model.wake_word).first()
        if last and last.is_active:
            continue
        if _is_worth_retraining(model, last):
            with contextlib.suppress(InputError):  # too few clips are left, or the workers say that none can train
                start_retrain(model.wake_word, **(model.job.arguments["settings"] if model.job else {}))
                continue
        with transaction.atomic():
            lock_word(model.wake_word)
            if TrainedModel.objects.filter(pk=model.pk, is_live=True).exists():
                promotion.put_live(model.wake_word, None)


def _is_worth_retraining(model: TrainedModel, last: Job | None) -> bool:
    """False if a retrain has ended since the model was condemned, or if the word has a starter and no real take."""
    if last and model.condemned_at and max(last.created_at, last.heartbeat_at or last.created_at) >= model.condemned_at:
        return False
    takes = usable_clips(model.wake_word).filter(source=Source.POSITIVE, split=Split.TRAIN).exclude(kind=Kind.SYNTHETIC)
    return starter_for(model.wake_word) is None or takes.exists()

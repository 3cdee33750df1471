"""Taking erased clips out of the models."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from kws.errors import InputError
from kws.manifest import Split
from webapp.campaigns.models import WakeWord
from webapp.campaigns.words import lock_word
from webapp.corpus.models import Clip
from webapp.training import promotion
from webapp.training.models import TrainedModel
from webapp.training.retraining import restart_retrains_holding, retrain_jobs, start_retrain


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
    transaction.on_commit(replace_condemned)


def replace_condemned() -> None:
    """Retrain for each live model that is condemned. If that is impossible or has failed, the starter takes over."""
    for model in TrainedModel.objects.filter(is_live=True).exclude(condemned_at=None):
        last = retrain_jobs(model.wake_word).first()
        if last and last.is_active:
            continue
        if last is None or max(last.created_at, last.heartbeat_at or last.created_at) < model.condemned_at:  # type: ignore[operator]
            try:
                start_retrain(model.wake_word, **(model.job.arguments["settings"] if model.job else {}))
                continue
            except InputError:
                pass
        with transaction.atomic():
            lock_word(model.wake_word)
            if TrainedModel.objects.filter(pk=model.pk, is_live=True).exists():
                promotion.put_live(model.wake_word, None)

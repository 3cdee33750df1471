from celery import shared_task

from webapp.campaigns.models import WakeWord
from webapp.jobs.queue import wake
from webapp.training.automatic import retrain_if_due
from webapp.training.forgetting import replace_condemned
from webapp.training.promotion import remove_stray_models
from webapp.training.scoring import score_batch
from webapp.training.training_data import forget_held_clips


@shared_task
def score() -> None:
    if sum(score_batch(word) for word in WakeWord.objects.all()):
        wake(score.name)


@shared_task
def sweep() -> None:
    replace_condemned()
    remove_stray_models()
    forget_held_clips()
    for word in WakeWord.objects.all():
        retrain_if_due(word)

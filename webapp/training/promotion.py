"""Changing the live model. Web processes notice within seconds: see `live.registry`."""

from functools import partial

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from kws import Detector
from kws.errors import InputError
from webapp.campaigns.models import WakeWord
from webapp.campaigns.words import lock_word
from webapp.corpus import permitted
from webapp.jobs.models import JobKind
from webapp.jobs.queue import remove_strays
from webapp.storage.backend import store
from webapp.training.models import TrainedModel, int8_name
from webapp.training.scoring import score_again
from webapp.training.serving import Choice


@transaction.atomic
def put_live(word: WakeWord, model: TrainedModel | None) -> None:
    """With no model, the starter answers, if the word has one."""
    lock_word(word)
    if model:
        if not word.trained_models.filter(pk=model.pk, condemned_at=None).exists():
            raise InputError(_("This model learnt from recordings that have been erased, so it cannot go live."))
        if _is_barred(model):
            raise InputError(
                _("This model cannot go live: it learnt from a blocked speaker, a child's clip or an abusive one.")
            )
        try:
            for int8 in (False, True):  # either can be downloaded
                Detector(Choice.of(model).read(int8=int8))
        except InputError as error:
            raise InputError(_("This model's file is damaged, so the live model stays as it is.")) from error
    word.trained_models.filter(is_live=True).update(is_live=False)
    if model:
        word.trained_models.filter(pk=model.pk).update(is_live=True, went_live_at=timezone.now())
    delete_condemned(word)
    score_again(word)


@transaction.atomic
def roll_back(model: TrainedModel) -> None:
    """Return to the model that was live before this one, and so on back to the starter. Twice is the same as once."""
    word = model.wake_word
    lock_word(word)
    if word.trained_models.filter(pk=model.pk, is_live=True).update(went_live_at=None):
        put_live(word, previous_model(word))


def previous_model(word: WakeWord) -> TrainedModel | None:
    """Where a rollback leads."""
    earlier = word.trained_models.filter(is_live=False).exclude(went_live_at=None).order_by("-went_live_at")
    return next((model for model in earlier if not _is_barred(model)), None)


def _is_barred(model: TrainedModel) -> bool:
    return permitted.barred(model.clips.all()).exists()


def delete_condemned(word: WakeWord) -> None:
    """Delete the models that learnt from an erased clip, apart from the live one, which waits for its successor."""
    for model in word.trained_models.filter(is_live=False).exclude(condemned_at=None):
        for name in (model.file_name, int8_name(model.file_name)):
            transaction.on_commit(partial(store.delete, name))
        model.delete()


def remove_stray_models() -> None:
    def known() -> set[str]:
        names = set(TrainedModel.objects.values_list("file_name", flat=True))
        return names | set(map(int8_name, names))

    remove_strays("models", made_by=JobKind.RETRAIN, known=known)

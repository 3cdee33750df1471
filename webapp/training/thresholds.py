"""Serving a model at another threshold than its own. The stored files stay as they are: see `Choice.read`."""

from dataclasses import replace
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from kws.card import ModelCard, Validation
from kws.card_in_file import read_card
from kws.errors import InputError
from webapp.campaigns.words import lock_word
from webapp.storage.backend import read_whole
from webapp.training.accuracy import estimates_at, speech_s
from webapp.training.models import TrainedModel, int8_name
from webapp.training.scoring import score_again

_EVERY = 3  # of the sweep's points: all of them would make a table of thirty rows


def offered(model: TrainedModel) -> list[dict[str, Any]]:
    """The rows of the threshold table, with the model's own threshold and the one in use."""
    figures = model.report["validation"]
    wanted = (figures["threshold"], model.card.threshold)
    return [point for n, point in enumerate(figures["sweep"]) if n % _EVERY == 0 or point["threshold"] in wanted]


@transaction.atomic
def choose_threshold(model: TrainedModel, threshold: float) -> None:
    lock_word(model.wake_word)
    if threshold not in (point["threshold"] for point in offered(model)):
        raise InputError(_("Choose a threshold from the table."))
    models = TrainedModel.objects.filter(pk=model.pk)
    models.update(card_json=_card_at(model, threshold).to_json())
    if models.filter(is_live=True).exists():
        score_again(model.wake_word)


def _card_at(model: TrainedModel, threshold: float) -> ModelCard:
    figures = model.report["validation"]
    if threshold == figures["threshold"]:
        try:
            return read_card(read_whole(int8_name(model.file_name)))
        except FileNotFoundError as error:
            raise InputError(_("This model's file is missing.")) from error
    validation = None
    if figures["positives"]:
        miss_rate, false_alarms_per_hour = estimates_at(figures, threshold)
        validation = Validation(
            positives=figures["positives"],
            speakers=figures["speakers"],
            synthetic=figures["synthetic"],
            miss_rate=miss_rate,
            background_hours=round(figures["hours"], 3),
            false_alarms_per_hour=false_alarms_per_hour if speech_s(figures) else None,
        )
    return replace(model.card, threshold=threshold, validation=validation)

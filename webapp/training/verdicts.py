"""What became of a new model and why, in words for someone who is no engineer."""

from enum import StrEnum

from django.utils.translation import gettext_lazy as _

from kws.evaluation.gate import MIN_POSITIVES, MIN_SPEAKERS, Objection
from webapp.training.models import TrainedModel


class Verdict(StrEnum):
    BETTER = "better"
    NOT_BETTER = "not_better"
    UNPROVEN = "unproven"
    OVERTAKEN = "overtaken"
    REPLACES = "replaces"
    WORSE_THAN_STARTER = "worse_than_starter"


_VERDICTS = {
    Verdict.BETTER: _("It is better than what was live, so it went live by itself."),
    Verdict.NOT_BETTER: _("It is not better than what was live, so it did not go live by itself."),
    Verdict.UNPROVEN: _("Not validated: there is too little held-out audio to tell whether it is better."),
    Verdict.OVERTAKEN: _("The live model was changed while this one was being judged. Retrain to compare the two."),
    Verdict.REPLACES: _("It went live in place of a model that had learnt from erased recordings."),
    Verdict.WORSE_THAN_STARTER: _("It is worse than the starter, which replaced a model that held erased recordings."),
}
_OBJECTIONS = {
    Objection.FEW_SPEAKERS: _("Validation needs %(speakers)d real speakers of the word: recruit about 50 people."),
    Objection.FEW_POSITIVES: _("Validation needs %(positives)d accepted takes of the word: recruit, and review."),
    Objection.LITTLE_BACKGROUND: _("Validation needs an hour of background: add at least 3 hours of ordinary speech."),
    Objection.MISSES_MOST: _("It misses the word more than half of the time. More speakers help most."),
    Objection.NO_FEWER_MISSES: _("It does not miss the word less often. More speakers help most."),
    Objection.MORE_FALSE_ALARMS: _("It wakes by mistake clearly more often. Add more ordinary speech."),
    Objection.MORE_CONFUSABLES: _("Similar words fool it clearly more often. Collect more takes of them."),
}


def explain(model: TrainedModel) -> list[str]:
    """The verdict, then what stood in the way and what would settle it."""
    verdict = Verdict(model.report["verdict"])
    objections = model.report["objections"] if verdict in (Verdict.NOT_BETTER, Verdict.UNPROVEN) else []
    needs = {"speakers": MIN_SPEAKERS, "positives": MIN_POSITIVES}
    return [str(_VERDICTS[verdict]), *(_OBJECTIONS[objection] % needs for objection in objections)]

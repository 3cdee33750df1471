"""What becomes of a new model and why, in words for someone who is no engineer."""

from enum import StrEnum

from django.utils.translation import gettext_lazy as _

from kws.card_in_file import read_card
from kws.evaluation import gate
from kws.evaluation.gate import Objection
from webapp.training.accuracy import accuracy_in, estimates_at, has_real_voices
from webapp.training.models import TrainedModel
from webapp.training.serving import Choice

_GOOD_MISS_RATE = 0.25  # past this, people have to repeat themselves too often to call it a success


class Verdict(StrEnum):
    BETTER = "better"
    FIRST = "first"
    NEWER = "newer"
    FIRST_VOICES = "first_voices"
    NOT_BETTER = "not_better"
    UNPROVEN = "unproven"
    OVERTAKEN = "overtaken"
    REPLACES = "replaces"
    WORSE_THAN_STARTER = "worse_than_starter"


GO_LIVE = (Verdict.BETTER, Verdict.FIRST, Verdict.NEWER, Verdict.FIRST_VOICES, Verdict.REPLACES)

_VERDICTS = {
    Verdict.BETTER: _("It is better than what was live, so it went live by itself."),
    Verdict.FIRST: _("It went live, because the word had no model. It is not validated."),
    Verdict.NEWER: _("It went live as the newer of two models that have heard nobody. It is not validated."),
    Verdict.FIRST_VOICES: _("It went live, because it does better on people than a model that had heard nobody."),
    Verdict.NOT_BETTER: _("It is not better than what was live, so it did not go live by itself."),
    Verdict.UNPROVEN: _("Not validated: there is too little held-out audio to tell whether it is better."),
    Verdict.OVERTAKEN: _("The live model was changed while this one was being judged. Retrain to compare the two."),
    Verdict.REPLACES: _("It went live in place of a model that had learnt from erased recordings."),
    Verdict.WORSE_THAN_STARTER: _("It is worse than the starter, which replaced a model that held erased recordings."),
}
_OBJECTIONS = {
    Objection.FEW_SPEAKERS: _("Validation needs %(speakers)d real speakers of the word: recruit at least 15 people."),
    Objection.FEW_POSITIVES: _("Validation needs %(positives)d accepted takes of the word: recruit, and review."),
    Objection.LITTLE_BACKGROUND: _("Validation needs an hour of real speech: add at least 4 hours of ordinary speech."),
    Objection.FEW_FIRST_SPEAKERS: _(
        "The live model has heard no real person. Accepted sessions of %(first)d people are enough to compare with it."
    ),
    Objection.MISSES_MOST: _("It misses the word more than half of the time. More speakers help most."),
    Objection.NO_FEWER_MISSES: _("It does not miss the word less often. More speakers help most."),
    Objection.NO_FEWER_ERRORS: _(
        "It makes no fewer mistakes on people that it has not heard. More speakers help most."
    ),
    Objection.MORE_FALSE_ALARMS: _("It wakes by mistake clearly more often. Add more ordinary speech."),
    Objection.MORE_CONFUSABLES: _("Similar words fool it clearly more often. Collect more takes of them."),
}
_SYNTHETIC_ONLY = _("It has heard only synthetic voices, and may miss most people. A few volunteers will improve it.")
_MISSES_OFTEN = _("It misses more than a quarter of the held-out takes. More speakers help most.")


def decide(
    candidate: gate.Candidate, *, rival: Choice | None, rival_stands: bool, replacing: bool
) -> tuple[Verdict, list[Objection]]:
    """`rival_stands` if the rival is still the model to beat, and `replacing` if the live model has to go."""
    ours, theirs = candidate.validation, candidate.rival_validation
    objections = gate.objections(ours, theirs)
    lacks = [objection for objection in objections if objection in gate.LACKS]
    if replacing:
        if rival and rival_stands and _loses_to_starter(candidate):
            return Verdict.WORSE_THAN_STARTER, []
        return Verdict.REPLACES, lacks
    if not rival_stands:
        return Verdict.OVERTAKEN, []
    if not objections:
        return Verdict.BETTER, []
    if rival is None and lacks:
        return Verdict.FIRST, lacks
    if rival and not rival.has_heard_people:
        # A newer synthetic model may have a corrected pronunciation. The starter stays: it had more voices.
        if rival.file_name and not read_card(candidate.int8).real_speakers and not ours.real_speakers():
            return Verdict.NEWER, lacks
        objections = gate.first_voices_objections(candidate)
        if not objections:
            return Verdict.FIRST_VOICES, lacks
    return Verdict.UNPROVEN if objections[0] in gate.LACKS else Verdict.NOT_BETTER, objections


def _loses_to_starter(candidate: gate.Candidate) -> bool:
    """A model that has heard real people loses to the starter only if it does worse on held-out audio."""
    return not read_card(candidate.int8).real_speakers or gate.is_worse(candidate)


def explain(model: TrainedModel) -> list[str]:
    """The verdict, then what is wrong or unknown, and what would settle it."""
    verdict, objections = Verdict(model.report["verdict"]), model.report["objections"]
    lines = [str(_VERDICTS[verdict])]
    if not model.card.real_speakers:
        lines.append(str(_SYNTHETIC_ONLY))
    if verdict in GO_LIVE and _misses_often(model):
        lines.append(str(_MISSES_OFTEN))
    needs = {"speakers": gate.MIN_SPEAKERS, "positives": gate.MIN_POSITIVES, "first": gate.MIN_FIRST_SPEAKERS}
    return lines + [_OBJECTIONS[objection] % needs for objection in objections]


def is_success(model: TrainedModel) -> bool:
    """Whether it went live, and is known to hear people well."""
    if model.report["verdict"] not in GO_LIVE or model.report["objections"]:
        return False
    return accuracy_in(model.report["validation"]) is not None and not _misses_often(model)


def _misses_often(model: TrainedModel) -> bool:
    figures, errors = model.report["validation"], model.report.get("errors")
    if errors and errors[0]["speakers"] > figures["speakers"]:  # some were held out in turn
        return bool(errors[0]["missed"] > _GOOD_MISS_RATE * errors[0]["trials"])
    return has_real_voices(figures) and estimates_at(figures, model.card.threshold)[0].value > _GOOD_MISS_RATE

"""What may be said of a model's accuracy. Synthetic voices, or no real background, give no figure."""

from dataclasses import asdict, dataclass
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q
from django.utils.translation import gettext, ngettext

from kws.evaluation.gate import MIN_SPEECH_S
from kws.evaluation.metrics import Estimate, poisson, wilson
from kws.manifest import Source, Split
from webapp.campaigns.models import WakeWord
from webapp.corpus.choices import Kind, Review
from webapp.training.models import TrainedModel
from webapp.training.serving import Choice, live_choice


@dataclass(frozen=True, slots=True)
class Accuracy:
    miss_rate: Estimate
    false_alarms_per_hour: Estimate
    speakers: int
    takes: int
    speech_hours: float


@dataclass(frozen=True, slots=True)
class TakesHeard:
    """Of the volunteers' accepted takes of the word, as they were recorded. The new ones were not trained on."""

    heard: int
    total: int
    new_heard: int
    new_total: int

    def __str__(self) -> str:
        counts = asdict(self)
        sentence = ngettext(
            "It hears %(heard)d of the volunteers' %(total)d take of the word.",
            "It hears %(heard)d of the volunteers' %(total)d takes of the word.",
            self.total,
        )
        if not self.new_total:
            sentence += " " + gettext("It was trained on them all, so it will hear new voices less often.")
        elif self.new_total < self.total:
            sentence += " " + gettext("Of those that it was not trained on, it hears %(new_heard)d of %(new_total)d.")
        return sentence % counts


def takes_heard(word: WakeWord) -> TakesHeard | None:
    """By the live model. After a change of model, the takes come in as `scoring` gets to them."""
    if not (live := live_choice(word)):
        return None
    takes = word.clips.filter(kind=Kind.RECORDED, source=Source.POSITIVE, review=Review.ACCEPTED).exclude(score=None)
    uses = TrainedModel.clips.through.objects.filter(clip=OuterRef("pk"), trainedmodel__is_live=True)
    heard, new = Q(score__gt=live.card.threshold), ~Q(split=Split.TRAIN) | ~Exists(uses)
    counts = takes.aggregate(
        heard=Count("pk", filter=heard),
        total=Count("pk"),
        new_heard=Count("pk", filter=new & heard),
        new_total=Count("pk", filter=new),
    )
    return TakesHeard(**counts) if counts["total"] else None


def accuracy_of(choice: Choice) -> Accuracy | None:
    """At the threshold that is served. The starter has none: it has been tried on synthetic voices only."""
    model = TrainedModel.objects.filter(file_name=choice.file_name).first()
    return accuracy_in(model.report.get("validation"), choice.card.threshold) if model else None


def accuracy_in(figures: dict[str, Any] | None, threshold: float | None = None) -> Accuracy | None:
    """From what `reports.summarise` stored, at the model's own threshold or at another of its sweep."""
    if not figures or not has_real_voices(figures) or not has_real_background(figures):
        return None
    miss_rate, false_alarms = estimates_at(figures, threshold or figures["threshold"])
    assert false_alarms
    return Accuracy(miss_rate, false_alarms, figures["speakers"], figures["positives"], speech_s(figures) / 3600)


def estimates_at(figures: dict[str, Any], threshold: float) -> tuple[Estimate, Estimate | None]:
    """The share missed, and the false alarms an hour if there was any background."""
    hours, takes = figures["hours"], figures["positives"]
    if threshold == figures["threshold"]:
        return Estimate(**figures["miss_rate"]), Estimate(**figures["false_alarms_per_hour"]) if hours else None
    point = next(point for point in figures["sweep"] if point["threshold"] == threshold)
    # The trials are not kept. The interval counts each take once, since its four conditions go wrong together.
    spread = wilson(round(point["missed"] * takes), takes)
    missed = Estimate(point["missed"], min(spread.low, point["missed"]), max(spread.high, point["missed"]))
    return missed, poisson(round(point["per_hour"] * hours), hours) if hours else None


def has_real_voices(figures: dict[str, Any]) -> bool:
    return bool(figures["positives"]) and not figures["synthetic"]


def has_real_background(figures: dict[str, Any]) -> bool:
    return speech_s(figures) >= MIN_SPEECH_S


def speech_s(figures: dict[str, Any]) -> float:
    return float(figures.get("speech_s", 3600 * figures["hours"]))  # older reports have only the whole background

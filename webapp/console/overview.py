"""Where a wake word stands, and what its organiser should do next."""

from dataclasses import dataclass

from django.db.models import Sum
from django.urls import reverse
from django.utils.translation import gettext as _

from kws.evaluation.gate import MIN_BACKGROUND_HOURS
from kws.manifest import Source, Split
from webapp.campaigns.models import WakeWord
from webapp.corpus.choices import Review
from webapp.corpus.recording.campaign_progress import CampaignProgress, campaign_progress
from webapp.jobs.models import Job
from webapp.training.models import TrainedModel
from webapp.training.retraining import retrain_jobs
from webapp.training.serving import starter_for

_EDIT_CAMPAIGN = "admin:campaigns_campaign_change"


@dataclass(frozen=True, slots=True)
class Step:
    done: bool
    label: str
    url: str
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Overview:
    word: WakeWord
    campaigns: list[CampaignProgress]
    steps: list[Step]
    live: TrainedModel | None
    has_starter: bool
    newest: TrainedModel | None
    job: Job | None


def overview(word: WakeWord) -> Overview:
    campaigns = [campaign_progress(campaign) for campaign in word.campaigns.all()]
    models = word.trained_models.select_related("wake_word")
    newest = models.first()
    steps = [
        *_campaign_steps(campaigns),
        _background_step(word),
        *([_sharing_step(campaigns)] if campaigns else []),
        _review_step(word),
        Step(newest is not None, _("Retrain, and read the verdict"), f"#model-{word.slug}"),
    ]
    live = models.filter(is_live=True).first()
    return Overview(word, campaigns, steps, live, starter_for(word) is not None, newest, retrain_jobs(word).first())


def _campaign_steps(campaigns: list[CampaignProgress]) -> list[Step]:
    if not campaigns:
        return [Step(False, _("Create a campaign"), reverse("admin:campaigns_campaign_add"))]
    trials = [each.campaign for each in campaigns if not each.campaign.consent_text.confirmed]
    consent_url = f"{reverse('admin:campaigns_consenttext_add')}?campaign={(trials or [campaigns[0].campaign])[0].pk}"
    bare = [each.campaign for each in campaigns if not each.campaign.prompts.exists()]
    why = _("Without them, volunteers say only the wake word, and the model learns nothing to ignore.")
    return [
        *(
            Step(False, _("Add similar words and sentences"), reverse(_EDIT_CAMPAIGN, args=[campaign.pk]), why)
            for campaign in bare[:1]
        ),
        Step(
            not trials,
            _("Confirm the consent text"),
            consent_url,
            _("Until then, the campaign is labelled a trial.") * bool(trials),
        ),
    ]


def _sharing_step(campaigns: list[CampaignProgress]) -> Step:
    poster_url = reverse("admin:campaign_poster", args=[campaigns[-1].campaign.pk])
    return Step(any(each.speakers for each in campaigns), _("Share the link"), poster_url)


def _review_step(word: WakeWord) -> Step:
    pending = word.clips.filter(review=Review.PENDING).count()
    reviewed = not pending and word.clips.filter(review=Review.ACCEPTED).exists()
    detail = _("Waiting: %(count)d.") % {"count": pending}
    return Step(reviewed, _("Review the recordings"), reverse("admin:review"), detail)


def _background_step(word: WakeWord) -> Step:
    held_out = word.clips.filter(source=Source.PODCAST, split=Split.VALIDATION, review=Review.ACCEPTED)
    minutes = (held_out.aggregate(total=Sum("duration_s"))["total"] or 0) / 60
    detail = _("Held out so far: %(minutes)d of 60 min. That takes 3 hours or more, in files of under an hour.")
    url = reverse("admin:corpus_import", args=[word.slug])
    return Step(minutes >= 60 * MIN_BACKGROUND_HOURS, _("Add ordinary speech"), url, detail % {"minutes": minutes})

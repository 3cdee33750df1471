"""Where a wake word stands, and what its organiser should do next."""

from dataclasses import dataclass

from django.urls import reverse
from django.utils.translation import gettext as _

from kws.evaluation.gate import MIN_FIRST_SPEAKERS, MIN_SPEECH_S
from webapp.campaigns.models import WakeWord
from webapp.corpus.choices import Review
from webapp.corpus.real_speech import held_out_speech_s
from webapp.corpus.recording.campaign_progress import CampaignProgress, campaign_progress
from webapp.jobs.models import Job
from webapp.training.accuracy import Accuracy, TakesHeard, accuracy_of, takes_heard
from webapp.training.automatic import accepted_sessions
from webapp.training.models import TrainedModel
from webapp.training.retraining import retrain_jobs
from webapp.training.serving import Choice, live_choice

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
    served: Choice | None
    live: TrainedModel | None  # None if the starter is served
    accuracy: Accuracy | None
    takes_heard: TakesHeard | None
    newest: TrainedModel | None
    job: Job | None


def overview(word: WakeWord) -> Overview:
    campaigns = [campaign_progress(campaign) for campaign in word.campaigns.all()]
    models = word.trained_models.select_related("wake_word")
    served = live_choice(word)
    steps = [
        *_campaign_steps(campaigns),
        _background_step(word),
        *([_sharing_step(campaigns)] if campaigns else []),
        _review_step(word),
        _voices_step(word, served),
    ]
    return Overview(
        word=word,
        campaigns=campaigns,
        steps=steps,
        served=served,
        live=models.filter(is_live=True).first(),
        accuracy=accuracy_of(served) if served else None,
        takes_heard=takes_heard(word),
        newest=models.first(),
        job=retrain_jobs(word).first(),
    )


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
            _("Until then, the campaign is labelled a trial.") if trials else "",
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
    speech_s = held_out_speech_s(word)
    if speech_s >= MIN_SPEECH_S:
        detail = _("Real speech for validation: %(minutes)d min.")
    else:
        detail = _("Real speech for validation: %(minutes)d of 60 min. Reaching 60 takes about 4 hours of speech.")
    url = reverse("admin:ordinary_speech", args=[word.slug])
    return Step(speech_s >= MIN_SPEECH_S, _("Get ordinary speech"), url, detail % {"minutes": speech_s // 60})


def _voices_step(word: WakeWord, served: Choice | None) -> Step:
    done = served is not None and served.has_heard_people
    detail = ""
    if not done and word.retrain_after_clips:
        counts = {"count": len(accepted_sessions(word)), "needed": MIN_FIRST_SPEAKERS}
        detail = _("A retrain starts by itself after every %(needed)d accepted sessions. So far: %(count)d.") % counts
    return Step(done, _("Get a model that has heard people"), f"#model-{word.slug}", detail)

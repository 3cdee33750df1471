"""How far a campaign has come."""

from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import Count
from django.utils import timezone

from webapp.campaigns.models import Campaign
from webapp.corpus.choices import Review
from webapp.corpus.models import Consent


def speakers_so_far(campaign: Campaign) -> int:
    recorded = Consent.objects.filter(text__campaign=campaign, speaker__blocked=False).exclude(speaker__split="")
    return recorded.aggregate(count=Count("speaker", distinct=True))["count"] or 0


@dataclass(frozen=True, slots=True)
class CampaignProgress:
    campaign: Campaign
    speakers: int
    clips: int
    recent: list[tuple[date, int]]  # clips on each of the last 30 days

    @property
    def busiest_day(self) -> int:
        return max(count for _, count in self.recent)


def campaign_progress(campaign: Campaign) -> CampaignProgress:
    per_day = dict(campaign.clips.exclude(review=Review.REJECTED).values_list("day").annotate(Count("day")))
    days = [timezone.localdate() - timedelta(days=ago) for ago in reversed(range(30))]
    recent = [(day, per_day.get(day, 0)) for day in days]
    return CampaignProgress(campaign, speakers_so_far(campaign), sum(per_day.values()), recent)

"""A campaign's link is printed on posters, so every name that it has had keeps working."""

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404

from webapp.campaigns.models import Campaign, FormerLink


def campaigns_at(slug: str) -> QuerySet[Campaign]:
    return Campaign.objects.filter(Q(slug=slug) | Q(pk__in=FormerLink.objects.filter(slug=slug).values("campaign")))


def campaign_at(slug: str) -> Campaign:
    """By its present or a former name in the link. Raises `Http404`."""
    return get_object_or_404(campaigns_at(slug).select_related("wake_word"))


def keep_former_link(campaign: Campaign, former_slug: str) -> None:
    campaign.former_links.filter(slug=campaign.slug).delete()
    campaign.former_links.create(slug=former_slug)

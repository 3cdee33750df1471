"""The one rule for which clips may be in a model, an export or a release.

A clip is *barred* if its speaker is blocked, or if it was rejected as a child's or as abuse: it may be in nothing.
To be public it also needs its volunteer's permission, or its import's «may be republished». A rejection for quality
only keeps a clip out of what is made later.

Whatever changes one of these facts goes through `exports.recall`, and erasing goes through `rights.withdrawal`.
"""

from django.db.models import Q, QuerySet

from webapp.corpus.choices import Reason, Review
from webapp.corpus.models import Clip

BARRING_REASONS = (Reason.CHILD, Reason.ABUSE)

_BARRED = Q(speaker__blocked=True) | Q(review=Review.REJECTED, reason__in=BARRING_REASONS)
_PRIVATE = Q(origin=None, speaker__may_publish=False) | Q(origin__republish=False)


def barred(clips: QuerySet[Clip]) -> QuerySet[Clip]:
    return clips.filter(_BARRED)


def learnable(clips: QuerySet[Clip]) -> QuerySet[Clip]:
    """Those that a model or an internal export may hold."""
    return clips.exclude(_BARRED)


def publishable(clips: QuerySet[Clip]) -> QuerySet[Clip]:
    """Those that the public may hear."""
    return clips.exclude(_BARRED | _PRIVATE)


def unpublishable(clips: QuerySet[Clip]) -> QuerySet[Clip]:
    return clips.filter(_BARRED | _PRIVATE)

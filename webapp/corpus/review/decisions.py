"""Accepting, rejecting and relabelling clips, and handing them out so that two reviewers never get the same one."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from kws.errors import InputError
from kws.manifest import source_of
from kws.spelling import words_of
from webapp.corpus.choices import Review
from webapp.corpus.exports.recall import rechecking
from webapp.corpus.models import Clip, Speaker, label_of
from webapp.corpus.permitted import BARRING_REASONS

HAND_SIZE = 8
UNDO_WITHIN = timedelta(hours=1)
_HOLD = timedelta(minutes=5)  # after which a reviewer who walked away no longer keeps them from others


@dataclass(frozen=True, slots=True)
class Earlier:
    """A clip as it was before a decision, for undoing it."""

    pk: int
    review: str
    reason: str
    text: str | None = None  # only if it was relabelled
    source: str = ""


@transaction.atomic
def deal(reviewer_id: int) -> list[Clip]:
    """This reviewer's next clips: those they hold already, then the most doubtful that nobody holds."""
    now = timezone.now()
    pending = Clip.objects.filter(review=Review.PENDING).exclude(checked_at=None)
    free = pending.filter(Q(held_until=None) | Q(held_until__lt=now) | Q(reviewer=reviewer_id))
    ids = list(
        free.select_for_update(skip_locked=True).order_by("-doubt", "pk").values_list("pk", flat=True)[:HAND_SIZE]
    )
    Clip.objects.filter(pk__in=ids).update(reviewer=reviewer_id, held_until=now + _HOLD)
    return list(Clip.objects.filter(pk__in=ids).select_related("wake_word").order_by("-doubt", "pk"))


def decide(clips: QuerySet[Clip], review: Review, *, reviewer_id: int | None, reason: str = "") -> list[Earlier]:
    bars = reason in BARRING_REASONS
    # A clip that is rejected already can only get a graver reason.
    clips = clips.exclude(review=review, reason=reason) if bars else clips.exclude(review=review)
    if review == Review.ACCEPTED:
        clips = clips.filter(speaker__blocked=False)
    with rechecking() if bars or clips.filter(reason__in=BARRING_REASONS).exists() else transaction.atomic():
        earlier = [Earlier(*row) for row in clips.values_list("pk", "review", "reason")]
        clips.update(review=review, reason=reason, reviewer=reviewer_id, reviewed_at=timezone.now())
    return earlier


@transaction.atomic
def relabel(clip: Clip, text: str, *, reviewer_id: int | None) -> list[Earlier]:
    """Accept a clip as what was really said."""
    earlier = Earlier(clip.pk, clip.review, clip.reason, clip.text, clip.source)
    word = clip.wake_word
    if (source := source_of(text, word.text, confusables=word.confusables())) is None:
        message = _("That may be «%(word)s» typed another way. Type it as it is here, or reject the clip.")
        raise InputError(message % {"word": word.text})
    row = Clip.objects.filter(pk=clip.pk)
    _set_text(row, text, source)
    decide(row, Review.ACCEPTED, reviewer_id=reviewer_id)
    return [earlier]


def _set_text(row: QuerySet[Clip], text: str, source: str) -> None:
    for before in row.filter(origin=None).values_list("text", flat=True):
        if len(words_of(before)) != len(words_of(text)):  # where the words lie depends on how many there are
            row.update(checked_at=None, word_start_s=None, word_end_s=None)
    row.update(text=text, label=label_of(text), source=source, score=None)


@rechecking()
def block(speakers: QuerySet[Speaker], *, reviewer_id: int | None) -> list[Earlier]:
    """Reject all that they gave, and take nothing more from them."""
    speakers = Speaker.objects.filter(pk__in=list(speakers.values_list("pk", flat=True)))
    speakers.update(blocked=True)
    return decide(Clip.objects.filter(speaker__in=speakers), Review.REJECTED, reviewer_id=reviewer_id)


@rechecking()
def unblock(speakers: QuerySet[Speaker]) -> int:
    """Let them record again. Their clips stay rejected."""
    return speakers.filter(blocked=True).update(blocked=False)


def undo(earlier: Iterable[Earlier], *, reviewer_id: int | None, unblock: int | None = None) -> int:
    """Put clips back as they were, unless someone else has decided on them since, and return how many."""
    undone = 0
    with rechecking():
        if unblock:
            Speaker.objects.filter(pk=unblock).update(blocked=False)
        for was in earlier:
            row = Clip.objects.filter(pk=was.pk, reviewer=reviewer_id, speaker__blocked=False)
            undone += row.update(review=was.review, reason=was.reason, held_until=timezone.now() + _HOLD)
            if was.text is not None:
                _set_text(row, was.text, was.source)
    return undone

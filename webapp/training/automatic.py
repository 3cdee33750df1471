"""When a retrain starts by itself."""

import contextlib
from datetime import datetime

from django.db.models import Count, Max, Q

from kws.errors import InputError
from kws.evaluation.gate import MIN_FIRST_SPEAKERS
from kws.manifest import Source, Split
from webapp.campaigns.models import WakeWord
from webapp.corpus.choices import Kind, Review
from webapp.training.retraining import retrain_jobs, start_retrain
from webapp.training.serving import live_choice

_MIN_SESSION_TAKES = 3  # of the seven that a session asks for


def retrain_if_due(word: WakeWord) -> None:
    last = retrain_jobs(word).first()
    if not word.retrain_after_clips or (last and last.is_active):
        return
    since = (last.started_at or last.created_at) if last else None
    if _has_enough_new_clips(word, since) or _has_more_first_voices(word, since):
        with contextlib.suppress(InputError):  # «Retrain» says what is missing
            start_retrain(word)


def accepted_sessions(word: WakeWord) -> list[datetime]:
    """When each session's review ended, if enough takes of the word were accepted. Test speakers do not count."""
    takes = word.clips.filter(kind=Kind.RECORDED, source=Source.POSITIVE).exclude(split=Split.TEST)
    by_speaker = takes.values("speaker").annotate(
        accepted=Count("pk", filter=Q(review=Review.ACCEPTED)),
        pending=Count("pk", filter=Q(review=Review.PENDING)),
        last=Max("reviewed_at"),
    )
    reviewed = by_speaker.filter(accepted__gte=_MIN_SESSION_TAKES, pending=0, last__isnull=False)
    return [speaker["last"] for speaker in reviewed]


def _has_enough_new_clips(word: WakeWord, since: datetime | None) -> bool:
    accepted = word.clips.filter(review=Review.ACCEPTED).exclude(reviewed_at=None)
    if since:
        accepted = accepted.filter(reviewed_at__gt=since)
    return accepted[: word.retrain_after_clips].count() == word.retrain_after_clips


def _has_more_first_voices(word: WakeWord, since: datetime | None) -> bool:
    """While the live model has heard nobody, every third accepted session starts a retrain."""
    live = live_choice(word)
    if live and live.has_heard_people:
        return False
    sessions = accepted_sessions(word)
    before = sum(since is not None and accepted_at <= since for accepted_at in sessions)
    return len(sessions) // MIN_FIRST_SPEAKERS > before // MIN_FIRST_SPEAKERS

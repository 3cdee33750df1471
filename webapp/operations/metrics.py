"""Figures for Prometheus. Streams and errors are this web process's own; the rest are the whole site's."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.core.signals import got_request_exception
from django.db.models import Count, Min
from django.utils import timezone
from prometheus_client import REGISTRY, Counter, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from webapp.console.health import ailments
from webapp.corpus.models import Clip
from webapp.jobs import worker_heartbeats
from webapp.jobs.models import Job, JobKind, JobState, Role
from webapp.live.consumer import stream_limits

_errors = Counter("akylai_request_errors", "Requests that ended in a server error.")


def _count_error(**kwargs: Any) -> None:
    _errors.inc()


got_request_exception.connect(_count_error)


def report() -> bytes:
    return generate_latest(REGISTRY) + generate_latest(_Site())


class _Site(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield GaugeMetricFamily("akylai_streams", "Open detection streams.", stream_limits.count)
        found = ailments()
        yield _gauge("up", "1 if this part works.", "part", {part: not ailment for part, ailment in found.items()})
        if found["database"]:
            return
        alive = worker_heartbeats.alive()
        yield _gauge("processes", "Workers and schedulers alive.", "role", {role.value: alive[role] for role in Role})
        queues = {
            Role.QUICK.value: Clip.objects.filter(checked_at=None).aggregate(n=Count("pk"), since=Min("stored_at")),
            Role.TRAINING.value: Job.objects.filter(state=JobState.QUEUED).aggregate(
                n=Count("pk"), since=Min("created_at")
            ),
        }
        yield _gauge("queue_length", "Clips or jobs that wait.", "queue", {name: q["n"] for name, q in queues.items()})
        ages_s = {name: _age_s(waiting["since"]) for name, waiting in queues.items()}
        yield _gauge("queue_age_seconds", "How long the oldest has waited.", "queue", ages_s)
        failed = dict(Job.objects.filter(state=JobState.FAILED).values_list("kind").annotate(Count("pk")))
        yield _gauge("jobs_failed", "Jobs that have failed.", "kind", dict.fromkeys(JobKind.values, 0) | failed)


def _gauge(name: str, meaning: str, label: str, values: dict[str, Any]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"akylai_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], float(value))
    return family


def _age_s(since: datetime | None) -> float:
    return (timezone.now() - since).total_seconds() if since else 0

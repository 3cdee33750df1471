import inspect

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils.module_loading import import_string

from tests.webapp import handlers
from webapp.jobs import queue, running
from webapp.jobs.models import Job, JobKind


def test_every_kind_of_job_has_a_handler(settings):
    assert set(settings.JOB_HANDLERS) == set(JobKind.values)
    assert all(callable(import_string(path)) for path in settings.JOB_HANDLERS.values())


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("retrain", ["word_id", "settings"]),
        ("synthesise", ["word_id", "engines", "positives"]),
        ("import", ["word_id", "upload", "files", "name", "licence", "background"]),
        ("export", ["export_id"]),
    ],
)
def test_a_handler_takes_the_arguments_that_the_first_release_stored(settings, kind, names):
    inspect.signature(import_string(settings.JOB_HANDLERS[kind])).bind("run", **dict.fromkeys(names))


def test_jobs_queued_or_failed_under_the_first_release_still_run(settings):
    settings.JOB_HANDLERS = {"export": f"{handlers.__name__}.in_child"}
    MigrationExecutor(connection).migrate([("jobs", "0001_initial")])
    executor = MigrationExecutor(connection)
    released = executor.loader.project_state(("jobs", "0001_initial")).apps.get_model("jobs", "Job")
    for state in ("queued", "failed"):
        released.objects.create(
            kind="export",
            subject=state,
            state=state,
            handler="webapp.corpus.exporting.run_export",
            arguments={"function": "succeed"},
            language="en",
        )
    executor.migrate(executor.loader.graph.leaf_nodes())
    queue.retry(Job.objects.get(state="failed"))
    running.run_queued()
    assert sorted(Job.objects.filter(outcome="counted").values_list("subject", flat=True)) == ["failed", "queued"]

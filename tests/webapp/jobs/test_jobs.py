import os
import pickle
import subprocess
import sys
import threading
import uuid
from datetime import timedelta
from multiprocessing import Pipe

import pytest
from django.db import connection
from django.utils import timezone

from tests.waiting import wait_for
from tests.webapp import handlers
from webapp.jobs import queue, running, worker_heartbeats
from webapp.jobs.models import Job, JobKind, Role, WorkerHeartbeat


@pytest.fixture(autouse=True)
def retrain_runs_a_test_function(settings):
    settings.JOB_HANDLERS = settings.JOB_HANDLERS | {"retrain": f"{handlers.__name__}.in_child"}


def enqueue(function="succeed", subject="a", **arguments):
    return queue.enqueue(JobKind.RETRAIN, subject, function=function, **arguments)[0]


def test_a_job_runs_once_and_keeps_its_progress(settings):
    job = enqueue()
    assert enqueue() == job != enqueue(subject="b")
    assert (running.run(job.pk), running.run(job.pk)) == (True, False)
    job.refresh_from_db()
    assert (job.state, job.outcome, job.losses, job.fraction) == ("done", "counted", [[0.25, 2.0]], 1)
    assert "Counting" in job.log
    assert "a.wav was left out." in job.log
    assert not list(settings.SCRATCH_DIR.iterdir())
    assert enqueue() != job


@pytest.mark.parametrize(
    ("function", "outcome"),
    [("refuse", "Too few clips."), ("die", "ended with status 9"), ("die_while_answering", "ended with status 9")],
)
def test_a_failure_is_told_and_can_be_tried_again(organiser, function, outcome):
    job = enqueue(function)
    running.run_queued()
    assert outcome in organiser.get(f"/admin/jobs/job/{job.pk}/change/").text
    organiser.post(f"/admin/jobs/job/{job.pk}/change/", {"retry": ""})
    assert "No worker is running" in organiser.get(f"/admin/jobs/job/{Job.objects.first().pk}/change/").text
    assert list(Job.objects.values_list("state", "arguments")) == [("queued", job.arguments), ("failed", job.arguments)]


@pytest.mark.parametrize("share_sent", [0, 0.02, 0.5, 1])
def test_a_child_ends_without_a_word_wherever_its_worker_dies(share_sent):
    call = pickle.dumps((f"{handlers.__name__}:succeed", {}))
    message = len(call).to_bytes(4) + call
    ours, theirs = Pipe()
    with ours:
        os.write(ours.fileno(), message[: round(share_sent * len(message))])
    command = [sys.executable, "-m", "webapp.jobs.child", str(theirs.fileno())]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "pass_fds": [theirs.fileno()]}
    with theirs, subprocess.Popen(command, **pipes) as child:
        assert (child.stderr.read(), child.wait()) == (b"", 1)


def test_cancelling_kills_the_child(organiser, tmp_path):
    pid_file = tmp_path / "pid"
    job = enqueue("hang", pid_file=str(pid_file))
    worker = threading.Thread(target=lambda: (running.run_queued(), connection.close()))
    worker.start()
    pid = int(wait_for(lambda: pid_file.exists() and pid_file.read_text()))
    organiser.post(f"/admin/jobs/job/{job.pk}/change/", {"cancel": ""})
    worker.join(20)
    assert Job.objects.get().state == "cancelled"
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


@pytest.mark.parametrize("silence", [timedelta(minutes=1), timedelta(days=-1)], ids=["silent", "the clock went back"])
def test_a_dead_workers_job_is_queued_again_and_that_worker_can_publish_nothing(settings, silence):
    job = enqueue()
    dead = {"state": "running", "heartbeat_at": timezone.now() - silence, "claim": "0" * 32}
    Job.objects.update(attempts=1, **dead)
    late = running.Run(Job.objects.get())
    late.job.scratch.mkdir(parents=True)
    queue.clear_scratch()
    assert late.job.scratch.exists()
    queue.recover()
    queue.clear_scratch()
    assert not late.job.scratch.exists()
    with pytest.raises(running.Interrupted), late.publishing():
        pass
    assert Job.objects.get(pk=job.pk).state == "queued"
    Job.objects.update(attempts=queue.MAX_ATTEMPTS, **dead)
    queue.recover()
    assert Job.objects.get().state == "failed"


def test_a_process_without_torch_leaves_a_retrain_to_a_worker_that_has_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert worker_heartbeats.can_train() is None
    with worker_heartbeats.beating(Role.TRAINING):
        wait_for(WorkerHeartbeat.objects.exists)
        assert worker_heartbeats.can_train() is False
        WorkerHeartbeat.objects.create(id=uuid.uuid4(), role=Role.TRAINING, seen_at=timezone.now(), can_train=True)
        assert worker_heartbeats.can_train() is True
        job = enqueue()
        running.run_queued()
        assert not running.run(job.pk)
    assert Job.objects.get().state == "queued"


@pytest.mark.parametrize(
    ("function", "told", "logged"),
    [
        ("die", "ran out of memory", "ended with status 9"),
        ("fill_the_disk", "disk is full", "No space left"),
        ("crash", "unexpected error", "KeyError: 'cache'"),
    ],
)
def test_the_organiser_reads_a_failure_in_plain_words_and_the_log_has_the_error(function, told, logged):
    running.run(enqueue(function).pk)
    job = Job.objects.get()
    assert (told in job.outcome, "Error" in job.outcome, logged in job.log) == (True, False, True)


def test_a_waiting_job_names_the_one_before_it_without_its_id(organiser):
    WorkerHeartbeat.objects.create(id=uuid.uuid4(), role=Role.TRAINING, seen_at=timezone.now())
    queue.enqueue(JobKind.EXPORT, "alexa, Kaldi (#12)")
    page = organiser.get(f"/admin/jobs/job/{enqueue().pk}/change/").text
    assert ">Export: alexa, Kaldi</a>" in page


@pytest.mark.parametrize("button", ["cancel", "retry"])
def test_a_button_pressed_after_the_job_is_done_changes_nothing_and_says_so(organiser, button):
    job = enqueue()
    Job.objects.update(state="done")
    assert "had already ended" in organiser.post(f"/admin/jobs/job/{job.pk}/change/", {button: ""}, follow=True).text
    assert Job.objects.get().state == "done"

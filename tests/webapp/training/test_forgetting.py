import uuid

import pytest
from django.utils import timezone

from tests.webapp.releases import record
from tests.webapp.trained import add_model
from webapp.corpus.models import Clip
from webapp.jobs import worker_heartbeats
from webapp.jobs.models import Job, Role, WorkerHeartbeat
from webapp.training.forgetting import replace_condemned
from webapp.training.promotion import put_live
from webapp.training.serving import live_choice


@pytest.fixture
def delete_a_clip(volunteer, word):
    """One of those that the live model learnt from. Enough is left for a retrain."""
    person = volunteer()
    clip = record(person)
    for text in ["Акылай", "чай"] * 3:
        person.say(text)
    Clip.objects.update(review="accepted", split="train")
    put_live(word, add_model(word, Clip.objects.all()))
    return lambda: person.as_owner("DELETE", f"/api/mine/clips/{clip.uid}")


@pytest.mark.parametrize(
    ("worker_can_train", "serves", "jobs"), [(True, "v1", 1), (None, "v1", 1), (False, "starter", 0)]
)
def test_a_web_machine_without_torch_leaves_it_to_the_workers(
    delete_a_clip, word, monkeypatch, worker_can_train, serves, jobs
):
    monkeypatch.setattr(worker_heartbeats, "can_train_here", lambda: False)
    if worker_can_train is not None:  # otherwise it is being restarted
        WorkerHeartbeat.objects.create(
            id=uuid.uuid4(), role=Role.TRAINING, host="another", seen_at=timezone.now(), can_train=worker_can_train
        )
    delete_a_clip()
    assert (live_choice(word).version, Job.objects.count()) == (serves, jobs)


def test_the_starter_takes_over_once_the_retrain_has_failed(delete_a_clip, word):
    delete_a_clip()
    Job.objects.update(state="failed")
    replace_condemned()
    assert (live_choice(word).version, word.trained_models.count(), Job.objects.count()) == ("starter", 0, 1)

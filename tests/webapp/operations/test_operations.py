import uuid
from datetime import timedelta

from django.utils import timezone

from tests.waiting import wait_for
from webapp.jobs import worker_heartbeats
from webapp.jobs.models import Role, WorkerHeartbeat


def test_the_console_says_which_worker_is_not_running(organiser):
    def missing():
        page = organiser.get("/admin/").text
        return {role for role in Role if str(role.label) in page}

    assert missing() == set(Role)
    with worker_heartbeats.beating(Role.QUICK):
        wait_for(WorkerHeartbeat.objects.exists)
        assert missing() == {Role.TRAINING, Role.SCHEDULER}
    wait_for(lambda: missing() == set(Role))
    WorkerHeartbeat.objects.create(
        id=uuid.uuid4(), role=Role.QUICK, seen_at=timezone.now() - timedelta(minutes=1)
    )  # killed
    assert missing() == set(Role)

import functools
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest
from django.contrib.auth.models import Group, User
from django.test import Client

from tests.volunteers import Volunteer
from webapp.campaigns.first_campaign import create_first_campaign
from webapp.campaigns.models import Campaign
from webapp.console import staff
from webapp.installation.preparing import prepare


@pytest.fixture(autouse=True)
def campaign(transactional_db, settings, tmp_path):
    """Real commits, since erasing files and waking workers wait for them."""
    settings.MEDIA_ROOT, settings.SCRATCH_DIR, settings.LANGUAGE_CODE = tmp_path / "files", tmp_path / "scratch", "en"
    settings.WITHDRAWALS_FILE = tmp_path / "withdrawals.txt"
    prepare()
    create_first_campaign()
    return Campaign.objects.get()


@pytest.fixture
def word(campaign):
    return campaign.wake_word


@pytest.fixture
def stored_files(settings):
    return lambda: sorted(path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file() and path.name != "site-id")


@pytest.fixture
def volunteer():
    def send(method, path, body, headers):
        return Client(enforce_csrf_checks=True).generic(method, path, body, headers=headers)

    return functools.partial(Volunteer, send)


@pytest.fixture
def staff_client():
    staff.create_roles()

    def log_in(role):
        user = User.objects.create(username=f"staff{User.objects.count()}", is_staff=True)
        user.groups.add(Group.objects.get(name=role))
        client = Client()
        client.force_login(user)
        return client

    return log_in


@pytest.fixture
def organiser(staff_client):
    return staff_client(staff.ORGANISERS)


@pytest.fixture
def move_clock(monkeypatch):
    """Steps Django's clock by a `timedelta`, forward or back."""
    ahead = timedelta()

    class Moved(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + ahead

    def move(step):
        nonlocal ahead
        ahead += step

    monkeypatch.setattr("django.utils.timezone.datetime", Moved)
    monkeypatch.setattr("django.core.signing.time", SimpleNamespace(time=lambda: Moved.now().timestamp()))
    return move

"""Limits for each address."""

import json

import pytest
from django.contrib.auth.models import User
from django.test import Client

from tests.volunteers import Volunteer, new_take
from webapp.console import login
from webapp.corpus.recording import upload_limits
from webapp.web import address_limits


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """It starts far past the end of any period that an earlier test began."""
    now_s = [
        max(each._end_s for each in (upload_limits.CONSENTS, upload_limits.UPLOAD_BYTES, login.FOR_AN_ACCOUNT)) + 1
    ]
    monkeypatch.setattr(address_limits, "monotonic", lambda: now_s[0])
    return now_s


def sender(address):
    return lambda method, path, body, headers: Client(REMOTE_ADDR=address).generic(method, path, body, headers=headers)


def log_in(address, username, password):
    answer = Client(REMOTE_ADDR=address).post("/admin/login/", {"username": username, "password": password})
    return "in" if answer.status_code == 302 else "throttled" if "Too many failed" in answer.text else "wrong"


def test_guessing_is_throttled_without_shutting_the_owner_out(clock):
    User.objects.create_superuser("organiser", password="right")
    assert [log_in("192.0.2.1", "organiser", "right") for _ in range(7)] == ["in"] * 7
    assert [log_in("192.0.2.1", "organiser", "guess") for _ in range(6)] == ["wrong"] * 5 + ["throttled"]
    assert log_in("192.0.2.1", "organiser", "right") == "throttled"
    assert log_in("192.0.2.2", "organiser", "right") == "in"
    clock[0] += 15 * 60
    assert log_in("192.0.2.1", "organiser", "right") == "in"


def test_one_household_cannot_try_many_accounts_from_many_ipv6_addresses():
    assert [log_in(f"2001:db8::{n}", f"user{n}", "guess") for n in range(51)] == ["wrong"] * 50 + ["throttled"]


def test_a_lecture_hall_signs_up_and_a_flood_is_told_to_wait(monkeypatch, clock):
    def consent(address):
        body = json.dumps({"adult": True, "version": 1, "language": "en"})
        return sender(address)("POST", "/api/campaigns/akylay/consents", body, {})

    assert {consent("192.0.2.1").status_code for _ in range(300)} == {201}
    monkeypatch.setattr(upload_limits.CONSENTS, "amount", 300)
    refused = consent("192.0.2.1")
    assert (refused.status_code, refused.json()["error"]) == (429, "address_limit")
    assert consent("192.0.2.2").status_code == 201
    clock[0] += 3600
    assert consent("192.0.2.1").status_code == 201


def test_uploads_past_an_addresss_allowance_store_nothing(monkeypatch, stored_files):
    monkeypatch.setattr(upload_limits.UPLOAD_BYTES, "amount", 2 * len(new_take()))
    people = [Volunteer(sender("192.0.2.1")) for _ in range(3)]
    assert [person.say().status_code for person in people] == [201, 201, 429]
    assert len(stored_files()) == 2

import json
from datetime import date

import pytest

from webapp.campaigns import consent
from webapp.campaigns.models import Campaign, ConsentText
from webapp.corpus.models import Clip, Consent, Speaker

CONSENTS = "/api/campaigns/akylay/consents"
FIELDS = {"adult": True, "version": 1, "language": "ky"}


def publish_next(campaign, **fields):
    return consent.publish(ConsentText(campaign=campaign, **consent.default_wordings(), **fields))


def test_a_consent_keeps_its_version_and_language_and_only_a_hash_of_the_code(volunteer):
    person = volunteer(language="ru", gender="female")
    given = Consent.objects.get()
    assert (given.text.version, given.language, given.speaker.gender) == (1, "ru", "female")
    assert not given.speaker.may_publish
    digits = person.code.replace("-", "")
    assert len(digits) == 25
    assert digits[:10] not in str([*Speaker.objects.values(), *Consent.objects.values()]).replace("-", "")


@pytest.mark.parametrize(
    ("body", "error"),
    [
        (json.dumps(FIELDS | {"adult": False}), "invalid"),
        (json.dumps(FIELDS | {"adult": "no"}), "invalid"),
        (json.dumps(FIELDS | {"may_publish": "no"}), "invalid"),
        (json.dumps(FIELDS | {"gender": "<b>"}), "invalid"),
        (json.dumps(FIELDS | {"version": 7}), "outdated"),
        (json.dumps(FIELDS | {"code": "1" * 25}), "unknown_code"),
        (json.dumps(FIELDS | {"version": [1]}), "malformed"),
        ("[" * 100_000, "malformed"),
        ("", "malformed"),
    ],
    ids=lambda value: value[:60],
)
def test_a_bad_consent_is_refused_and_leaves_no_speaker(client, body, error):
    assert client.post(CONSENTS, body, "application/json").json()["error"] == error
    assert not Speaker.objects.exists()


def test_a_new_version_asks_again_but_takes_made_under_the_old_one_still_arrive(campaign, volunteer):
    person = volunteer()
    publish_next(campaign)
    assert person.call("GET", "/api/session").json()["error"] == "outdated"
    assert person.say().status_code == 201
    volunteer(version=2, code=person.code).say()
    assert Speaker.objects.count() == 1
    assert [clip.consent.text.version for clip in Clip.objects.order_by("pk")] == [1, 2]


@pytest.mark.parametrize("chosen", [True, False])
@pytest.mark.parametrize("stated", [{}, {"may_publish": True}, {"may_publish": False}])
def test_consenting_again_leaves_the_choice_to_publish_as_it_is(client, volunteer, chosen, stated):
    person = volunteer(may_publish=chosen)
    answer = client.post(CONSENTS, FIELDS | stated | {"code": person.code}, "application/json").json()
    assert (answer["may_publish"], Speaker.objects.get().may_publish) == (chosen, chosen)


def test_a_token_gives_a_further_consent_for_its_speaker_but_never_their_code(campaign, client, volunteer):
    person = volunteer()
    publish_next(campaign)
    again = volunteer(version=2, token=person.token, may_publish=True)
    again.say()
    assert again.code is None
    mine = person.as_owner("GET", "/api/mine").json()
    assert (len(mine["clips"]), len(mine["consents"]), mine["may_publish"]) == (1, 2, False)
    forged = FIELDS | {"version": 2, "token": person.token[:-1]}
    assert client.post(CONSENTS, forged, "application/json").json()["error"] == "no_consent"


def test_a_withdrawn_code_is_told_apart_from_a_mistyped_one(volunteer):
    person = volunteer()
    person.as_owner("DELETE", "/api/mine")
    assert "has been erased" in person.as_owner("DELETE", "/api/mine").json()["message"]
    assert "Check the digits" in person.call("GET", "/api/mine", bearer="1" * 25).json()["message"]


def test_a_closed_campaign_starts_no_session_but_still_gets_queued_takes(client, volunteer):
    person = volunteer()
    Campaign.objects.update(closes_on=date(2020, 1, 1))
    assert client.post(CONSENTS, FIELDS, "application/json").json()["error"] == "closed"
    assert person.say().status_code == 201


def test_the_campaign_is_a_trial_until_a_text_names_the_operator_and_is_confirmed(campaign, client, organiser):
    assert "Trial." in client.get("/c/akylay/").text
    fields = {"campaign": campaign.pk, "retention_months": 12, "confirmed": "on", **consent.default_wordings()}
    assert "must name the operator" in organiser.post("/admin/campaigns/consenttext/add/", fields).text
    fields |= {"operator": "<i>Fund</i> {months}", "contact": "help@example.org"}
    assert (
        "must hold {operator}, {contact}"
        in organiser.post("/admin/campaigns/consenttext/add/", fields | {"wording_ru": "x"}).text
    )
    organiser.post("/admin/campaigns/consenttext/add/", fields)
    page = client.get("/c/akylay/").text
    assert "Trial." not in page
    assert "&lt;i&gt;Fund&lt;/i&gt; {months}. Contact: help@example.org" in page
    assert "after 12 months" in page


def test_a_published_text_cannot_be_edited_or_deleted(campaign, organiser):
    address = f"/admin/campaigns/consenttext/{campaign.consent_text.pk}"
    assert organiser.post(f"{address}/change/", {"operator": "x"}).status_code == 403
    assert organiser.post(f"{address}/delete/", {"post": "yes"}).status_code == 403


def test_a_ticket_carries_the_speaker_to_another_browser_without_opening_their_recordings(volunteer):
    person = volunteer()
    ticket = person.call("GET", "/api/session").json()["ticket"]
    assert person.call("POST", "/api/handover", bearer=ticket).json() == {"token": person.token, "version": 1}
    for weaker in (ticket, person.token):
        assert person.call("GET", "/api/mine", bearer=weaker).status_code == 403


def test_changing_the_secret_key_orphans_nobody(settings, volunteer):
    person = volunteer()
    settings.SECRET_KEY = "another"
    assert person.say().status_code == 201
    assert len(person.as_owner("GET", "/api/mine").json()["clips"]) == 1

import io
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from tests.webapp.releases import publish, record, removals, sweep
from webapp.campaigns.models import ConsentText
from webapp.corpus import withdrawal_list
from webapp.corpus.models import Clip, Consent, Speaker
from webapp.rights.retention import confirm_date, erase_expired

FOUR_YEARS = timedelta(days=4 * 365)


@pytest.fixture
def old_campaign():
    ConsentText.objects.update(published_at=timezone.now() - FOUR_YEARS)


@pytest.mark.usefixtures("old_campaign")
def test_clips_past_the_months_in_their_consent_are_erased(volunteer, stored_files):
    me = volunteer()
    old, recent = me.say().json()["id"], me.say().json()["id"]
    for uid, days in ((old, 3 * 366), (recent, 3 * 364)):
        Clip.objects.filter(uid=uid).update(day=timezone.localdate() - timedelta(days=days))
    erase_expired()
    assert str(Clip.objects.get().uid) == recent
    assert len(stored_files()) == 1


@pytest.mark.usefixtures("old_campaign")
def test_someone_whose_consents_have_all_lapsed_is_forgotten(volunteer):
    lapsed, renewed, still_heard = volunteer(gender="male"), volunteer(), volunteer()
    still_heard.say()
    Consent.objects.update(given_at=timezone.now() - timedelta(days=3 * 366))
    Consent.objects.filter(pk=Consent.objects.order_by("pk")[1].pk).update(given_at=timezone.now())
    erase_expired()
    assert [who.as_owner("GET", "/api/mine").status_code for who in (lapsed, renewed, still_heard)] == [403, 200, 200]


def test_a_site_that_keeps_running_needs_no_confirmation(volunteer, move_clock):
    volunteer().say()
    for _ in range(38):
        erase_expired()
        move_clock(timedelta(days=30))
    assert not Speaker.objects.exists()


def test_a_clock_that_jumps_ahead_erases_nothing_until_staff_give_the_same_date(volunteer, staff_client, move_clock):
    volunteer().say()
    true_day = timezone.localdate()
    sweep()
    move_clock(FOUR_YEARS)
    organiser = staff_client("Organisers")
    assert "will be erased if it is right: 1." in organiser.get("/admin/").text
    for day, answer, clips in ((true_day, "Set it right", 1), (timezone.localdate(), "The date is confirmed", 0)):
        assert answer in organiser.post("/admin/corpus/speaker/confirm-date/", {"today": day}, follow=True).text
        sweep()
        assert Clip.objects.count() == clips


def test_what_was_stored_while_the_clock_was_years_behind_does_not_expire_when_it_is_set(volunteer, move_clock):
    move_clock(-FOUR_YEARS)
    volunteer().say(), volunteer()
    erase_expired()
    move_clock(FOUR_YEARS)
    confirm_date(timezone.localdate())
    erase_expired()
    assert (Clip.objects.count(), Speaker.objects.count()) == (1, 2)


@pytest.mark.usefixtures("old_campaign")
def test_expiry_goes_on_by_itself_once_the_clock_is_right_again(volunteer, move_clock):
    volunteer().say()
    Clip.objects.update(day=timezone.localdate() - timedelta(days=3 * 364))
    for step, clips in ((timedelta(), 1), (FOUR_YEARS, 1), (timedelta(days=10) - FOUR_YEARS, 0)):
        move_clock(step)
        sweep()
        assert Clip.objects.count() == clips


def test_expiry_recalls_a_release_and_stays_off_the_list_of_withdrawals(volunteer, word, move_clock, settings):
    record(volunteer(may_publish=True))
    publish(word)
    sweep()
    before, true_day = settings.WITHDRAWALS_FILE.read_text(), timezone.localdate()
    move_clock(FOUR_YEARS)
    with pytest.raises(CommandError, match="Set it right"):
        call_command("confirm_date", str(true_day))
    call_command("confirm_date", str(timezone.localdate()), stdout=io.StringIO())
    sweep()
    withdrawal_list.keep_copy(settings.WITHDRAWALS_FILE)
    assert (Speaker.objects.count(), word.exports.online().count(), len(removals())) == (0, 0, 2)
    assert settings.WITHDRAWALS_FILE.read_text() == before

"""The list of withdrawals, and applying it to a restored database."""

import uuid

import pytest
from django.db import transaction
from django.utils import timezone

from kws.errors import InputError
from tests.webapp.releases import A_MINUTE, PAST_UNDO, audio_in, edit_import, import_takes, publish, record, sweep
from webapp.corpus import identity, withdrawal_list
from webapp.corpus.exports import recall
from webapp.corpus.models import Erasure, Speaker
from webapp.corpus.review import decisions
from webapp.rights.barring import recall_final_bars
from webapp.rights.replaying import replay


@pytest.mark.parametrize(
    "saved_as",
    [
        str,
        str.upper,
        lambda text: "\ufeff\n" + text.replace("\n", "\r\n\r\n").replace(" ", "\t "),
        lambda text: text * 2,
    ],
)
def test_the_list_reads_the_same_however_it_was_saved(volunteer, settings, tmp_path, saved_as):
    people = [volunteer(may_publish=True) for _ in range(2)]
    people[0].as_owner("DELETE", "/api/mine")
    people[1].as_owner("PATCH", "/api/mine", '{"may_publish": false}')
    people[1].call("POST", f"/api/takes/{uuid.uuid4()}/discard")
    (tmp_path / "copy").write_bytes(saved_as(settings.WITHDRAWALS_FILE.read_text()).encode())
    found = withdrawal_list.read([tmp_path / "copy"])
    assert found == withdrawal_list.read([settings.WITHDRAWALS_FILE])
    assert [len(each) for each in (found.speakers, found.clips, found.unpublished)] == [1, 1, 1]


def test_replaying_respects_a_later_yes_and_remembers_strangers(volunteer, settings):
    person = volunteer(may_publish=True)
    for choice in ("false", "true"):
        person.as_owner("PATCH", "/api/mine", f'{{"may_publish": {choice}}}')
    asked = withdrawal_list.read([settings.WITHDRAWALS_FILE])
    asked.speakers.add("f" * 32)
    replay(asked, backed_up_at=timezone.now())
    replay(asked, backed_up_at=timezone.now())
    assert Speaker.objects.get().may_publish
    assert Erasure.objects.get().speaker_key == "f" * 32


def test_a_list_that_cannot_be_written_stops_no_withdrawal_and_catches_up(volunteer, settings):
    settings.WITHDRAWALS_FILE.mkdir()
    assert volunteer().as_owner("DELETE", "/api/mine").status_code == 200
    settings.WITHDRAWALS_FILE.rmdir()
    withdrawal_list.catch_up()
    assert len(withdrawal_list.read([settings.WITHDRAWALS_FILE]).speakers) == 1


def test_a_copy_that_missed_a_decision_of_staff_gets_it_later(word, tmp_path):
    origin = import_takes(tmp_path / "book", republish=True)
    publish(word)
    recall.erase(word.exports.all())
    edit_import(origin, republish=False)
    withdrawal_list.keep_copy(tmp_path / "copy")
    kinds = {type(decision) for decision in withdrawal_list.read([tmp_path / "copy"]).decisions}
    assert kinds == {withdrawal_list.ReleaseErased, withdrawal_list.ImportMadePrivate}


def test_a_line_that_a_crash_cut_short_is_made_whole(volunteer, settings):
    volunteer().as_owner("DELETE", "/api/mine")
    whole = withdrawal_list.read([settings.WITHDRAWALS_FILE])
    settings.WITHDRAWALS_FILE.write_bytes(settings.WITHDRAWALS_FILE.read_bytes()[:-9])
    with pytest.raises(InputError, match="Line 2"):
        withdrawal_list.read([settings.WITHDRAWALS_FILE])
    withdrawal_list.catch_up()
    assert withdrawal_list.read([settings.WITHDRAWALS_FILE]) == whole


def test_what_was_published_after_a_backup_keeps_its_number_and_its_removals(volunteer, word, client):
    person = volunteer(may_publish=True)
    person.say()
    alias = identity.alias_of(Speaker.objects.get())
    replay(withdrawal_list.Withdrawals(releases={(word.slug, 1)}), backed_up_at=timezone.now())
    assert client.get("/releases/akylay-1.tar").status_code == 410
    person.as_owner("DELETE", "/api/mine")
    assert alias in client.get("/releases/removals.csv").text


@pytest.mark.parametrize("decision", ["block", "child", "private", "erase"])
def test_what_staff_took_back_after_a_backup_does_not_become_public_again(
    volunteer, word, settings, tmp_path, move_clock, monkeypatch, decision
):
    stays, goes = (record(volunteer(may_publish=True)) for _ in range(2))
    origin, speaker = import_takes(tmp_path / "book", republish=True), Speaker.objects.filter(clips=goes)
    publish(word)
    backed_up_at = timezone.now()
    with transaction.atomic(), monkeypatch.context() as patched:  # the rollback stands for the restore
        patched.setattr(transaction, "on_commit", lambda work, robust=False: robust and work())  # only the list
        {
            "block": lambda: decisions.block(speaker, reviewer_id=None),
            "child": lambda: decisions.decide(speaker.get().clips.all(), "rejected", reviewer_id=None, reason="child"),
            "private": lambda: edit_import(origin, republish=False),
            "erase": lambda: recall.erase(word.exports.all()),
        }[decision]()
        move_clock(PAST_UNDO)
        recall_final_bars()
        transaction.set_rollback(True)
    assert audio_in(1)
    replay(withdrawal_list.read([settings.WITHDRAWALS_FILE]), backed_up_at=backed_up_at)
    move_clock(A_MINUTE)
    sweep()
    left = {"private": {stays.sent, goes.sent}, "erase": None}.get(decision, {stays.sent} | origin.sent)
    assert (audio_in(1), audio_in(2)) == (None, left)

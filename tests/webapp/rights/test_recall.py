"""What each change does to releases and models."""

import io
import json
from datetime import timedelta

import pytest
from asgiref.sync import async_to_sync, sync_to_async
from django.core.management import call_command

from tests.volunteers import new_take
from tests.waiting import wait_for
from tests.webapp.releases import (
    A_MINUTE,
    PAST_UNDO,
    audio_in,
    edit_import,
    import_takes,
    make_export,
    publish,
    record,
    removals,
    sweep,
)
from tests.webapp.trained import add_model
from webapp.corpus import identity
from webapp.corpus.exports.recall import changes_since
from webapp.corpus.models import Clip, Export, Origin, Speaker
from webapp.jobs import worker_heartbeats
from webapp.jobs.models import Job, JobKind
from webapp.rights import tasks
from webapp.training.promotion import put_live
from webapp.training.serving import live_choice

EXPORTS, SPEAKERS = "/admin/corpus/export/", "/admin/corpus/speaker/"


@pytest.fixture(autouse=True)
def no_worker_can_train(monkeypatch):
    """So the starter takes over from a model at once."""
    monkeypatch.setattr(worker_heartbeats, "can_train", lambda: False)


@pytest.fixture
def people(volunteer):
    people = [volunteer(may_publish=True) for _ in range(3)]
    for person in people:
        person.clips = [record(person), record(person)]
        person.audio = {clip.sent for clip in person.clips}
    return people


def audio_of(*people):
    return set().union(*(person.audio for person in people))


def choose(person, allowed):
    assert person.as_owner("PATCH", "/api/mine", json.dumps({"may_publish": allowed})).status_code == 200


def act(staff, address, action, row, **more):
    return staff.post(address, {"action": action, "_selected_action": row.pk, **more}, follow=True).text


def decide(staff, clip, decision):
    if decision in ("block", "unblock"):
        return act(staff, SPEAKERS, decision, clip.speaker)
    return staff.post(f"/admin/corpus/clip/{clip.pk}/decide/", {"decision": decision}, follow=True).text


@pytest.mark.parametrize("decision", ["block", "child", "abuse"])
def test_a_barred_clip_is_not_served_from_that_moment_and_is_recalled_after_the_hour(
    people, word, organiser, move_clock, stored_files, decision
):
    publish(word)
    older, model = make_export(word), add_model(word, Clip.objects.all())
    put_live(word, model)
    clip, files = people[0].clips[0], stored_files()
    assert "Taken offline: akylay-1." in decide(organiser, clip, decision)
    assert audio_in(1) is None
    assert "It holds a blocked speaker, or a clip" in act(organiser, EXPORTS, "publish", older, confirmed="")
    move_clock(timedelta(minutes=59))
    sweep()
    assert (stored_files(), removals(), audio_in(2)) == (files, [], None)

    for step in (2 * A_MINUTE, A_MINUTE, A_MINUTE):
        move_clock(step)
        sweep()
    barred = people[0].audio if decision == "block" else {clip.sent}
    assert (audio_in(1), audio_in(2), audio_in(3)) == (None, audio_of(*people) - barred, None)
    assert (live_choice(word).version, word.trained_models.count()) == ("starter", 0)
    assert sum(path.suffix == ".tar" for path in stored_files()) == 1
    alias = Speaker.objects.get(pk=clip.speaker_id).alias
    assert removals() == [(alias, "" if decision == "block" else identity.exported_id(alias, clip.uid))]
    assert Clip.objects.count() == 6


@pytest.mark.parametrize(("decision", "change_of_mind"), [("block", "unblock"), ("child", "accept")])
def test_undoing_within_the_hour_loses_nothing(people, word, organiser, move_clock, decision, change_of_mind):
    publish(word)
    model = add_model(word, Clip.objects.all())
    decide(organiser, people[0].clips[0], decision)
    assert "Public again: akylay-1." in decide(organiser, people[0].clips[0], change_of_mind)
    move_clock(PAST_UNDO)
    sweep()
    assert (audio_in(1), removals(), list(word.trained_models.all())) == (audio_of(*people), [], [model])


def test_a_rejection_for_quality_recalls_nothing_and_cannot_soften_a_graver_one(people, word, organiser, move_clock):
    publish(word)
    model, clip = add_model(word, Clip.objects.all()), people[0].clips[0]
    decide(organiser, clip, "noise")
    move_clock(PAST_UNDO)
    sweep()
    assert (audio_in(1), removals(), list(word.trained_models.all())) == (audio_of(*people), [], [model])
    for reason in ("child", "noise"):
        decide(organiser, clip, reason)
        assert audio_in(1) is None


def test_only_an_explicit_no_takes_the_permission_back(people, word):
    publish(word)
    again = {"adult": True, "version": 1, "language": "en", "code": people[0].code}
    assert people[0].call("POST", "/api/campaigns/akylay/consents", json.dumps(again), bearer="").status_code == 201
    for body in ("{}", '{"may_publish": null}', '{"may_publish": ""}'):
        assert people[0].as_owner("PATCH", "/api/mine", body).status_code == 400
    assert audio_in(1) == audio_of(*people)


def test_a_burst_of_withdrawals_gives_one_rebuild_with_nothing_new_in_it(people, word, move_clock, client):
    publish(word)
    record(people[2])  # staff have not chosen to publish this one
    deleted = people[2].clips[0]
    for take_back in (
        lambda: people[0].as_owner("DELETE", "/api/mine"),
        lambda: choose(people[1], False),
        lambda: people[2].as_owner("DELETE", f"/api/mine/clips/{deleted.uid}"),
    ):
        take_back()
        move_clock(timedelta(seconds=20))
        sweep()
        assert "A new version without it will be here" in client.get("/releases/akylay-1.tar").text
    move_clock(timedelta(seconds=20))
    sweep()
    assert [audio_in(number) for number in (1, 2, 3)] == [None, people[2].audio - {deleted.sent}, None]
    assert "It replaces release 1" in client.get("/releases/").text


def test_each_format_is_rebuilt_but_not_a_release_that_a_later_one_has_replaced(people, word, move_clock):
    for format in ("kaldi", "webdataset", "kaldi"):
        publish(word, format)
    people[0].as_owner("DELETE", "/api/mine")
    move_clock(A_MINUTE)
    sweep()
    assert sorted(Export.objects.online().values_list("release", "format")) == [(4, "webdataset"), (5, "kaldi")]


def test_a_rebuild_does_not_wait_for_a_retrain(people, word, move_clock):
    publish(word)
    people[0].as_owner("DELETE", "/api/mine")
    Job.objects.create(kind=JobKind.RETRAIN, subject="another word", state="running")
    move_clock(A_MINUTE)
    tasks.sweep()
    assert wait_for(lambda: audio_in(2), seconds=20) == audio_of(*people[1:])


def test_a_download_under_way_stops(volunteer, word, organiser, client):
    person = volunteer(may_publish=True)
    for _ in range(4):
        person.say(content=new_take(seconds=8))
    Clip.objects.update(review="accepted")
    publish(word)
    response = client.get("/releases/akylay-1.tar")

    @async_to_sync
    async def read_with_a_block_in_between():
        chunks = aiter(response.streaming_content)
        first = await anext(chunks)
        await sync_to_async(decide)(organiser, await Clip.objects.select_related("speaker").afirst(), "block")
        return len(first) + sum([len(chunk) async for chunk in chunks])

    assert read_with_a_block_in_between() < int(response["Content-Length"]) / 3


def test_toggling_the_choice_adds_one_line_and_one_rebuild_until_a_later_release(people, word, move_clock):
    publish(word)
    for _ in range(5):
        choose(people[0], False), choose(people[0], True)
        move_clock(timedelta(days=1))
        sweep()
    assert len(removals()) == 1
    assert (audio_in(2), audio_in(3)) == (audio_of(*people[1:]), None)
    publish(word)  # its card tells people to ignore the older line
    choose(people[0], False)
    assert len(removals()) == 2


def test_an_import_is_public_only_while_it_may_be_republished(people, word, tmp_path, move_clock):
    private, free = (import_takes(tmp_path / name, republish=name == "free") for name in ("private", "free"))
    Clip.objects.filter(origin=private).update(kind="synthetic")  # as a data set may claim
    publish(word)
    assert audio_in(1) == audio_of(*people) | free.sent
    assert edit_import(free, republish=False) == ["Offline until they are rebuilt, in a few minutes: akylay-1."]
    move_clock(A_MINUTE)
    sweep()
    assert (audio_in(1), audio_in(2), len(removals())) == (None, audio_of(*people), 1)
    assert free.clips.count() == 2


def test_the_card_is_shown_with_each_licence_and_a_correction_reaches_it(word, tmp_path, move_clock, client):
    origin = import_takes(tmp_path / "book", republish=True)
    publish(word)
    page = client.get("/releases/").text
    assert page.index("book: CC0-1.0") < page.index("/releases/akylay-1.tar")
    assert "CC-BY-4.0" not in page  # that is for volunteers, and it has none
    assert edit_import(origin) == []
    edit_import(origin, licence="CC-BY-SA-4.0", credit="<b>The Library</b>")
    move_clock(A_MINUTE)
    sweep()
    assert (audio_in(1), audio_in(2)) == (None, origin.sent)
    assert "book: CC-BY-SA-4.0. Credit: &lt;b&gt;The Library" in client.get("/releases/").text


def test_removing_an_import_says_what_goes_and_the_audio_can_come_again(
    people, word, organiser, tmp_path, move_clock, stored_files
):
    files, origin = stored_files(), import_takes(tmp_path / "book", republish=True)
    publish(word)
    put_live(word, add_model(word, origin.clips.all()))
    address = f"{SPEAKERS}remove-import/{origin.pk}/"
    asked = organiser.get(address).text
    assert all(fact in asked for fact in ("erased for good: 2.", "in a few minutes: akylay-1.", "none: Акылай v1."))
    assert audio_in(1)
    told = organiser.post(address, {"confirmed": ""}, follow=True).text
    assert all(fact in told for fact in ("Recordings erased: 2.", "akylay-1", "being replaced: Акылай v1."))
    assert (stored_files(), Origin.objects.count()) == (files, 0)
    move_clock(A_MINUTE)
    sweep()
    assert audio_in(2) == audio_of(*people)
    call_command("import_audio", tmp_path / "book", word="Акылай", stdout=io.StringIO())
    assert Clip.objects.exclude(origin=None).count() == 2


def test_publishing_and_erasing_ask_first_and_say_what_they_did(people, word, organiser, move_clock):
    export = make_export(word)
    assert "Clips: 6. Volunteers: 3, under the licence CC-BY-4.0." in act(organiser, EXPORTS, "publish", export)
    assert audio_in(1) is None
    assert "/releases/akylay-1.tar" in act(organiser, EXPORTS, "publish", export, confirmed="")
    assert "Public already: akylay-1" in act(organiser, EXPORTS, "publish", export, confirmed="")
    assert "go offline for good: akylay-1." in act(organiser, EXPORTS, "erase", export)
    assert audio_in(1)
    assert "No longer public: akylay-1." in act(organiser, EXPORTS, "erase", export, confirmed="")
    move_clock(A_MINUTE)
    sweep()
    assert (audio_in(1), audio_in(2)) == (None, None)


def test_staff_see_what_a_withdrawal_by_code_takes_offline_before_it_happens(people, word, organiser):
    publish(word)
    asked = organiser.post(f"{SPEAKERS}withdraw/", {"code": people[0].code, "preview": ""}).text
    assert "in a few minutes: akylay-1." in asked
    assert people[0].code not in asked
    assert audio_in(1)
    told = act(organiser, SPEAKERS, "withdraw_selected", people[0].clips[0].speaker, confirmed="")
    assert "Recordings erased: 2. Offline until they are rebuilt, in a few minutes: akylay-1." in told


def test_staff_are_not_promised_a_rebuild_of_a_release_that_a_later_one_replaces(people, word, organiser, tmp_path):
    origin = import_takes(tmp_path / "book", republish=True)
    for format in ("kaldi", "webdataset", "kaldi"):
        publish(word, format)
    speaker = people[0].clips[0].speaker
    asked = act(organiser, SPEAKERS, "withdraw_selected", speaker)
    assert "in a few minutes: akylay-2, akylay-3." in asked
    assert "for good, since a later release replaces them: akylay-1." in asked

    online = set(Export.objects.online())
    decide(organiser, people[0].clips[0], "block")
    assert changes_since(online) == [
        "Taken offline: akylay-2, akylay-3. Unless you undo this within an hour, they are rebuilt without the clips.",
        "Taken offline: akylay-1. Unless you undo this within an hour, a later release replaces them.",
    ]
    assert edit_import(origin, republish=False) == [
        "Offline until they are rebuilt, in a few minutes: akylay-2, akylay-3.",
        "Offline for good, since a later release replaces them: akylay-1.",
    ]
    assert sorted(Export.objects.awaiting_rebuild().values_list("replaces", flat=True)) == [2, 3]

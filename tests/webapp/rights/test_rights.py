import io
import json
import uuid
import zipfile

import pytest
from django.contrib.admin.models import LogEntry

from tests.volunteers import new_take
from tests.webapp.bodies import body_of
from tests.webapp.trained import add_model
from webapp.corpus import files
from webapp.corpus.erasure import settle_erasures
from webapp.corpus.models import Clip, Consent, Speaker
from webapp.corpus.recording.featurising import featurise_batch
from webapp.storage.backend import FolderStorage
from webapp.training.models import int8_name
from webapp.training.promotion import put_live
from webapp.training.serving import live_choice


def test_the_code_opens_ones_own_recordings_and_nobody_elses(volunteer):
    me, other, content = volunteer(), volunteer(), new_take()
    mine, theirs = me.say(content=content).json()["id"], other.say().json()["id"]
    assert [clip["id"] for clip in me.as_owner("GET", "/api/mine").json()["clips"]] == [mine]
    assert body_of(me.as_owner("GET", f"/api/mine/clips/{mine}")) == content
    for method in ("GET", "DELETE"):
        assert me.as_owner(method, f"/api/mine/clips/{theirs}").status_code == 404
    me.call("POST", f"/api/takes/{theirs}/discard")
    archive = zipfile.ZipFile(io.BytesIO(body_of(me.as_owner("GET", "/api/mine/archive"))))
    assert archive.namelist() == ["about.json", f"{mine}.wav"]
    assert archive.read(f"{mine}.wav") == content
    assert "«Акылай»" in json.loads(archive.read("about.json"))["consents"][0]["text"][0]
    assert Clip.objects.count() == 2


@pytest.mark.parametrize("separator", ["", " ", " - "])
def test_a_code_may_be_typed_with_any_separators(volunteer, separator):
    me = volunteer()
    assert me.call("GET", "/api/mine", bearer=me.code.replace("-", separator)).status_code == 200
    assert "this one has 24" in me.call("GET", "/api/mine", bearer=me.code[:-1]).json()["message"]


def test_the_choice_to_publish_can_be_changed_both_ways(volunteer):
    me = volunteer()
    for choice in (True, False):
        me.as_owner("PATCH", "/api/mine", json.dumps({"may_publish": choice}))
        assert Speaker.objects.get().may_publish is choice


@pytest.mark.parametrize("arrives_first", [True, False])
def test_a_discarded_take_stays_gone_whenever_its_upload_comes(volunteer, stored_files, arrives_first):
    me, uid = volunteer(), uuid.uuid4()
    if arrives_first:
        me.say(uid=uid)
        featurise_batch()
    me.call("POST", f"/api/takes/{uid}/discard")
    assert me.say(uid=uid).json()["error"] == "deleted"
    assert not Clip.objects.exists()
    assert not stored_files()


def test_withdrawal_erases_one_speaker_whole_and_refuses_their_queued_takes(volunteer, organiser, stored_files):
    me, other = volunteer(), volunteer()
    other.say()
    featurise_batch()
    before = stored_files()
    me.say()
    featurise_batch()
    organiser.post("/admin/corpus/clip/", {"action": "accept", "_selected_action": Clip.objects.latest("pk").pk})
    assert LogEntry.objects.exists()
    assert me.as_owner("DELETE", "/api/mine").json() == {"erased_clips": 1}
    assert me.say().json()["error"] == "withdrawn"
    assert me.as_owner("GET", "/api/mine").json()["error"] == "unknown_code"
    assert stored_files() == before
    assert [model.objects.count() for model in (Speaker, Consent, Clip, LogEntry)] == [1, 1, 1, 0]


def test_features_written_during_a_withdrawal_do_not_stay(volunteer, stored_files, monkeypatch):
    me, save = volunteer(), files.save_features
    me.say()
    monkeypatch.setattr(files, "save_features", lambda *what: (me.as_owner("DELETE", "/api/mine"), save(*what)))
    featurise_batch()
    assert not stored_files()


def test_the_sweep_finishes_a_withdrawal_that_a_crash_cut_short(volunteer, stored_files, monkeypatch):
    me = volunteer()
    me.say()
    with monkeypatch.context() as crashed:
        crashed.setattr(FolderStorage, "delete", lambda *args: None)
        me.as_owner("DELETE", "/api/mine")
    assert stored_files()
    settle_erasures()
    assert not stored_files()


def test_models_that_heard_the_voice_go_and_the_starter_serves_if_none_can_be_trained(volunteer, word, stored_files):
    me = volunteer()
    me.say()
    innocent, _old, live = add_model(word), add_model(word, Clip.objects.all()), add_model(word, Clip.objects.all())
    put_live(word, live)
    me.as_owner("DELETE", "/api/mine")
    assert live_choice(word).version == "starter"
    assert list(word.trained_models.all()) == [innocent]
    assert [f"models/{path.name}" for path in stored_files()] == [int8_name(innocent.file_name), innocent.file_name]


def test_staff_can_withdraw_by_code_or_from_the_list_after_confirming(volunteer, organiser):
    first, _second, _third = volunteer(), volunteer(), volunteer()
    organiser.post("/admin/corpus/speaker/withdraw/", {"code": first.code})
    choice = {"action": "withdraw_selected", "_selected_action": Speaker.objects.first().pk, "select_across": 1}
    assert "Yes, erase everything" in organiser.post("/admin/corpus/speaker/", choice).text
    assert Speaker.objects.count() == 2
    organiser.post("/admin/corpus/speaker/", choice | {"confirmed": ""})
    assert Speaker.objects.count() == 1

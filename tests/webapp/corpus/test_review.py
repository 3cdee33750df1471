from datetime import timedelta

import pytest

from tests.webapp.bodies import body_of
from webapp.console.staff import REVIEWERS
from webapp.corpus.models import Clip
from webapp.corpus.recording.featurising import featurise_batch

QUEUE = "/admin/corpus/clip/review"


@pytest.fixture
def people(volunteer):
    people = [volunteer(gender="female", region="naryn") for _ in range(2)]
    for person in people * 5:
        person.say("чай")
    featurise_batch()
    return people


@pytest.fixture
def reviewer(staff_client, people):
    return staff_client(REVIEWERS)


def deal(reviewer):
    return reviewer.post(f"{QUEUE}/deal/").json()["clips"]


def states():
    return list(Clip.objects.order_by("pk").values_list("review", "reason", "text", "source", "speaker__blocked"))


def test_two_reviewers_get_different_clips_the_doubtful_first_and_no_demographics(reviewer, staff_client):
    doubtful = Clip.objects.latest("pk").pk
    Clip.objects.filter(pk=doubtful).update(doubt=0.9)
    other = staff_client(REVIEWERS)
    first, second = deal(reviewer), deal(other)
    assert first[0]["id"] == doubtful
    assert sorted(clip["id"] for clip in first + second) == sorted(Clip.objects.values_list("pk", flat=True))
    assert "naryn" not in str(first)
    assert body_of(reviewer.get(first[0]["audio"])).startswith(b"RIFF")
    assert other.get(first[0]["audio"]).status_code == 404
    assert other.post(first[0]["decide"], {"action": "accept"}).status_code == 409


@pytest.mark.parametrize(
    ("decision", "state", "count"),
    [
        ({"action": "accept"}, ("accepted", "", "чай", "confusable", False), 1),
        ({"action": "reject", "reason": "noise"}, ("rejected", "noise", "чай", "confusable", False), 1),
        ({"action": "relabel", "text": "акылай"}, ("accepted", "", "акылай", "positive", False), 1),
        ({"action": "relabel", "text": "салам"}, ("accepted", "", "салам", "base_neg", False), 1),
        ({"action": "accept_speaker"}, ("accepted", "", "чай", "confusable", False), 5),
        ({"action": "block_speaker"}, ("rejected", "", "чай", "confusable", True), 5),
    ],
)
def test_each_decision_takes_effect_and_can_be_undone(reviewer, decision, state, count):
    before = states()
    answer = reviewer.post(deal(reviewer)[0]["decide"], decision).json()
    assert [now for now in states() if now != before[0]] == [state] * count
    reviewer.post(f"{QUEUE}/undo/", {"undo": answer["undo"]})
    assert states() == before


def test_a_blocked_speaker_is_told_and_cannot_be_accepted_in_bulk(reviewer, people, organiser):
    reviewer.post(deal(reviewer)[0]["decide"], {"action": "block_speaker"})
    assert people[0].say().json()["error"] == "blocked"
    organiser.post("/admin/corpus/clip/", {"action": "accept", "_selected_action": 1, "select_across": 1, "index": 0})
    assert Clip.objects.filter(review="accepted").count() == 5


def test_audio_comes_in_ranges(organiser, people):
    address = f"/admin/corpus/clip/{Clip.objects.first().pk}/audio/"
    whole, part = body_of(organiser.get(address)), organiser.get(address, headers={"Range": "bytes=10-19"})
    assert (part.status_code, part["Content-Range"], body_of(part)) == (206, f"bytes 10-19/{len(whole)}", whole[10:20])


def test_a_clips_own_page_rounds_its_figures_and_can_reject_it(organiser, people):
    clip = Clip.objects.first()
    Clip.objects.update(review="accepted", level_dbfs=-25.139060590100346, word_end_s=1.1000000000000001 + 1e-9)
    page = organiser.get(f"/admin/corpus/clip/{clip.pk}/change/?next=/admin/").text
    assert all(part in page for part in (">-25<", ">1.10<", 'name="decision" value="noise"', 'value="/admin/"'))
    for back, goes_to in (("/admin/", "/admin/"), ("//example.org/", f"/admin/corpus/clip/{clip.pk}/change/")):
        assert (
            organiser.post(f"/admin/corpus/clip/{clip.pk}/decide/", {"decision": "noise", "next": back}).url == goes_to
        )
    assert states()[0][:2] == ("rejected", "noise")


def test_an_undo_that_finds_nothing_or_comes_too_late_says_so(reviewer, people, move_clock):
    first, second = (reviewer.post(clip["decide"], {"action": "accept"}).json() for clip in deal(reviewer)[:2])
    Clip.objects.filter(pk__in=first["decided"]).delete()
    assert "has been erased" in reviewer.post(f"{QUEUE}/undo/", {"undo": first["undo"]}).json()["message"]
    move_clock(timedelta(minutes=61))
    assert "too late" in reviewer.post(f"{QUEUE}/undo/", {"undo": second["undo"]}).json()["message"]

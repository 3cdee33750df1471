import io
import uuid
from dataclasses import replace

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from kws import Detector
from tests.hearings import hearing
from tests.needs import need_module
from tests.speech import spoken
from tests.volunteers import new_take
from tests.webapp.trained import add_model, retrain_to
from webapp.campaigns.models import Prompt, WakeWord
from webapp.corpus.models import Clip
from webapp.corpus.recording.featurising import featurise_batch
from webapp.jobs import queue, running, worker_heartbeats
from webapp.jobs.models import Job, Role, WorkerHeartbeat
from webapp.training import retraining, tasks
from webapp.training.models import TrainedModel, int8_name
from webapp.training.serving import Choice, live_choice

MODELS = "/admin/training/trainedmodel"


@pytest.fixture
def speak(volunteer, organiser):
    """Someone records, and the organiser accepts it all."""
    need_module("torch")

    def speak():
        person = volunteer()
        for _ in range(3):
            person.say(content=new_take(pitch_hz=200))
            person.say("чай")
        featurise_batch()
        organiser.post(
            "/admin/corpus/clip/", {"action": "accept", "_selected_action": 1, "select_across": 1, "index": 0}
        )
        return person

    return speak


def test_too_little_data_says_what_is_missing(volunteer, organiser):
    need_module("torch")
    volunteer().say()
    page = organiser.post(f"{MODELS}/retrain/akylay/", follow=True).text
    assert "Too little to train on" in page
    assert "Waiting for review: 1." in page
    with pytest.raises(CommandError, match="at least 3"):
        call_command("retrain")
    assert not Job.objects.exists()


def test_whether_retraining_is_off_is_the_workers_to_say(speak, organiser, word, monkeypatch):
    speak()
    monkeypatch.setattr(worker_heartbeats, "can_train_here", lambda: False)
    assert retraining.start_retrain(word)[0].state == "queued"  # no worker is running: one with torch may come
    WorkerHeartbeat.objects.create(id=uuid.uuid4(), role=Role.TRAINING, seen_at=timezone.now(), can_train=True)
    assert "«train» extra is not installed" not in organiser.get("/admin/").text
    WorkerHeartbeat.objects.update(can_train=False)
    assert "«train» extra is not installed" in organiser.get("/admin/").text
    with pytest.raises(CommandError, match="«train» extra"):
        call_command("retrain")


def test_someone_alone_gets_a_model_that_is_marked_unproven_and_the_same_one_twice(speak, organiser, word, tmp_path):
    speak()
    for name in "ab":
        call_command("retrain", steps=5, out=tmp_path / name, stdout=io.StringIO())
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    model = TrainedModel.objects.first()
    assert (model.number, model.clips.count(), Detector.load(tmp_path / "b").card.real_speakers) == (2, 6, 1)
    assert Choice.of(model).load().card == model.card
    assert (model.card.precision, Detector(Choice.of(model).read(int8=False)).card.precision) == ("int8", "float32")
    assert live_choice(word).version == "starter"
    assert "Not validated" in organiser.get(f"{MODELS}/{model.pk}/change/").text
    assert "Its accuracy is not known yet" in organiser.get(f"/demo/akylay/?model={model.pk}").text
    assert len(organiser.get(f"{MODELS}/{model.pk}/clips.csv").text.splitlines()) == 7


def test_a_withdrawal_replaces_the_live_model_with_one_that_never_heard_the_voice(speak, word, stored_files):
    leaver, _stayer = speak(), speak()
    call_command("retrain", steps=5, live=True, stdout=io.StringIO())
    leaver.as_owner("DELETE", "/api/mine")
    assert live_choice(word).version == "v1"
    running.run_queued()
    model = TrainedModel.objects.get()
    assert (model.version, model.is_live, model.card.real_speakers) == ("v2", True, 1)
    assert {f"models/{path.name}".replace("-int8", "") for path in stored_files() if path.suffix == ".onnx"} == {
        model.file_name
    }


def test_a_withdrawal_holds_against_a_job_that_is_under_way(speak, word, monkeypatch, stored_files):
    leaver, _stayer = speak(), speak()
    train = retraining.call_in_child

    def withdraw_once_trained(*arguments, **named):
        candidate = train(*arguments, **named)
        leaver.as_owner("DELETE", "/api/mine")
        return candidate

    monkeypatch.setattr(retraining, "call_in_child", withdraw_once_trained)
    retraining.start_retrain(word, steps=5)
    running.run_queued()
    tasks.sweep()
    assert TrainedModel.objects.get().card.real_speakers == 1
    assert sum(path.suffix == ".onnx" for path in stored_files()) == 2  # its float and its INT8


def test_retraining_starts_by_itself_once_enough_is_accepted_and_only_once(speak):
    WakeWord.objects.update(retrain_after_clips=10)
    for jobs in (0, 1):
        speak()
        tasks.sweep()
        assert Job.objects.count() == jobs
    Job.objects.update(state="failed")
    tasks.sweep()
    assert Job.objects.count() == 1


def test_every_third_accepted_session_starts_a_retrain_until_the_live_model_has_heard_people(speak, word):
    def jobs_after(sessions):
        for _ in range(sessions):
            speak()
        tasks.sweep()
        queue.cancel(Job.objects.all())
        return Job.objects.count()

    assert [jobs_after(2), jobs_after(1), jobs_after(2), jobs_after(1)] == [0, 1, 1, 2]
    assert retrain_to(word, hearing((1, 1, 1)), hearing((9, 9, 9))).is_live
    assert jobs_after(3) == 3


def test_changing_the_letter_case_does_not_allow_a_second_retrain(speak, word):
    speak()
    failed = retraining.start_retrain(word)[0]
    word.text = "АКЫЛАЙ"
    word.save()
    assert retraining.start_retrain(word) == (failed, False)
    Job.objects.update(state="failed")
    active = retraining.start_retrain(word)[0]
    assert queue.retry(Job.objects.get(pk=failed.pk)) == active


def test_only_a_clip_that_a_retrain_holds_restarts_it(speak, word):
    speak()
    held, states = list(Clip.objects.values_list("pk", flat=True)), []

    def discard_one_of_each():
        if not states:
            speak()
            for clips in (Clip.objects.exclude(pk__in=held), Clip.objects.filter(pk=held[0])):
                retraining.restart_retrains_holding(clips)
                states.append(Job.objects.get().state)

    retrain_to(word, hearing(), meanwhile=discard_one_of_each)
    assert states == ["running", "queued"]


def test_what_a_retrain_left_out_is_counted_and_named(speak, volunteer, word, organiser):
    speak()
    volunteer().say()
    sentence, unreadable, *_, pending = Clip.objects.filter(source="positive").order_by("pk")
    Clip.objects.filter(pk=sentence.pk).update(text="Салам Акылай кел")
    Clip.objects.filter(pk=unreadable.pk).update(faults=["unreadable"])
    model = retrain_to(word, hearing(), notes=("Left out 7: it is too long.",))
    page = organiser.get(f"{MODELS}/{model.pk}/change/").text
    for clip, reason in ((sentence, "at an unknown time"), (unreadable, "cannot be read"), (pending, "them yet")):
        assert f"{reason}: 1." in model.job.outcome
        assert f"#{clip.pk}</a>" in page.partition(f"{reason}: 1.")[2].partition("</details>")[0]
    assert "Left out 7: it is too long." in page


@pytest.mark.parametrize("copy", [str, int8_name])
def test_rolling_back_walks_back_to_the_starter_and_a_damaged_file_never_goes_live(organiser, word, settings, copy):
    first, second, damaged = add_model(word), add_model(word), add_model(word)
    (settings.MEDIA_ROOT / copy(damaged.file_name)).write_bytes(b"oops")
    for model in (first, second, damaged):
        response = organiser.post(f"{MODELS}/{model.pk}/live/")
    assert "file is damaged" in organiser.get(response.url).text
    versions = [live_choice(word).version]
    for model in (second, second, first):
        organiser.post(f"{MODELS}/{model.pk}/roll-back/")
        versions.append(live_choice(word).version)
    assert versions == ["v2", "v1", "v1", "starter"]


def test_a_confusable_that_fires_is_reviewed_first_and_asked_for_more(volunteer, word):
    person = volunteer()
    for text, said in (("чай", "чай"), ("Алтынай", "Акылай"), ("Акылай", "Акылай")):
        person.say(text, spoken(said, seed=len(text)))
    featurise_batch()
    tasks.score()
    assert Clip.objects.latest("doubt").text == "Алтынай"
    assert [prompt.text for prompt in Prompt.objects.filter(weight__gt=1)] == ["Алтынай"]


def test_one_button_takes_a_word_from_nothing_to_a_live_model(organiser, client, settings):
    need_module("torch")
    settings.RETRAIN_SYNTHESISE = True
    word = WakeWord.objects.create(text="alexa", slug="alexa", language="en", pronunciations="/aˈleksa/")
    job_page = organiser.post(f"{MODELS}/retrain/alexa/").url
    running.run_queued()
    assert "It went live, because the word had no model" in organiser.get(job_page).text
    card = client.get("/demo/alexa/model.json").json()
    assert (card["word"], card["real_speakers"], word.clips.count()) == ("alexa", 0, 0)
    page = organiser.get(Job.objects.get().result_url).text
    assert "say «alexa» as /aˈleksa/" in page
    assert "Its accuracy has not been measured" in page


def test_the_console_makes_synthetic_voices_that_can_be_heard(organiser, client):
    need_module("espeakng_loader")
    word = WakeWord.objects.create(text="alexa", slug="alexa", language="en")
    organiser.post(f"{MODELS}/synthesise/alexa/", {"engines": ["espeak"], "positives": 4})
    running.run_queued()
    assert organiser.get(Job.objects.get().result_url).text.count("<audio") == 4
    assert set(word.clips.values_list("kind", "source")) == {
        ("synthetic", s) for s in ("positive", "confusable", "base_neg")
    }
    assert client.get("/demo/alexa/sample.wav").status_code == 200


def test_the_live_model_downloads_with_its_card(client, word):
    detector = Detector(client.get("/demo/akylay/model.onnx").content)
    assert client.get("/demo/akylay/model.json").json()["threshold"] == detector.threshold
    served = Detector(client.get("/demo/akylay/model-int8.onnx").content)
    assert (detector.card.precision, served.card.precision) == ("float32", "int8")
    assert replace(detector.card, precision="int8") == served.card == Choice.of(add_model(word)).card

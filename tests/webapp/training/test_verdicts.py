"""What goes live, and what the console says of it."""

import re

import pytest
from django.utils import timezone

from kws import Detector
from tests.hearings import hearing
from tests.volunteers import new_take
from tests.webapp.trained import add_model, retrain_to
from webapp.campaigns.models import WakeWord
from webapp.corpus.models import Clip, Speaker
from webapp.training.accuracy import accuracy_of, takes_heard
from webapp.training.models import TrainedModel
from webapp.training.promotion import put_live
from webapp.training.serving import live_choice

MODELS = "/admin/training/trainedmodel"
GOOD, POOR, DEAF = (1,) * 5, (6, 5, 5, 5, 5), (10,) * 5


@pytest.fixture
def report(organiser):
    return lambda model: organiser.get(f"{MODELS}/{model.pk}/change/").text


@pytest.fixture
def new_word():
    return WakeWord.objects.create(text="alexa", slug="alexa", language="en")


def is_green(page):
    return 'id="verdict" class="note good"' in page


def test_three_people_replace_the_starter_and_then_only_the_gate_replaces_them(word, report):
    first = retrain_to(word, hearing((3, 3, 3), fired=6, hours=0), hearing((10, 9, 9), hours=0))
    assert live_choice(word).version == "v1"
    page = report(first)
    assert "does better on people" in page
    assert "<td>9 / 30</td><td>28 / 30</td>" in page
    assert not is_green(page)
    second = retrain_to(word, hearing((0, 0, 0), hours=0), hearing((3, 3, 3), hours=0))
    assert live_choice(word).version == "v1"
    assert "Validation needs 5 real speakers" in report(second)
    third = retrain_to(word, hearing(GOOD), hearing((3,) * 5))
    assert live_choice(word).version == "v3"
    assert is_green(report(third))


def test_the_starter_stays_if_it_does_better_on_people(word, report):
    model = retrain_to(word, hearing((5, 5, 5)), hearing((2, 2, 2)))
    assert live_choice(word).version == "starter"
    assert "no fewer mistakes" in report(model)


def test_a_word_with_no_model_gets_its_first_at_once_and_is_told_how_rough_it_is(new_word, organiser, report):
    assert "Make a model" in organiser.get("/admin/").text
    model = retrain_to(new_word, hearing(GOOD, synthetic=True), real_speakers=0)
    assert model.is_live
    assert "heard only synthetic voices" in report(model)
    assert not is_green(report(model))


def test_with_synthetic_voices_alone_a_retrain_replaces_an_earlier_one_but_not_the_starter(word, new_word):
    synthetic = hearing(GOOD, synthetic=True)
    put_live(new_word, add_model(new_word))
    assert retrain_to(new_word, synthetic, synthetic, real_speakers=0).is_live
    assert not retrain_to(word, synthetic, synthetic, real_speakers=0).is_live


def test_a_replacement_that_misses_52_percent_goes_live_with_a_warning(new_word, report):
    put_live(new_word, add_model(new_word))
    TrainedModel.objects.update(condemned_at=timezone.now())
    model = retrain_to(new_word, hearing(POOR))
    page = report(model)
    assert model.is_live
    assert "52.0%" in page
    assert "misses more than a quarter" in page
    assert not is_green(page)


@pytest.mark.parametrize(
    "unreal", [{"synthetic": True}, {"hours": 0}, {"hours": 0.001}, {"hours": 3, "speech_s": 0}], ids=str
)
def test_synthetic_voices_or_no_real_background_give_no_accuracy(new_word, organiser, report, unreal):
    page = report(retrain_to(new_word, hearing(GOOD, **unreal)))
    assert accuracy_of(live_choice(new_word)) is None
    assert "Its accuracy has not been measured" in page
    assert 'class="big"' not in page
    assert ("10.0%" if "synthetic" in unreal else "False alarms an hour") not in page
    assert "10.0%" not in organiser.get("/admin/").text


def test_the_demo_the_downloads_and_the_card_follow_a_chosen_threshold(word, organiser, client, report):
    model = retrain_to(word, hearing((2,) * 5, alarms=2), hearing(DEAF))
    files = ["/demo/akylay/model.onnx", "/demo/akylay/model-int8.onnx", f"{MODELS}/{model.pk}/model.onnx"]
    before = [organiser.get(url).content for url in files]
    offered = re.findall(r'name="threshold" value="([^"]+)"', report(model))
    low = max(value for value in map(float, offered) if value < 0.3)  # under the takes that it missed

    page = organiser.post(f"{MODELS}/{model.pk}/threshold/", {"threshold": repr(low)}, follow=True).text
    assert "in the demo, the downloads and the card" in page
    card = client.get("/demo/akylay/model.json").json()
    figures = card["validation"]
    assert (card["threshold"], figures["miss_rate"]["value"], figures["false_alarms_per_hour"]["value"]) == (low, 0, 2)
    downloaded = [Detector(organiser.get(url).content) for url in files]
    assert [(each.threshold, each.card.precision) for each in downloaded] == [
        (low, "float32"),
        (low, "int8"),
        (low, "float32"),
    ]
    assert live_choice(word).load().threshold == low
    assert accuracy_of(live_choice(word)).miss_rate.value == 0

    for wrong in ("0.123", "nan", ""):
        page = organiser.post(f"{MODELS}/{model.pk}/threshold/", {"threshold": wrong}, follow=True).text
        assert "Choose a threshold from the table" in page
    organiser.post(f"{MODELS}/{model.pk}/threshold/", {"threshold": "0.5"})
    assert [organiser.get(url).content for url in files] == before
    assert accuracy_of(live_choice(word)).miss_rate.value == 0.2


def test_rolling_back_the_only_model_says_beforehand_and_afterwards_what_goes_offline(new_word, organiser):
    model = add_model(new_word)
    put_live(new_word, model)
    assert "downloads will go offline" in organiser.get(f"{MODELS}/{model.pk}/roll-back/").text
    assert live_choice(new_word)
    assert "downloads are offline" in organiser.post(f"{MODELS}/{model.pk}/roll-back/", follow=True).text
    assert live_choice(new_word) is None


def test_a_model_with_a_blocked_speaker_neither_goes_live_nor_is_rolled_back_to(word, volunteer, organiser):
    volunteer().say()
    barred, clean = add_model(word, Clip.objects.all()), add_model(word)
    for model in (barred, clean):
        put_live(word, model)
    Speaker.objects.update(blocked=True)
    assert "blocked speaker" in organiser.post(f"{MODELS}/{barred.pk}/live/", follow=True).text
    organiser.post(f"{MODELS}/{clean.pk}/roll-back/")
    assert live_choice(word).version == "starter"


def test_the_overview_counts_the_takes_that_the_live_model_hears(word, volunteer, organiser):
    assert takes_heard(word) is None
    person = volunteer()
    for text in ["Акылай"] * 5 + ["чай"]:
        person.say(text, new_take())
    clips = list(Clip.objects.order_by("pk"))
    put_live(word, add_model(word, clips[:2]))
    for clip, score in zip(clips, [1, 1, 1, 0, 1, 1], strict=True):
        Clip.objects.filter(pk=clip.pk).update(score=score, review="rejected" if clip == clips[4] else "accepted")
    assert str(takes_heard(word)) == (
        "It hears 3 of the volunteers' 4 takes of the word. Of those that it was not trained on, it hears 1 of 2."
    )
    assert "It hears 3 of the volunteers&#x27; 4 takes" in organiser.get("/admin/").text

import csv
import io
import random
import uuid
from collections import Counter, defaultdict

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils.html import strip_tags

from kws.audio import read_audio
from tests.needs import need_shared
from webapp.corpus.balance.clip_counts import ClipCounts
from webapp.corpus.balance.tables import Balance
from webapp.corpus.models import Clip, Speaker, label_of

PAGE = "/admin/corpus/clip/balance/akylay/"


@pytest.fixture
def plant(word):
    origin = word.origins.create(name="planted")

    def plant(split, *, clips=10, traits=None, **fields):
        speaker = Speaker.objects.create(key=uuid.uuid4().hex, split=split, **traits or {"gender": "female"})
        common = {"source": "positive", "review": "accepted", "kind": "imported", "duration_s": 1.5} | fields
        Clip.objects.bulk_create(
            Clip(wake_word=word, origin=origin, speaker=speaker, split=split, sha256=uuid.uuid4().hex, **common)
            for _ in range(clips)
        )
        return speaker

    return plant


@pytest.fixture
def sound(plant):
    """A corpus with nothing to find."""
    for split in ("train", "validation", "test"):
        for gender in ["female", "male"] * 3:
            plant(split, traits={"gender": gender})
            plant(split, traits={"gender": gender}, clips=20, source="confusable")
    plant("validation", clips=36, source="podcast", duration_s=300, speech_s=290)


def problems(organiser):
    return [finding.problem for finding in organiser.get(PAGE).context["findings"]]


def test_a_sound_corpus_has_no_findings_and_an_empty_one_says_what_to_do(organiser, request):
    assert "Nobody has recorded the wake word yet." in problems(organiser)
    request.getfixturevalue("sound")
    assert problems(organiser) == []
    assert "No leak." in organiser.get(PAGE).text


def first_of(split):
    return Clip.objects.filter(pk=Clip.objects.filter(split=split).first().pk)


@pytest.mark.parametrize(
    ("fault", "problem"),
    [
        (lambda plant: first_of("test").update(split="train"), "One speaker has clips in two splits."),
        (lambda plant: first_of("test").update(sha256=first_of("train")[0].sha256), "The same audio is in two splits."),
        (lambda plant: plant("validation", clips=40), "One speaker gave 40% of the split «Validation»."),
        (lambda plant: Speaker.objects.filter(split="test").update(gender="male"), "The split «Test» has no women."),
        (lambda plant: plant("train", clips=1), "Each take of the word has fewer than two other clips."),
        (
            lambda plant: Speaker.objects.exclude(split="test").update(region="osh"),
            "The split «Test» has nobody from the group «Osh».",
        ),
        (
            lambda plant: Clip.objects.filter(source="podcast").update(speech_s=42),
            "Validation has 25 min of real speech: too little to count false alarms reliably.",
        ),
    ],
)
def test_each_planted_fault_gives_its_finding(organiser, sound, plant, fault, problem):
    fault(plant)
    assert problem in problems(organiser)


def test_a_leak_comes_before_all_else(organiser, plant):
    plant("train"), plant("test")
    first_of("test").update(split="train")
    assert problems(organiser)[0] == "One speaker has clips in two splits."
    assert "No leak." not in organiser.get(PAGE).text


def first_screen(organiser):
    return " ".join(strip_tags(organiser.get(PAGE).text.partition("<details")[0]).split())


def test_the_first_screen_gives_a_verdict_and_says_whom_to_recruit(organiser, plant):
    assert "too little to judge a model yet. No leak. Recruit next: 15 more volunteers." in first_screen(organiser)
    for split in ("train", "validation", "test"):
        for age_band in ["18-29", "30-44", "45-59"] * 2:
            plant(split, traits={"gender": "female", "age_band": age_band})
    plant("train", traits={"gender": "male"})
    plant("validation", clips=13, source="podcast", duration_s=300, speech_s=300)
    shown = first_screen(organiser)
    assert "The split is healthy. No leak. Recruit next: men; people aged 60+." in shown
    assert "Train: 7 61 Validation: 6 6 Test: 6 6" in shown
    assert "Gender" not in shown


def test_hours_of_noise_do_not_count_as_background_speech(organiser, sound):
    Clip.objects.filter(source="podcast").update(speech_s=0)
    assert "too little to judge a model yet" in first_screen(organiser)
    assert problems(organiser) == ["Validation has 0 min of real speech: too little to count false alarms reliably."]


def test_every_number_links_to_exactly_the_clips_that_it_counts(organiser, plant, word):
    rng = random.Random(0)
    for _ in range(40):
        traits = {
            "gender": rng.choice(["female", ""]),
            "age_band": rng.choice(["60+", ""]),
            "may_publish": rng.random() < 0.5,
        }
        plant(
            rng.choice(["train", "test"]),
            clips=rng.randint(1, 6),
            traits=traits,
            kind=rng.choice(["imported", "synthetic"]),
        )
    for clip in Clip.objects.all():
        clip.review, clip.source = (
            rng.choice(["pending", "accepted", "rejected"]),
            rng.choice(["positive", "confusable", "noise"]),
        )
        clip.label = label_of(rng.choice(["Чай", "бир эки", ""]))
        clip.save()
    checked = 0
    for table in Balance(word, ClipCounts(word)).tables():
        for figure in (figure for row in table.rows for figure in row.figures if figure.tally.clips):
            clips = organiser.get(figure.url).context["cl"].queryset
            assert clips.count() == figure.tally.clips, figure.url
            if table.has_speakers:
                assert len({clip.speaker_id for clip in clips}) == figure.tally.speakers
            checked += 1
    assert checked > 40


def test_the_number_of_queries_does_not_grow_with_the_rows(organiser, plant):
    def queries():
        with CaptureQueriesContext(connection) as made:
            for page in (PAGE, "/admin/", "/admin/corpus/clip/", "/admin/corpus/speaker/"):
                assert organiser.get(page).status_code == 200
        return len(made)

    for split in ["train", "validation", "test"] * 2:  # enough for the overview to be past its first steps
        plant(split)
    queries()  # the first visit makes the row of the trusted date
    few = queries()
    for split in ["train", "validation", "test"] * 20:
        plant(split)
    assert queries() == few


def test_real_speech_commands_agree_with_a_count_of_their_files(organiser):
    folder = need_shared("audio/train/speech-commands")
    call_command("import_audio", folder, word="happy", stdout=io.StringIO())

    def table(name):
        content = organiser.get(f"/admin/corpus/clip/balance/happy/?csv={name}").content.decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(content)))

    paths = list(folder.glob("*/*"))
    everyone = [row for row in table("total") if row["group"] == "All speech"]
    assert sum(int(row["speakers"]) for row in everyone) == len({path.name.split("_")[0] for path in paths}) == 527
    assert [float(row["share"]) for row in everyone] == pytest.approx([0.8, 0.1, 0.1], abs=0.005)
    words = defaultdict(int)
    for row in table("words"):
        words[row["group"]] += int(row["clips"])
    distinct = {read_audio(path).tobytes(): path.parent.name for path in paths}  # a few takes are there twice
    assert words == Counter(distinct.values())

import random
from collections import Counter

import pytest

from webapp.corpus.models import Clip, Speaker
from webapp.corpus.splitting import choose_volunteer_split


def recruit(genders):
    """The splits of volunteers who arrive in this order, in all and for each gender."""
    everyone, alike = Counter(), {"female": Counter(), "male": Counter()}
    for gender in genders:
        split = choose_volunteer_split(everyone, [alike[gender]] if gender else [])
        everyone[split] += 1
        alike.get(gender, Counter())[split] += 1
    return everyone, alike


@pytest.mark.parametrize(
    ("count", "expected"),
    [(2, [2, 0, 0]), (3, [2, 1, 0]), (15, [10, 5, 0]), (25, [16, 7, 2]), (100, [80, 10, 10]), (1000, [800, 100, 100])],
)
def test_validation_is_filled_first_and_a_large_campaign_ends_at_80_10_10(count, expected):
    everyone, _ = recruit([""] * count)
    assert [everyone[split] for split in ("train", "validation", "test")] == expected


def test_validation_hears_women_and_men_even_if_every_third_volunteer_is_a_man():
    everyone, alike = recruit(["female", "female", "male"] * 7)
    assert everyone["validation"] == 7
    assert sorted([alike["female"]["validation"], alike["male"]["validation"]]) == [3, 4]


def test_fifteen_volunteers_give_five_validation_speakers_in_any_order():
    rng = random.Random(0)
    for _ in range(200):
        everyone, _ = recruit(rng.choices(["female", "male", ""], k=15))
        assert everyone == {"train": 10, "validation": 5}


@pytest.mark.parametrize(
    "dismiss", [lambda: Speaker.objects.update(blocked=True), lambda: Clip.objects.update(review="rejected")]
)
def test_fake_speakers_whom_staff_turn_away_keep_no_place_in_a_split(volunteer, dismiss):
    for _ in range(4):
        volunteer().say()
    Speaker.objects.update(split="validation")
    dismiss()
    fakes = list(Speaker.objects.values_list("pk", flat=True))
    for _ in range(6):
        volunteer().say()
    assert Counter(Speaker.objects.exclude(pk__in=fakes).values_list("split", flat=True)) == {
        "train": 4,
        "validation": 2,
    }

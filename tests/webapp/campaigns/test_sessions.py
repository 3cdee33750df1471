import random
from collections import Counter

import pytest

from webapp.campaigns.models import Prompt
from webapp.campaigns.sessions import plan_session


@pytest.mark.parametrize("seed", range(5))
def test_a_session_has_two_negatives_a_positive_in_every_manner_and_ends_across_the_room(campaign, seed):
    lines = plan_session(campaign, random.Random(seed))
    assert Counter(line.source for line in lines) == {"positive": 7, "confusable": 12, "base_neg": 2}
    assert len({line.text for line in lines if line.source == "confusable"}) == 12
    for source in ("positive", "confusable"):
        assert {line.manner for line in lines if line.source == source} == {"normal", "quiet", "fast", "far"}
    assert [line.manner for line in lines[-4:]] == ["fast", "far", "far", "far"]


def test_every_session_has_one_of_the_longest_sentences_and_every_sentence_is_asked_for(campaign):
    Prompt.objects.filter(source="base_neg").delete()
    short, long = ["Саат канча болду?", "Чай ичип алалы."], "Автобус кечигип калгандыктан, жумушка жөө бардым."
    for text in [*short, long]:
        Prompt.objects.create(campaign=campaign, text=text, source="base_neg")
    sessions = [{line.text for line in plan_session(campaign, random.Random(seed))} for seed in range(20)]
    assert all(long in texts for texts in sessions)
    assert set.union(*sessions) >= set(short)


def test_a_heavier_prompt_is_asked_for_in_proportion(campaign):
    Prompt.objects.filter(text="Алтынай").update(weight=4)
    asked = Counter(line.text for seed in range(100) for line in plan_session(campaign, random.Random(seed)))
    assert asked["Алтынай"] / asked["чай"] == pytest.approx(4, rel=0.2)


def test_a_campaign_without_prompts_asks_for_the_wake_word_alone(campaign):
    Prompt.objects.all().delete()
    assert {line.text for line in plan_session(campaign, random.Random(0))} == {"Акылай"}

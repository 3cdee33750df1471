import uuid

import numpy as np
import pytest

from kws.audio import encode_wav
from tests.sounds import take
from webapp.campaigns.models import Prompt
from webapp.corpus.models import Clip
from webapp.corpus.recording.featurising import featurise_batch


def with_pauses(words, pause_s):
    """Sounds of 0.6 s from 0.5 s on, of which the first is the loudest."""
    parts = [take(n, level=0.1 if n else 0.4, before_s=pause_s if n else 0.5, after_s=0) for n in range(words)]
    return encode_wav(np.concatenate([*parts, take(level=0, seconds=0.1, before_s=0.4, after_s=0)]))


def span():
    featurise_batch()
    return Clip.objects.values_list("word_start_s", "word_end_s").get()


def say(campaign, volunteer, text, pause_s):
    campaign.prompts.all().delete()
    Prompt.objects.create(campaign=campaign, text=text, source="base_neg")
    volunteer().say(text, with_pauses(len(text.split()), pause_s))


@pytest.mark.parametrize("text", ["эй Алтынай", "Саат канча болду?", "Эртең менен базарга барабыз."])
@pytest.mark.parametrize("pause_s", [0.35, 1.3])
def test_a_take_of_several_words_keeps_them_all(campaign, volunteer, text, pause_s):
    say(campaign, volunteer, text, pause_s)
    words = len(text.split())
    assert span() == pytest.approx((0.5, 0.5 + 0.6 * words + pause_s * (words - 1)), abs=0.04)


def test_a_false_alarm_keeps_its_quiet_seconds(volunteer):
    volunteer().call("PUT", f"/api/donations/{uuid.uuid4()}", with_pauses(2, 1), headers={"X-Mistake": "false-alarm"})
    assert span() == pytest.approx((0, 3.2), abs=0.01)


@pytest.mark.parametrize(
    ("stored", "level_dbfs", "expected"),
    [((0.5, 1.1), -12, (0.5, 2.2)), ((0.3, 2.4), -12, (0.3, 2.4)), ((0.5, 1.1), None, (0.5, 1.1))],
    ids=["an earlier check's loudest stretch", "a label, checked again", "a label, checked first"],
)
def test_a_stored_span_is_replaced_only_if_a_check_made_it(campaign, volunteer, stored, level_dbfs, expected):
    say(campaign, volunteer, "эй Алтынай", 0.5)
    Clip.objects.update(word_start_s=stored[0], word_end_s=stored[1], level_dbfs=level_dbfs)
    assert span() == pytest.approx(expected, abs=0.04)

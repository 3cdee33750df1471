import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kws.evaluation.metrics import Background, Trial, firing_frames, miss_rate, poisson, wilson


def test_wilson_interval_matches_worked_examples():
    assert wilson(0, 13).high == pytest.approx(0.228, abs=1e-3)
    assert (wilson(10, 100).low, wilson(10, 100).high) == pytest.approx((0.0552, 0.1744), abs=1e-4)


@pytest.mark.parametrize(("count", "low", "high"), [(0, 0, 3.689), (1, 0.0253, 5.572), (100, 81.364, 121.627)])
def test_poisson_interval_matches_the_tables(count, low, high):
    rate = poisson(count, hours=2)
    assert (rate.value, rate.low, rate.high) == pytest.approx((count / 2, low / 2, high / 2), abs=1e-3)


def test_conditions_weigh_the_same_whatever_their_size():
    trials = [Trial("a", "clean", 0.9)] + [Trial(name, "noise", 0.1) for name in "abc"]
    assert miss_rate(trials, 0.5).value == 0.5


def test_misses_that_all_come_from_one_speaker_widen_the_interval():
    together = [Trial(str(take // 20), "clean", float(take >= 20)) for take in range(100)]
    apart = [Trial(str(take), "clean", float(take >= 20)) for take in range(100)]
    assert miss_rate(together, 0.5).value == miss_rate(apart, 0.5).value == 0.2
    assert miss_rate(together, 0.5).high > miss_rate(apart, 0.5).high + 0.2


def test_no_miss_in_a_few_clips_still_leaves_doubt():
    trials = [Trial(str(take), condition, 0.9) for take in range(13) for condition in "abcd"]
    assert miss_rate(trials, 0.5).high == pytest.approx(0.228, abs=1e-3)
    assert miss_rate(trials, 0.95).low == pytest.approx(1 - 0.228, abs=1e-3)


def test_a_detection_is_followed_by_a_second_of_rest():
    assert firing_frames(np.ones(60, np.float32), 0.5, 0.04) == [0, 25, 50]


def test_rest_does_not_reach_into_the_next_recording():
    background = Background([np.ones(3, np.float32)] * 2, 0.04)
    assert background.alarms(0.5) == 2
    assert background.hours == pytest.approx(0.24 / 3600)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(seed=st.integers(0, 1000), allowed=st.integers(0, 12))
def test_the_swept_threshold_is_the_lowest_that_keeps_to_the_count(seed, allowed):
    track = np.convolve(np.random.default_rng(seed).random(600), np.ones(9) / 9).astype(np.float32)
    background = Background([track], 0.04)
    threshold = background.threshold_for(allowed)
    assert background.alarms(threshold) <= allowed < background.alarms(threshold - 1e-9)

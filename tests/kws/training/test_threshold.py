import numpy as np
import pytest

from kws.evaluation.metrics import Background
from kws.training.fitting.threshold import choose, extrapolate


@pytest.mark.parametrize("hours", [0.5, 3])
def test_the_threshold_holds_on_background_that_it_has_not_seen(hours):
    rng = np.random.default_rng(0)

    def background(hours):
        logits = rng.exponential(1.0, int(hours * 90_000)) - 14
        return Background([(1 / (1 + np.exp(-logits))).astype(np.float32)], 0.04)

    threshold = choose(extrapolate([background(hours), background(hours)], 0.5), [])
    assert 0.03 < background(100).alarms(threshold) / 100 < 1


def test_slack_between_background_and_real_takes_raises_the_threshold():
    background = np.log(0.01 / 0.99)
    assert choose(background, [0.001]) == pytest.approx(0.01)
    assert choose(background, [0.99]) == pytest.approx(0.091, abs=1e-3)  # a quarter of the way, in the logit


def test_snippets_that_tempt_the_model_raise_the_threshold():
    quiet, tempted = (Background([np.full(270_000, level, np.float32)], 0.04) for level in (0.01, 0.4))
    assert choose(extrapolate([quiet, tempted], 0.5), []) == pytest.approx(0.4)

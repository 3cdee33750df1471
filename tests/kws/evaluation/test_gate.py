from dataclasses import replace

import numpy as np
import pytest

from kws.evaluation.gate import Hearing, Objection, is_worse, objections
from kws.evaluation.metrics import Background, Trial
from kws.evaluation.scoring import Scores


def hearing(missed=(2, 2, 2, 2, 2), *, takes=10, alarms=0, fired=0, hours=1.0):
    """`missed` is by speaker."""
    positives = [Trial(f"s{s}", "clean", float(n >= count)) for s, count in enumerate(missed) for n in range(takes)]
    posteriors = np.zeros(round(hours * 3600), np.float32)
    posteriors[: 5 * alarms : 5] = 1
    negatives = [Trial("s0", "confusable", float(n < fired)) for n in range(50)]
    return Hearing(
        Scores(positives, negatives, Background([posteriors], 1.0)), 0.5, tuple(map(str, range(len(positives))))
    )


BETTER = (1, 1, 2, 2, 2)


@pytest.mark.parametrize(
    ("candidate", "expected"),
    [
        (hearing(BETTER), []),
        (hearing(BETTER, alarms=1, fired=2), []),
        (hearing(), [Objection.NO_FEWER_MISSES]),
        (hearing((0, 0, 3, 3, 3)), [Objection.NO_FEWER_MISSES]),  # one miss fewer, but worse for most people
        (hearing(BETTER, alarms=5), [Objection.MORE_FALSE_ALARMS]),
        (hearing(BETTER, fired=5), [Objection.MORE_CONFUSABLES]),
        (hearing((0, 0, 0, 0), takes=20), [Objection.FEW_SPEAKERS]),
        (hearing(BETTER, takes=9), [Objection.FEW_POSITIVES]),
        (hearing(BETTER, hours=0.9), [Objection.LITTLE_BACKGROUND]),
        (replace(hearing(BETTER), synthetic=True), [Objection.FEW_SPEAKERS, Objection.FEW_POSITIVES]),
    ],
)
def test_the_gate_needs_enough_audio_fewer_misses_and_no_clear_rise(candidate, expected):
    assert objections(candidate, hearing()) == expected


def test_a_first_model_must_find_the_word_and_not_fire_wildly():
    assert objections(hearing(), None) == []
    assert objections(hearing((6,) * 5), None) == [Objection.MISSES_MOST]
    assert objections(hearing(alarms=9), None) == [Objection.MORE_FALSE_ALARMS]


def test_worse_needs_evidence():
    assert not is_worse(hearing(()), hearing(()))
    assert not is_worse(hearing(), hearing())
    assert is_worse(hearing(), hearing(BETTER))
    assert is_worse(hearing(BETTER, alarms=9), hearing())

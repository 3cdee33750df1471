import pytest

from kws.evaluation.gate import Candidate, Objection, first_voices_objections, is_worse, objections
from tests.hearings import hearing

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
        (hearing(BETTER, takes=6), []),
        (hearing(BETTER, takes=5), [Objection.FEW_POSITIVES]),
        (hearing(BETTER, hours=5, speech_s=3500), [Objection.LITTLE_BACKGROUND]),
        (hearing(BETTER, hours=0.9), [Objection.LITTLE_BACKGROUND]),
        (hearing(BETTER, synthetic=True), [Objection.FEW_SPEAKERS, Objection.FEW_POSITIVES]),
    ],
)
def test_the_gate_needs_enough_audio_fewer_misses_and_no_clear_rise(candidate, expected):
    assert objections(candidate, hearing()) == expected


def test_a_first_model_must_find_the_word_and_not_fire_wildly():
    assert objections(hearing(), None) == []
    assert objections(hearing((6,) * 5), None) == [Objection.MISSES_MOST]
    assert objections(hearing(alarms=9), None) == [Objection.MORE_FALSE_ALARMS]


def candidate(ours, theirs, turns=()):
    return Candidate(b"", b"", ours, theirs, hearing(()), turns)


DEAF = hearing((10, 10, 9))


@pytest.mark.parametrize(
    ("ours", "expected"),
    [
        (hearing((3, 3, 3), hours=0), []),
        (hearing((3, 3, 3), fired=6, alarms=4), []),  # a deaf rival is fooled by nothing, which is no merit
        (hearing((0, 0, 0), fired=50), [Objection.NO_FEWER_ERRORS]),  # nor is firing at everything
        (hearing((10, 10, 10)), [Objection.NO_FEWER_ERRORS]),
        (hearing((3, 3, 3), alarms=12), [Objection.MORE_FALSE_ALARMS]),
        (hearing((0, 0)), [Objection.FEW_FIRST_SPEAKERS]),
        (hearing((0, 0, 0), synthetic=True), [Objection.FEW_FIRST_SPEAKERS]),
    ],
)
def test_three_people_are_enough_to_replace_a_model_that_has_heard_nobody(ours, expected):
    assert first_voices_objections(candidate(ours, DEAF)) == expected


def test_speakers_held_out_in_turn_count_with_those_of_validation():
    good, bad, deaf = hearing((1,)), hearing((10,), fired=25), hearing((9,))
    assert first_voices_objections(candidate(good, deaf, ((good, deaf), (good, deaf)))) == []
    assert first_voices_objections(candidate(good, deaf, ((bad, deaf), (bad, deaf)))) == [Objection.NO_FEWER_ERRORS]


def test_worse_needs_evidence():
    assert not is_worse(candidate(hearing(()), hearing(())))
    assert not is_worse(candidate(hearing(), hearing()))
    assert is_worse(candidate(hearing(), hearing(BETTER)))
    assert is_worse(candidate(hearing(BETTER, alarms=9), hearing()))

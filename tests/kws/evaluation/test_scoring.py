import pytest

from kws.errors import InputError
from kws.evaluation.metrics import Background, Trial
from kws.evaluation.scoring import Count, Scores, score
from kws.manifest import Manifest, Segment, Source
from tests.kws.evaluation.drawn import Loudness, recording


@pytest.mark.parametrize(("time_s", "missed"), [(0.85, 1), (1.05, 0), (2.95, 0), (3.05, 1)])
def test_a_hit_lies_between_the_start_of_the_word_and_a_second_after_its_end(tmp_path, time_s, missed):
    take = Segment("a", recording(tmp_path / "a.wav", 4, {time_s: 0.9}), "a", Source.POSITIVE, "word", 1.0, 2.0)
    assert score(Loudness(), Manifest.of([take])).at(0.5).missed == {"clean": Count(missed, 1)}


def test_the_threshold_is_swept_to_the_rate_of_false_alarms(tmp_path):
    talk = recording(tmp_path / "talk.wav", 36, {5: 0.75, 5.5: 0.7, 15: 0.5, 25: 0.25})
    take = recording(tmp_path / "take.wav", 2, {1: 0.6})
    manifest = Manifest.of([Segment("t", talk, "t", Source.PODCAST), Segment("a", take, "a", Source.POSITIVE)])
    scores = score(Loudness(), manifest)
    strict, lax = scores.at_rate(1), scores.at_rate(150)
    assert (strict.threshold, strict.false_alarms, strict.miss_rate.value) == (0.75, 0, 1)
    assert (lax.threshold, lax.false_alarms, lax.miss_rate.value) == (0.5, 1, 0)
    assert lax.false_alarms_per_hour.value == pytest.approx(100)


def test_a_neighbouring_wake_word_is_not_blamed_on_a_confusable(tmp_path):
    talk = recording(tmp_path / "talk.wav", 9, {2.3: 0.9, 6.5: 0.9})
    words = [(Source.CONFUSABLE, "before", 0.5), (Source.POSITIVE, "word", 1.6), (Source.CONFUSABLE, "after", 2.2)]
    words.append((Source.CONFUSABLE, "fires", 6.0))
    manifest = Manifest.of(Segment(text, talk, "a", source, text, at, at + 0.5) for source, text, at in words)
    scores = score(Loudness(), manifest)
    assert scores.at(0.5).confusables_fired == {"before": Count(0, 1), "after": Count(0, 1), "fires": Count(1, 1)}
    with pytest.raises(InputError, match="need background"):
        scores.at_rate(1)


def test_confusables_are_ordered_by_the_share_that_fired():
    scores = {"common": [0.9] * 3 + [0.1] * 7, "never": [0.1], "rare": [0.9, 0.9]}
    trials = [Trial("a", Source.CONFUSABLE, each, text) for text, own in scores.items() for each in own]
    assert list(Scores([], trials, Background([], 0.1)).at(0.5).confusables_fired) == ["rare", "common", "never"]

from pathlib import Path

import pytest

from kws.errors import InputError
from kws.manifest import Manifest, Recording, Segment, Source, Split
from kws.models import STARTER_INT8
from kws.training.readiness import missing_for
from kws.training.settings import Settings


def missing(manifest, word):
    return missing_for(manifest, Settings(word, synthesise=False))


def clips(count, source, text="", split=Split.TRAIN):
    return Manifest.of([Segment("a", Recording("a", Path("absent.wav")), "a", source, text, split=split)] * count)


def test_with_synthetic_voices_nothing_is_needed():
    assert missing_for(Manifest(), Settings("alexa")) == []


def test_without_them_three_takes_are_needed():
    assert missing(clips(3, Source.POSITIVE, "акылай"), "Акылай") == []
    (lack,) = missing(clips(2, Source.POSITIVE, "alexa") + clips(4, Source.BASE_NEG), "alexa")
    assert "at least 3 clips of «alexa» in the train split; it has 2" in lack


def test_a_starter_of_another_word_is_refused_unless_it_is_the_shipped_one():
    assert Settings("alexa").matching_starter() is None
    with pytest.raises(InputError, match="cannot start a distilled model of «alexa»"):
        Settings("alexa", starter=STARTER_INT8).matching_starter()


def test_sentences_and_held_out_takes_do_not_count():
    manifest = clips(9, Source.POSITIVE, "салам Акылай") + clips(9, Source.POSITIVE, "Акылай", Split.TEST)
    assert "it has 0" in missing(manifest, "Акылай")[0]


@pytest.mark.parametrize("bad", [{"word": " "}, {"steps": 0}, {"network": "huge"}, {"false_alarms_per_hour": 0}])
def test_impossible_settings_are_refused(bad):
    with pytest.raises(InputError):
        Settings(**{"word": "alexa"} | bad)

from pathlib import Path

import pytest

from kws.errors import InputError
from kws.manifest import Manifest, Recording, Segment, Source, Split
from kws.training.readiness import missing_for
from kws.training.settings import Settings


def missing(manifest, word):
    return missing_for(manifest, Settings(word))


def clips(count, source, text="", split=Split.TRAIN):
    return Manifest.of([Segment("a", Recording("a", Path("absent.wav")), "a", source, text, split=split)] * count)


def test_three_takes_and_three_other_words_are_enough_for_the_starters_word():
    assert missing(clips(3, Source.POSITIVE, "акылай") + clips(3, Source.CONFUSABLE), "Акылай") == []


def test_a_new_word_is_told_what_it_has_and_what_it_needs():
    positives, others = missing(clips(3, Source.POSITIVE, "alexa") + clips(4, Source.BASE_NEG), "alexa")
    assert "at least 20 clips of «alexa» in the train split; it has 3" in positives
    assert "no background speech and 4 such clips" in others


def test_background_speech_stands_in_for_other_words():
    assert missing(clips(20, Source.POSITIVE, "alexa") + clips(1, Source.PODCAST), "alexa") == []


def test_sentences_and_held_out_takes_do_not_count():
    manifest = clips(9, Source.POSITIVE, "салам Акылай") + clips(9, Source.POSITIVE, "Акылай", Split.TEST)
    assert "it has 0" in missing(manifest, "Акылай")[0]


@pytest.mark.parametrize("bad", [{"word": " "}, {"steps": 0}, {"network": "huge"}, {"false_alarms_per_hour": 0}])
def test_impossible_settings_are_refused(bad):
    with pytest.raises(InputError):
        Settings(**{"word": "alexa"} | bad)

from collections import Counter

import numpy as np
import pytest
from django.core.management import CommandError

from kws.audio import encode_wav
from tests.kws.corpora import small_corpus
from tests.sounds import take
from tests.webapp.importing import import_audio, wav, write, zipped
from webapp.campaigns.models import WakeWord
from webapp.corpus.manifests import segments_of, usable_clips
from webapp.corpus.models import Clip, Origin, Speaker
from webapp.corpus.recording.featurising import featurise_batch
from webapp.rights.withdrawal import withdraw


@pytest.fixture
def commands(tmp_path):
    for speaker in range(20):
        for index, text in enumerate(["ALEXA", "cat"]):
            write(tmp_path / f"set/{text}/s{speaker}_nohash_0.wav", encode_wav(take(2 * speaker + index)))
    return tmp_path / "set"


def test_speech_commands_arrive_labelled_split_by_speaker_and_only_once(commands):
    assert "Added 40 clips (1.1 min), 20 of them the wake word." in import_audio(commands, "--word", "alexa")
    assert "40 were there already" in import_audio(commands, "--word", "Alexa")
    word = WakeWord.objects.get(slug="alexa")
    assert word.language == "en"
    assert Counter(Speaker.objects.values_list("split", flat=True)) == {"train": 16, "validation": 2, "test": 2}
    assert Counter(usable_clips(word).values_list("source", flat=True)) == {"positive": 20, "base_neg": 20}


def test_a_kaldi_segment_keeps_its_place_in_the_clip_through_featurising(tmp_path, word):
    write(tmp_path / "k/long.wav", encode_wav(np.concatenate([take(1, before_s=3), take(2)])))
    tables = {
        "wav.scp": "r long.wav",
        "segments": "a r 2.9 3.7\nb r 4.6 5.2\nc r 90 91",
        "text": "a акылай\nb Чай\nc x",
    }
    for name, table in tables.items():
        write(tmp_path / "k" / name, table)
    assert "c: it starts after the end" in import_audio(tmp_path / "k", "--word", "Акылай")
    featurise_batch()
    (first, _), (second, _) = segments_of(usable_clips(word), scratch=tmp_path)
    assert (first.source, first.start_s, first.end_s) == ("positive", pytest.approx(1), pytest.approx(1.8))
    assert (second.source, second.speaker) == ("confusable", first.speaker)


def test_bad_background_files_are_listed_and_the_rest_is_split_by_file(tmp_path):
    for number in range(6):
        write(tmp_path / f"all/radio/{number}.wav", encode_wav(take(number)))
    write(tmp_path / "all/noise/fan.wav", encode_wav(take(9)))
    write(tmp_path / "all/radio/empty.mp3", b"")
    write(tmp_path / "all/radio/mute.wav", encode_wav(np.zeros(9999, np.float32)))
    output = import_audio(tmp_path / "all", "--word", "Акылай", "--licence", "CC0-1.0")
    assert "empty.mp3: The file is empty." in output
    assert "mute.wav: it is silent" in output
    assert Counter(Clip.objects.values_list("source", "split", "origin__licence")) == {
        ("podcast", "train", "CC0-1.0"): 4,
        ("podcast", "validation", "CC0-1.0"): 2,
        ("noise", "train", "CC0-1.0"): 1,
    }


def test_a_mistyped_word_makes_no_new_one(tmp_path):
    small_corpus(tmp_path / "set")
    with pytest.raises(CommandError, match="Did you mean «Акылай»"):
        import_audio(tmp_path / "set", "--word", "Акылаи")


def test_a_wrong_path_is_named_and_makes_no_wake_word(tmp_path):
    with pytest.raises(CommandError, match="nowhere does not exist"):
        import_audio(tmp_path / "nowhere", "--word", "alexa")
    assert not WakeWord.objects.filter(slug="alexa").exists()


def test_importing_again_does_not_bring_a_withdrawn_speaker_back(commands, stored_files):
    import_audio(commands, "--word", "alexa")
    withdraw(speaker=Speaker.objects.first())
    assert import_audio(commands, "--word", "alexa").count("the speaker has withdrawn") == 2
    assert Clip.objects.count() == len(stored_files()) == 38


def speakers_files():
    return sorted(sorted(clip.file_name for clip in speaker.clips.all()) for speaker in Speaker.objects.all())


def test_takes_under_any_names_are_the_word_and_a_subfolder_is_a_speaker(tmp_path):
    for seed, name in enumerate(["New Recording 1.m4a", "New Recording 2.m4a", "Aida/1.wav", "Aida/day 2/1.wav"]):
        write(tmp_path / "mine" / name, wav(seed))
    write(tmp_path / "more.zip", zipped({"more/Bakyt/1.wav": wav(5), "more/Cholpon/1.wav": wav(6)}))
    output = import_audio("--takes", tmp_path / "mine", tmp_path / "more.zip", "--word", "Акылай")
    assert "6 of them the wake word" in output
    assert set(Clip.objects.values_list("source", "text", "origin__name")) == {("positive", "Акылай", "mine, more.zip")}
    assert speakers_files() == [
        ["mine/Aida/1.wav", "mine/Aida/day 2/1.wav"],
        ["mine/New Recording 1.m4a", "mine/New Recording 2.m4a"],
        ["more.zip/Bakyt/1.wav"],
        ["more.zip/Cholpon/1.wav"],
    ]


def test_short_clips_without_labels_are_refused_with_this_commands_options_and_leave_nothing(tmp_path):
    write(tmp_path / "mine/New Recording 1.m4a", wav(1))
    with pytest.raises(CommandError, match=r"with --takes\. .* with --background speech or noise"):
        import_audio(tmp_path / "mine", "--word", "alexa")
    assert (Clip.objects.count(), Origin.objects.count(), WakeWord.objects.count()) == (0, 0, 1)


def test_a_transcript_that_may_be_the_word_is_listed_and_is_no_negative(tmp_path):
    for seed, text in enumerate(["Akylai", "акылай", "калай"]):
        write(tmp_path / f"set/{text}/s_nohash_0.wav", wav(seed))
    assert "«Akylai» may be the wake word" in import_audio(tmp_path / "set", "--word", "Акылай")
    assert sorted(Clip.objects.values_list("source", flat=True)) == ["confusable", "positive"]
    assert "«Akylai» may be the wake word" in Origin.objects.get().report


@pytest.mark.parametrize(("text", "language"), [("Işık", "en"), ("استقبال", "ar"), ("Жылдыз", "ky")])
def test_a_new_words_language_is_guessed_from_its_script_and_said(tmp_path, text, language):
    write(tmp_path / "mine/1.wav", wav(1))
    assert f"in the language {language}." in import_audio("--takes", tmp_path / "mine", "--word", text)

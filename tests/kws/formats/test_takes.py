"""The wake word is never learnt as background, and nothing is left out in silence."""

import shutil
from argparse import ArgumentParser

import pytest

from kws.cli.options import add_audio, read_audio_options
from kws.errors import InputError
from kws.formats import read_dataset
from kws.formats.folder import UnlabelledError
from kws.manifest import Source
from kws.notices import Reason
from tests.kws.corpora import LONG, SHORT, folder_of


def read(*arguments, word="alexa", **options):
    parser, notices = ArgumentParser(), []
    add_audio(parser)
    manifest = read_audio_options(parser.parse_args(map(str, arguments)), word, notify=notices.append, **options)
    labels = [(s.recording.original_path, s.speaker, s.source) for s in manifest]
    return labels, {notice.name: notice.reason for notice in notices}


def test_a_subfolder_of_takes_is_a_speaker_and_the_loose_files_are_one(tmp_path):
    names = ["New Recording 1.m4a", "no suffix", "Айгүл/1.wav", "Айгүл/day 2/1.wav", "bob/1.wav"]
    files = dict.fromkeys(names, SHORT) | {"bob/2.wav": "", "notes.docx": "PK", ".DS_Store": ""}
    labels, notices = read("--takes", folder_of(tmp_path / "mine", files))
    assert sorted(labels) == sorted(
        zip(names, ["mine", "mine", "Айгүл", "Айгүл", "bob"], ["positive"] * 5, strict=True)
    )
    assert notices == {"bob/2.wav": Reason.UNREADABLE, "notes.docx": Reason.NOT_AUDIO}


def test_the_one_folder_of_a_zip_is_not_its_speaker_and_the_zip_is_not_data(tmp_path):
    folder_of(tmp_path / "packed/alexa recordings", {"anna/alexa_0.wav": SHORT, "bob/alexa_0.wav": SHORT})
    archive = shutil.make_archive(tmp_path / "takes", "zip", tmp_path / "packed")
    assert [speaker for _, speaker, _ in read("--takes", archive)[0]] == ["anna", "bob"]
    with pytest.raises(UnlabelledError, match="--takes"):
        read("--data", archive)


@pytest.mark.parametrize(
    "files", [{"wav.scp": "a a.wav\n", "a.wav": SHORT}, {"alexa/a_nohash_0.wav": SHORT, "cat/a_nohash_0.wav": SHORT}]
)
def test_a_labelled_data_set_is_not_taken_for_takes(tmp_path, files):
    with pytest.raises(InputError, match="its own labels"):
        read("--takes", folder_of(tmp_path, files))


def test_training_may_be_given_no_audio():
    assert read(required=False) == ([], {})


@pytest.mark.parametrize(
    "files",
    [
        {"New Recording 1.m4a": SHORT},
        {"show.wav": LONG, "x/1.wav": SHORT},
        {"Speech samples/1.wav": SHORT},
        {"alexa in noise/1.wav": SHORT},
        {"Alexa (2).wav": LONG},
    ],
)
def test_unlabelled_audio_that_may_be_takes_is_refused_until_the_user_says_what_it_is(tmp_path, files):
    with pytest.raises(UnlabelledError, match=r"--takes"):
        read("--data", folder_of(tmp_path / "mine", files))
    assert {source for _, _, source in read("--speech", tmp_path / "mine")[0]} == {Source.PODCAST}


def test_long_recordings_and_folders_that_say_so_stay_background(tmp_path):
    files = {"show.wav": LONG, "noise/tap.wav": SHORT, "speech/1.wav": SHORT, "cover.jpg": "", "run.sh": "ls"}
    labels, notices = read("--data", folder_of(tmp_path / "mine", files))
    assert [source for _, _, source in labels] == [Source.NOISE, Source.PODCAST, Source.PODCAST]
    assert notices == {"cover.jpg": Reason.NOT_AUDIO, "run.sh": Reason.NOT_AUDIO}


@pytest.mark.parametrize("outer", ["--data", "--speech"])
def test_takes_inside_another_given_folder_are_only_takes(tmp_path, outer):
    folder_of(tmp_path, {"mine/1.wav": SHORT, "show.wav": LONG})
    labels, _ = read(outer, tmp_path, "--takes", tmp_path / "mine")
    assert [(name, source) for name, _, source in labels] == [("1.wav", "positive"), ("show.wav", "podcast")]


RECIPE = {
    "data/train/wav.scp": "x wavs/x.wav\ny wavs/y.wav\nz /elsewhere/z.wav\n",
    "data/train/text": "x alexa\n",
    "data/lang/words.txt": "alexa 1\n",
    "audio/z.wav": LONG,
    **dict.fromkeys(["wavs/x.wav", "wavs/y.wav"], LONG),
    "wavs/spare.wav": SHORT,
}


def test_a_kaldi_recipes_audio_is_labelled_or_listed_and_never_background(tmp_path):
    notices = []
    [segment] = read_dataset(folder_of(tmp_path, RECIPE), word="alexa", notify=notices.append)
    assert (segment.recording.path, segment.source, segment.split) == (tmp_path / "wavs/x.wav", "positive", "train")
    assert {notice.name for notice in notices} == {"y", "z", "audio/z.wav", "wavs/spare.wav", "data/lang/words.txt"}
    labels, _ = read("--data", tmp_path / "data/train", "--speech", tmp_path / "wavs")
    assert [source for name, _, source in labels if name.endswith("x.wav")] == [Source.POSITIVE]


def test_audio_that_a_data_set_does_not_list_is_named(tmp_path):
    files = {"wav.scp": "a a.wav\n", "text": "a alexa\n", "a.wav": SHORT, "extra/b.mp3": SHORT}
    many = {f"spare/{number}.wav": "" for number in range(30)}
    assert read("--data", folder_of(tmp_path, files | many))[1] == {
        "extra/b.mp3": Reason.UNLISTED,
        "spare": Reason.UNLISTED_FILES,
    }


def test_a_transcript_that_may_be_the_word_is_set_aside_unless_it_is_named_a_confusable(tmp_path):
    texts = {"a": "ГҮЛ", "b": "гул", "c": "gul", "d": "көл", "e": ""}
    files = {
        "wav.scp": "".join(f"{key} {key}.wav\n" for key in texts),
        "text": "".join(f"{key} {text}\n" for key, text in texts.items()),
        "utt2source": "e positive\n",
    }
    labels, notices = read("--data", folder_of(tmp_path, files), word="Гүл")
    assert [(name, source) for name, _, source in labels] == [("a.wav", "positive"), ("d.wav", "base_neg")]
    assert notices == {"b": Reason.MAY_BE_WORD, "c": Reason.MAY_BE_WORD, "e": Reason.NO_TEXT}
    labels, _ = read("--data", tmp_path, word="Гүл", confusables=["Гул", "Көл"])
    assert [source for _, _, source in labels] == ["positive", "confusable", "confusable"]

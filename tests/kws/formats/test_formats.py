import pytest

from kws.errors import InputError
from kws.formats import read_dataset
from kws.manifest import Manifest, Source, Split
from kws.spelling import holds_word
from tests.kws.corpora import folder_of
from tests.needs import need_shared

KALDI = {
    "wav.scp": "r1 audio/бир эки.wav\n",
    "segments": "a-1 r1 0.5 1.25\nb-1 r1 2 -1\n",
    "text": "a-1 АКЫЛАЙ!\nb-1 бакылай\n",
    "utt2spk": "a-1 a\nb-1 b\n",
}


@pytest.mark.parametrize(
    "saved_as",
    [
        str,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n\n" + text.replace("1 ", "1\t ").rstrip(),
        lambda text: text.replace("1.25", "1.25 A").replace("-1\n", "-1 0\n"),  # with a channel column
    ],
)
def test_kaldi_tables_read_the_same_however_they_were_saved(tmp_path, saved_as):
    manifest = read_dataset(folder_of(tmp_path, {name: saved_as(text) for name, text in KALDI.items()}))
    assert [(s.id, s.speaker, s.source, s.start_s, s.end_s) for s in manifest.labelled("Акылай")] == [
        ("a-1", "a", Source.POSITIVE, 0.5, 1.25),
        ("b-1", "b", Source.BASE_NEG, 2.0, None),
    ]
    assert {s.recording.path for s in manifest} == {tmp_path / "audio/бир эки.wav"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"wav.scp": "r1 sox a.flac -t wav - |\n"}, "line 1: this is a shell command"),
        ({"segments": "a-1 r1 1,5 2\n"}, "segments, line 1: expected"),
        ({"segments": "a-1 r1 2 nan\n"}, "cannot run from 2 to nan"),
        ({"segments": "a-1 r9 1 2\n"}, "no audio that can be used. Left out a-1: it has no line in wav.scp"),
        ({"utt2spk": "a-1 a\nb-1 b\na-1 c\n"}, "line 3: a-1 already"),
    ],
)
def test_a_faulty_kaldi_table_is_refused_with_its_place(tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        read_dataset(folder_of(tmp_path, KALDI | change))


@pytest.mark.parametrize("table", ["text", "utt2spk", "segments"])
def test_an_utterance_that_one_kaldi_table_lacks_is_left_out_and_named(tmp_path, table):
    notices = []
    manifest = read_dataset(folder_of(tmp_path, KALDI | {table: KALDI[table].splitlines()[0]}), notify=notices.append)
    assert [s.id for s in manifest] == ["a-1"]
    assert list(map(str, notices)) == [f"Left out b-1: it has no line in {table}."]


def test_speech_commands_keeps_speakers_lists_and_noise(tmp_path):
    names = ["Yes/aa_nohash_0.wav", "no/bb_1.WAV", "_background_noise_/tap.wav", "__MACOSX/Yes/._aa_nohash_0.wav"]
    files = dict.fromkeys([*names, "no/.DS_Store", "_background_noise_/README.md"], "")
    manifest = read_dataset(folder_of(tmp_path, files | {"testing_list.txt": "no/bb_1.wav\r\n"})).labelled("yes")
    assert {(s.speaker, s.source, s.split) for s in manifest} == {
        ("aa", Source.POSITIVE, Split.TRAIN),
        ("bb", Source.BASE_NEG, Split.TEST),
        ("_background_noise_/tap.wav", Source.NOISE, None),
    }


def test_numbered_episodes_are_background_and_not_spoken_commands(tmp_path):
    manifest = read_dataset(folder_of(tmp_path, {"show/episode_1.mp3": "", "show/20240131_2.mp3": "", "a.jpg": ""}))
    assert [s.source for s in manifest] == [Source.PODCAST] * 2


def test_a_folder_of_data_sets_is_read_set_by_set(tmp_path):
    folder_of(tmp_path / "words", KALDI)
    manifest = read_dataset(folder_of(tmp_path, {"Room noise/a.wav": "", "radio/a.mp3": ""}), word="акылай")
    assert [(s.recording.origin, s.source) for s in manifest] == [
        ("Room noise", Source.NOISE),
        ("radio", Source.PODCAST),
        ("words", Source.POSITIVE),
        ("words", Source.BASE_NEG),
    ]


@pytest.mark.parametrize(
    ("name", "given", "cause"),
    [
        ("take1.wav", "", "has no labels"),
        ("take1.wav", "take1.wav", "has no labels"),
        ("anna/1.wav", "", "has no labels"),
        ("a_nohash_0.wav", "", "Speech Commands"),
    ],
)
def test_takes_of_the_word_are_never_taken_for_background(tmp_path, name, given, cause):
    with pytest.raises(InputError, match=cause):
        read_dataset(folder_of(tmp_path / "Alexa", {name: ""}) / given, word="alexa")
    assert read_dataset(folder_of(tmp_path / "alexa!", {"background/a.wav": ""}), word="alexa")


def test_a_manifest_survives_moving_its_folder(tmp_path):
    manifest = read_dataset(folder_of(tmp_path / "old", KALDI)).labelled("акылай")
    manifest.write(tmp_path / "old/manifest.jsonl")
    moved = read_dataset((tmp_path / "old").rename(tmp_path / "new"))
    assert [(s.id, s.source, s.end_s) for s in moved] == [(s.id, s.source, s.end_s) for s in manifest]
    assert moved.segments[0].recording.path == tmp_path / "new/audio/бир эки.wav"
    (tmp_path / "bad.jsonl").write_text("[1]\n")
    with pytest.raises(InputError, match="line 1"):
        Manifest.read(tmp_path / "bad.jsonl")


@pytest.mark.parametrize(
    ("text", "held"), [("«Акылай», кел", True), ("Акыла\u0301и\u0306", True), ("Акылайга", False), ("", False)]
)
def test_the_wake_word_counts_only_standing_whole(text, held):
    assert holds_word(text, "акылай") is held


def test_real_speech_commands_have_their_527_speakers():
    manifest = read_dataset(need_shared("audio/train/speech-commands"))
    assert (len(manifest), len({s.speaker for s in manifest})) == (1578, 527)

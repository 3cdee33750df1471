import csv
import hashlib
import io
import json
import re
import shutil
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from kws.audio import encode_wav, open_audio, read_audio
from kws.cli import main
from kws.formats import read_dataset, webdataset
from kws.manifest import Manifest, Source
from tests.kws.corpora import LONG, SHORT, essence, folder_of, small_corpus
from tests.needs import need_module, need_program, need_shared
from tests.sounds import take


@pytest.fixture
def corpus(tmp_path):
    return small_corpus(tmp_path / "corpus")


@pytest.fixture
def convert(tmp_path, corpus):
    def convert(to, source="corpus", *options):
        assert main(["convert", str(tmp_path / source), "--to", to, "--out", str(tmp_path / to), *options]) == 0
        return tmp_path / to

    return convert


@pytest.mark.parametrize("formats", [("kaldi", "webdataset"), ("webdataset", "kaldi")])
def test_speakers_splits_labels_segments_and_samples_survive_one_format_after_another(corpus, convert, formats):
    first = convert(formats[0])
    assert essence(read_dataset(first)) == essence(corpus)
    assert essence(read_dataset(convert(formats[1], first.name))) == essence(corpus)


def test_the_card_counts_and_the_checksums_hold(convert):
    out = convert("kaldi")
    assert "| train | 4 | 4 | 4 | 2 | 1 | 1 |" in (out / "README.md").read_text()
    sums = dict(line.split("  ")[::-1] for line in (out / "SHA256SUMS").read_text().splitlines())
    files = {
        str(path.relative_to(out)): path for path in out.rglob("*") if path.is_file() and path.name != "SHA256SUMS"
    }
    assert sums == {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in files.items()}


def test_lhotse_loads_each_kaldi_split_whose_tables_are_sorted(convert, monkeypatch):
    lhotse = need_module("lhotse")
    monkeypatch.chdir(convert("kaldi") / "train")
    recordings, supervisions, _ = lhotse.kaldi.load_kaldi_data_dir(".", sampling_rate=16000)
    lhotse.validate_recordings_and_supervisions(recordings, supervisions, read_data=True)
    said = supervisions["s1-talk-b"]
    assert (len(recordings), said.speaker, said.text, said.start, said.duration) == (
        11,
        "s1",
        'бир, "эки" үч',
        2.1,
        1.5,
    )
    for name in ("wav.scp", "segments", "text", "utt2spk", "spk2utt", "utt2dur", "reco2dur"):
        with open(name, "rb") as table:  # noqa: PTH123
            keys = [line.split()[0] for line in table]
        assert keys == sorted(set(keys))
    assert all(each.id.startswith(each.speaker) for each in supervisions)


def test_the_webdataset_library_and_pandas_read_the_shards(convert, tmp_path, monkeypatch):
    library, pandas = need_module("webdataset"), need_module("pandas")
    monkeypatch.setattr(webdataset, "MAX_SHARD_SAMPLES", 4)
    out = convert("webdataset")
    shards = sorted(map(str, out.glob("data/train/audio/*.tar")))
    samples = {sample["__key__"]: sample for sample in library.WebDataset(shards, shardshuffle=False).decode()}
    assert (len(shards), len(samples)) == (3, 11)
    assert samples["talk_v1"]["wav"] == (tmp_path / "corpus/talk.wav").read_bytes()
    assert [segment["spk"] for segment in samples["talk_v1"]["json"]["segments"]] == ["s0", "s1"]
    metadata = pandas.read_csv(out / "data/train/metadata.csv")
    assert ",".join(metadata.columns) == "key,shard,rec_id,rel_path,wav_format,id,start,end,duration,text,spk"
    assert list(metadata[metadata.key == "talk_v1"].text) == ["'=жок", 'бир, "эки" үч']


@pytest.mark.parametrize("streaming", [False, True])
def test_the_datasets_library_finds_the_splits_from_the_card(convert, tmp_path, streaming, monkeypatch):
    datasets = need_module("datasets")
    need_program("ffmpeg")  # whose libraries it loads through torchcodec
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    loaded = datasets.load_dataset(str(convert("webdataset")), streaming=streaming, cache_dir=str(tmp_path / "cache"))
    rows = {split: list(rows.cast_column("wav", datasets.Audio(decode=False))) for split, rows in loaded.items()}
    assert {split: len(own) for split, own in rows.items()} == {"train": 11, "validation": 2, "test": 2}
    assert rows["test"][0]["json"]["segments"][0]["text"] == "Акылай"
    assert soundfile.info(io.BytesIO(rows["test"][0]["wav"]["bytes"])).frames == 25600


def tensorflows_split(name):
    percent = (int(hashlib.sha1(re.sub(r"_nohash_.*$", "", name).encode()).hexdigest(), 16) % 2**27) * (
        100 / (2**27 - 1)
    )
    return "validation" if percent < 10 else "test" if percent < 20 else "train"


def test_speech_commands_hold_whole_words_and_both_split_rules_agree(corpus, convert):
    out = convert("speech-commands")
    assert {path.name for path in out.iterdir() if path.is_dir()} == {"akylay", "chay", "zhok", "_background_noise_"}
    by_speaker = defaultdict(list)
    for segment in read_dataset(out).select(Source.POSITIVE, Source.CONFUSABLE):
        assert segment.split == tensorflows_split(segment.recording.path.name)
        assert segment.recording.path.name.endswith("_nohash_0.wav")
        by_speaker[segment.speaker].append(
            (segment.split, segment.source, segment.text, read_audio(segment.recording.path))
        )
    assert len(by_speaker) == 6
    for original in corpus.select(Source.POSITIVE, Source.CONFUSABLE):
        middle = read_audio(original.recording.path)[4800:20800]
        [match] = [each for own in by_speaker.values() for each in own if np.array_equal(each[3], middle)]
        assert match[:3] == (original.split, original.source, original.text.lower())
    with (out / "skipped.csv").open() as file:
        reasons = dict(csv.reader(file))
    assert (reasons["s1-talk-b"], "continuous speech" in reasons["radio"]) == ("it does not fit in 1 s", True)


def test_an_archive_converts_and_a_bad_file_is_listed_but_nothing_is_overwritten(convert, tmp_path, capsys):
    (tmp_path / "corpus/fan.wav").write_bytes(b"")
    shutil.make_archive(tmp_path / "packed", "gztar", tmp_path / "corpus")
    out = convert("kaldi", "packed.tar.gz")
    assert "fan,The file is empty." in (out / "skipped.csv").read_text()
    assert len(read_dataset(out)) == 15
    assert main(["convert", str(tmp_path / "corpus"), "--to", "kaldi", "--out", str(out)]) == 1
    assert "exists already" in capsys.readouterr().err


def test_common_voice_keeps_speakers_splits_traits_and_its_plain_quotes(tmp_path):
    (tmp_path / "clips").mkdir()
    header = "\ufeffclient_id\tpath\tsentence_id\tsentence\tage\tgender\r\n"
    rows = ['a\t1.mp3\tx\t"Акылай, кел\ttwenties\tfemale_feminine\r\n', 'b\t2\tx\tАл "жок" деди\tfourties\t\r\n']
    (tmp_path / "validated.tsv").write_text(header + "".join(rows), newline="")
    (tmp_path / "dev.tsv").write_text(header + rows[1], newline="")
    found = read_dataset(tmp_path, word="акылай")
    assert [(s.speaker, s.recording.path.name, s.source, s.text, s.split, s.gender, s.age_band) for s in found] == [
        ("a", "1.mp3", "positive", '"Акылай, кел', None, "female", "18-29"),
        ("b", "2.mp3", "podcast", 'Ал "жок" деди', "validation", "", ""),
    ]


def test_a_wav_at_another_rate_goes_into_a_shard_unchanged_and_into_kaldi_at_16_khz(tmp_path, convert):
    (tmp_path / "radio").mkdir()
    soundfile.write(tmp_path / "radio/a.wav", take(rate=44100), 44100, subtype="PCM_24")
    shard = next(convert("webdataset", "radio").rglob("*.tar"))
    assert (tmp_path / "radio/a.wav").read_bytes() in shard.read_bytes()
    assert soundfile.info(next(convert("kaldi", "radio").rglob("*.wav"))).samplerate == 16000


def test_every_sample_file_from_browsers_and_phones_converts(convert):
    files = need_shared("files")
    assert len(read_dataset(convert("kaldi", files))) == len(list(files.iterdir()))


@pytest.mark.parametrize("to", ["kaldi", "webdataset", "speech-commands"])
def test_synthetic_voices_stay_synthetic_and_the_first_card_goes_along(corpus, convert, tmp_path, to):
    def made_up(segment):
        return replace(segment, speaker="espeak/f1 ü", recording=replace(segment.recording, synthetic=True))

    Manifest.of(made_up(s) if s.speaker == "s2" else s for s in corpus).write(tmp_path / "corpus/manifest.jsonl")
    (tmp_path / "corpus/README.md").write_text("Delete those who withdraw.")
    out = convert(to)
    read = read_dataset(out)
    assert sorted(s.text.lower() for s in read if s.recording.synthetic) == ["акылай", "чай"]
    assert len({s.recording.origin for s in read}) == 2
    assert "2 are by 1 synthetic voices" in (out / "README.md").read_text()
    assert (out / "ORIGINAL.md").read_text() == "Delete those who withdraw."


def test_evaluating_one_split_of_an_export_leaves_out_the_others_background(convert, capsys):
    def hours(split):
        capsys.readouterr()
        assert main(["evaluate", "--data", str(out), "--split", split, "--json"]) == 0
        return json.loads(capsys.readouterr().out)["background_hours"]

    out = convert("kaldi")
    assert (hours("train") > 0, hours("test")) == (True, 0)


def kaldi_of(root, speakers, text="alexa", audio=SHORT):
    """One utterance, named "x", for each speaker."""
    tables = {"wav.scp": "audio/{n}.flac", "text": text, "utt2spk": "{speaker}"}
    files = {
        name: "".join(f"x{n} {value.format(n=n, speaker=speaker)}\n" for n, speaker in enumerate(speakers))
        for name, value in tables.items()
    }
    return folder_of(root, files | {f"audio/{n}.flac": audio for n in range(len(speakers))})


def test_kaldi_tables_sort_the_same_by_utterance_and_by_speaker_and_no_two_speakers_merge(convert, tmp_path):
    speakers = ["a", "a-f", "a-f-1", "a_f", "a.f", "ab", "A", "मीरा", "मेरा"]
    kaldi_of(tmp_path / "in", speakers)
    pairs = [line.split() for line in (convert("kaldi", "in") / "utt2spk").read_bytes().splitlines()]
    assert pairs == sorted(pairs) == sorted(pairs, key=lambda pair: pair[::-1])
    assert all(utterance.startswith(speaker) for utterance, speaker in pairs)
    assert len({speaker for _, speaker in pairs}) == len(speakers)


def test_the_card_counts_positives_only_of_a_word_that_was_named(convert, tmp_path, capsys):
    kaldi_of(tmp_path / "in", "ab")
    assert "positive" not in (convert("kaldi", "in") / "README.md").read_text()
    assert "| train | 2 | 2 | 0 |" in (convert("webdataset", "in", "--word", "Alexa") / "README.md").read_text()
    assert main(["convert", str(tmp_path / "in"), "--to", "kaldi", "--word", "x", "--out", str(tmp_path / "x")]) == 1
    assert "No clip's text holds «x»" in capsys.readouterr().err


def test_webdataset_shares_out_the_speakers_of_a_set_without_splits(convert, tmp_path):
    kaldi_of(tmp_path / "in/words", "abcdefghij")
    folder_of(tmp_path / "in", {f"radio/{n}.wav": LONG for n in range(3)})
    shutil.copytree(tmp_path / "corpus", tmp_path / "in/with splits")
    written = read_dataset(convert("webdataset", "in"))
    assert Counter(s.split for s in written if s.text == "alexa") == {"train": 8, "validation": 1, "test": 1}
    assert Counter(s.split for s in written if "radio/" in s.speaker) == {"train": 2, "validation": 1}


def test_webdataset_keeps_paths_and_if_asked_bytes_in_shards_of_the_given_size(convert, tmp_path):
    flac = io.BytesIO()
    soundfile.write(flac, take(rate=44100), 44100, format="FLAC")
    kaldi_of(tmp_path / "in", "aaaaaa", audio=flac.getvalue())
    limit = 2 * len(flac.getvalue()) + 30_000
    out = convert("webdataset", "in", "--original-bytes", "--shard-size", str(limit / 1e6))
    assert [shard.stat().st_size <= limit for shard in out.rglob("*.tar")] == [True] * 3
    for number, segment in enumerate(read_dataset(out)):
        assert segment.recording.original_path == f"audio/{number}.flac"
        assert open_audio(segment.recording.path).read() == flac.getvalue()
    assert ",base_neg/audio/5.flac,flac," in (out / "data/train/metadata.csv").read_text()


@pytest.mark.parametrize("text", ["turn the light on", "view glass", ""])
def test_speech_commands_never_holds_a_part_of_what_was_said(convert, tmp_path, text):
    paused = np.concatenate([take(after_s=0.35), take(1, before_s=0, level=0.4)])
    kaldi_of(tmp_path / "in/paused", "a", text, encode_wav(paused))
    kaldi_of(tmp_path / "in/word", "b")
    out = convert("speech-commands", "in")
    assert [s.text for s in read_dataset(out)] == ["alexa"]
    assert "x0,it does not fit in 1 s" in (out / "skipped.csv").read_text()

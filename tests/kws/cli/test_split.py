import json
from collections import Counter

import pytest

from kws.cli import main
from kws.formats import read_dataset
from tests.kws.corpora import LONG, folder_of


def add_speakers(root, numbers):
    return folder_of(root, {f"{word}/s{n}_nohash_0.wav": "" for n in numbers for word in ("yes", "no")})


@pytest.fixture
def split(capsys):
    def split(*arguments):
        assert main(["split", *map(str, arguments), "--json"]) == 0
        return {name: part for part, names in json.loads(capsys.readouterr().out).items() for name in names}

    return split


@pytest.mark.parametrize("elsewhere", [False, True])
def test_nobody_moves_as_speakers_come_and_go(tmp_path, split, elsewhere):
    data, options = tmp_path / "data", ["--out", tmp_path / "list.tsv"] if elsewhere else []
    first = split(add_speakers(data, range(10)), *options)
    assert Counter(first.values()) == {"train": 8, "validation": 1, "test": 1}
    for path in data.glob("*/s[0-4]_*"):
        path.unlink()
    second = split(add_speakers(data, range(10, 40)), *options)
    third = split(add_speakers(data, range(5)), *options)
    assert third == first | second
    assert first.items() <= third.items()
    assert (data / "speaker-splits.tsv").exists() is not elsewhere


def test_every_reader_finds_the_list_whichever_folder_it_is_given(tmp_path, split):
    add_speakers(tmp_path / "words", range(10))
    folder_of(tmp_path, {f"radio/{n}.wav": LONG for n in range(6)})
    chosen = split(tmp_path, "--word", "yes")
    assert all(s.split == chosen[s.speaker] for s in read_dataset(tmp_path / "words"))
    radio = {f"{tmp_path.name}/{s.speaker}": s.split for s in read_dataset(tmp_path / "radio")}
    assert radio.items() <= chosen.items()
    assert Counter(radio.values()) == {"train": 4, "validation": 2}


def test_a_speaker_in_two_given_splits_is_held_out_and_the_table_shows_it(tmp_path, capsys):
    folder_of(add_speakers(tmp_path, range(3)), {"testing_list.txt": "yes/s1_nohash_0.wav\n"})
    assert main(["split", str(tmp_path)]) == 0
    printed = capsys.readouterr()
    assert "train: s0, s2\n\nvalidation: nobody\n\ntest: s1" in printed.out
    assert "s1: this speaker is in several splits" in printed.err
    assert {s.split for s in read_dataset(tmp_path) if s.speaker == "s1"} == {"test"}

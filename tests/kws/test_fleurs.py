import pytest

from kws import fleurs
from kws.cli import main
from kws.errors import InputError
from kws.formats import read_dataset
from tests.hub import SENTENCE_S, serving

TRAIN = "audio/train.tar.gz"


@pytest.fixture
def hub(monkeypatch):
    with serving(monkeypatch) as hub:
        yield hub


def fetch(out, sentences=100, language="ky", word="Акылай"):
    hours = (sentences - 0.5) * SENTENCE_S / 3600
    manifest = fleurs.fetch_speech(language=language, word=word, out=out, hours=hours, report=lambda progress: None)
    return {segment.recording.path.stem: segment.split for segment in manifest}


def test_sentences_with_the_word_are_left_out_and_the_rest_is_background(hub, tmp_path):
    splits = fetch(tmp_path)
    held_out = dict.fromkeys(["dev0", "dev2", "test1", "test2"], "validation")
    assert splits == held_out | {f"train{number}": "train" for number in range(12)}
    assert {path.stem for path in tmp_path.rglob("*.wav")} == set(splits)
    read = read_dataset(tmp_path, word="Акылай")
    assert (len(read), {segment.source for segment in read}) == (16, {"podcast"})
    assert not list(tmp_path.rglob("*.gz"))


def test_it_stops_at_the_hours_asked_for_and_holds_a_third_out(hub, tmp_path):
    hub.breaks_at[TRAIN] = len(hub.files[TRAIN]) // 2
    assert list(fetch(tmp_path, sentences=6).values()) == ["validation"] * 2 + ["train"] * 4
    assert "audio/test.tar.gz" not in dict(hub.starts)


@pytest.mark.parametrize("takes_ranges", [True, False])
def test_a_broken_download_goes_on_where_it_stopped(hub, tmp_path, takes_ranges):
    hub.breaks_at[TRAIN], hub.takes_ranges = 300_000, takes_ranges
    with pytest.raises(InputError, match=r"Cannot download .*train\.tar\.gz.*what has arrived is kept"):
        fetch(tmp_path / "broken")
    hub.breaks_at.clear(), hub.starts.clear()
    assert len(fetch(tmp_path / "broken")) == 16
    assert [start for start in hub.starts if "audio" in start[0]] == [(TRAIN, 300_000 if takes_ranges else 0)]
    fetch(tmp_path / "whole")
    for path in (tmp_path / "whole").rglob("*.wav"):
        assert (tmp_path / "broken" / path.relative_to(tmp_path / "whole")).read_bytes() == path.read_bytes()


@pytest.mark.parametrize(("name", "cause"), [(TRAIN, "arrived damaged"), ("dev.tsv", "is not a table")])
def test_a_login_page_in_place_of_a_file_is_named_and_not_kept(hub, tmp_path, name, cause):
    right, hub.files[name] = hub.files[name], b"<html>Log in to this network</html>"
    with pytest.raises(InputError, match=cause):
        fetch(tmp_path)
    hub.files[name] = right
    assert len(fetch(tmp_path)) == 16


def test_a_language_that_is_lacking_and_a_folder_in_use_are_refused_before_any_download(hub, tmp_path):
    with pytest.raises(InputError, match="no speech in the language 'tt'"):
        fetch(tmp_path, language="tt")
    (tmp_path / "LICENCE").write_text("mine")
    with pytest.raises(InputError, match="a LICENCE file of its own"):
        fetch(tmp_path)
    (tmp_path / "manifest.jsonl").write_text("mine")
    with pytest.raises(InputError, match="holds another data set"):
        fetch(tmp_path)
    assert not hub.starts


def test_a_language_is_found_without_its_region():
    assert [fleurs.code_of(code) for code in ("ky", "en-gb", "pt_BR", "zh")] == [
        "ky_kg",
        "en_us",
        "pt_br",
        "cmn_hans_cn",
    ]


def test_the_command_writes_a_data_set_with_its_credit(hub, tmp_path, capsys):
    assert main(["fetch-speech", "--word", "Акылай", "--language", "ky", "--out", str(tmp_path)]) == 0
    assert "Wrote 16 sentences" in capsys.readouterr().out
    assert "CC-BY-4.0" in (tmp_path / "LICENCE").read_text()

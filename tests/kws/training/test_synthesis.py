import sys
from collections import defaultdict

import numpy as np
import pytest

from kws.audio import read_audio
from kws.errors import InputError
from kws.formats import read_dataset
from kws.manifest import Manifest, Recording, Segment, Source, Split
from kws.splits import refuse_leaks
from kws.training.phonetics.pronunciation import pronunciations_of
from kws.training.synthesis import ENGINES, installed_engines, preview, script, synthesise
from kws.training.synthesis.voices import open_engines
from tests.needs import need_module, need_program


def speak(out, **options):
    need_module("espeakng_loader")
    defaults = {"word": "Акылай", "confusables": [], "language": "ky", "positives": 4, "engines": ["espeak"]}
    return synthesise(out=out, report=print, **defaults | options)


def test_every_voice_gives_both_classes_and_stays_in_one_split(spoken):
    sources = defaultdict(set)
    for segment in spoken[1]:
        sources[segment.speaker].add(segment.source)
    assert set(map(frozenset, sources.values())) == {frozenset({Source.POSITIVE, Source.CONFUSABLE, Source.BASE_NEG})}
    assert {segment.split for segment in spoken[1]} == set(Split)
    refuse_leaks(spoken[1])


def test_clips_are_tagged_and_their_word_is_located(spoken):
    for segment in spoken[1].select(Source.POSITIVE):
        assert (segment.text, segment.recording.origin, segment.recording.synthetic) == ("banana", "espeak", True)
        samples = read_audio(segment.recording.path)
        word = samples[int(segment.start_s * 16000) : int(segment.end_s * 16000)]
        assert np.sum(word**2) > 0.99 * np.sum(samples**2)
        assert len(word) < len(samples) - 4000


def test_the_folder_reads_back_as_a_data_set(spoken):
    assert read_dataset(spoken[0], word="banana") == spoken[1]


def test_a_voice_keeps_its_split_for_another_word_and_seed(spoken, tmp_path):
    known = {(segment.speaker, segment.split) for segment in spoken[1]}
    assert {(segment.speaker, segment.split) for segment in speak(tmp_path, positives=12, seed=5)} <= known


def test_engines_that_speak_the_language_share_the_work(tmp_path):
    need_program("flite")
    manifest = speak(tmp_path, word="banana", language="en", positives=7, engines=["espeak", "flite"])
    assert [s.recording.origin for s in manifest.select(Source.POSITIVE)] == ["espeak"] * 4 + ["flite"] * 3
    with pytest.raises(InputError, match="flite has no voice"):
        speak(tmp_path, engines=["flite"])


def test_no_negative_holds_the_word_or_is_one_sound_from_it():
    need_module("espeakng_loader")
    sentences = ["Акылай келди", "бакылай", "акыл ай", "аклай", "жакшы күн"]
    found = script.phrases(pronunciations_of("Акылай", "ky"), "ky", sentences, 100, np.random.default_rng(0))
    assert {phrase.text for phrase in found} == {"келди", "ай", "акыл", "жакшы", "күн", "жакшы күн"}


def test_a_language_without_sentences_gets_numbers(tmp_path):
    phrases = speak(tmp_path, word="salom", language="uz").select(Source.BASE_NEG)
    assert phrases
    assert all(segment.text.replace(" ", "").isdigit() for segment in phrases)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"language": "xx"}, "does not know the language"),
        ({"word": "?"}, "nothing to pronounce"),
        ({"engines": ["parrot"]}, "no engine"),
        ({"positives": 0}, "at least 1"),
        ({"sentences": ["Акылай"]}, "too much like"),
    ],
)
def test_a_bad_request_names_its_cause(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        speak(tmp_path, **options)


def test_without_espeak_no_engine_is_installed(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "espeakng_loader", None)
    assert installed_engines() == []
    with pytest.raises(InputError, match="needs the `train` extra"):
        synthesise(word="a", confusables=[], language="en", out=tmp_path, report=print)


def test_confusables_are_things_that_people_say():
    word = pronunciations_of("hey marvin", "en")
    found = {each.text for each in script.confusables("hey marvin", word, "en", [], 40, np.random.default_rng(0))}
    assert {"hey martin", "marvin", "hey"} <= found
    assert not {"hey marvin", "hay marvin"} & found
    wordfreq = need_module("wordfreq")
    assert all(wordfreq.zipf_frequency(part, "en") > 2.5 for text in found for part in text.split())


def test_a_corrected_word_is_not_its_own_confusable(tmp_path):
    clips = speak(tmp_path, word="اتجاه", language="ar", pronunciations=["ittiˈdʒaːh"], positives=54)
    assert {segment.text for segment in clips.select(Source.POSITIVE)} == {"اتجاه"}
    assert not [segment.text for segment in clips.select(Source.CONFUSABLE) if "اتجاه" in segment.text]


def test_a_correction_changes_what_is_heard():
    plain, respelt, in_ipa = (preview("Nike", "en", correction) for correction in ("", "nigh-key-key", "/ˈnaɪkiki/"))
    assert len(respelt) > 1.1 * len(plain) < len(in_ipa)


def test_a_voice_that_cannot_be_downloaded_is_passed_over_with_a_note_unless_it_was_asked_for(monkeypatch):
    def refuse(self, report):
        raise InputError("No network.")

    for engine in ("piper", "kokoro"):
        monkeypatch.setattr(ENGINES[engine], "load", refuse)
    reports = []
    assert [engine.name for engine in open_engines(None, "tr", reports.append)] == ["espeak"]
    assert [each.note for each in reports] == [f"No network. Going on without {name}." for name in ("piper", "kokoro")]
    with pytest.raises(InputError, match="No network"):
        open_engines(["piper"], "tr", print)


def test_a_manifest_of_real_recordings_is_not_replaced(tmp_path):
    mine = Manifest.of([Segment("a", Recording("a", tmp_path / "a.wav"), "me", Source.POSITIVE, "Акылай")])
    mine.write(tmp_path / "manifest.jsonl")
    with pytest.raises(InputError, match="lists real recordings"):
        speak(tmp_path)
    assert Manifest.read(tmp_path / "manifest.jsonl") == mine

from dataclasses import replace
from pathlib import Path

import pytest

from kws.manifest import Manifest, Recording, Segment, Source, Split
from kws.splits import refuse_leaks
from kws.training import supplies
from kws.training.phonetics.pronunciation import pronunciations_of
from kws.training.settings import Settings
from kws.training.synthesis.ordinary_speech import without_word
from kws.training.synthesis.voices import open_engines
from tests.needs import need_module


def segment(speaker, source, text="", end_s=None, split=Split.TRAIN):
    return Segment(speaker, Recording(speaker, Path("absent.wav")), speaker, source, text, 0, end_s, split)


TAKES = Manifest.of(segment(f"s{number % 15}", Source.POSITIVE, "salam") for number in range(60))
SPEECH = Manifest.of(segment(split, Source.PODCAST, end_s=3600, split=split) for split in Split)


@pytest.fixture
def settings(tmp_path, monkeypatch):
    need_module("espeakng_loader")
    monkeypatch.setattr(supplies, "open_engines", lambda names, *rest: open_engines(["espeak"], *rest))
    return Settings("salam", steps=1, language="uz", cache=tmp_path)


def test_a_word_alone_gets_voices_and_background_and_is_told_so(settings):
    reports = []
    made = supplies.complete(Manifest(), settings, reports.append)
    refuse_leaks(made)
    assert all(each.recording.synthetic for each in made)
    for split in (Split.TRAIN, Split.VALIDATION):
        assert {each.source for each in made.select(split=split)} == set(Source) - {Source.NOISE}
    notes = " ".join(progress.note for progress in reports)
    assert all(said in notes for said in ("say «salam» as /", "machine-like", "Synthetic speech stands in"))
    assert supplies.complete(made, settings, print) is made


def test_what_was_made_is_kept_until_a_file_is_lost_or_the_pronunciation_changes(settings):
    def voices(settings):
        made = supplies.complete(SPEECH, settings, print).select(Source.POSITIVE)
        return {each.recording.path: each.recording.path.stat().st_mtime_ns for each in made}

    first = voices(settings)
    assert voices(settings) == first
    next(iter(first)).unlink()
    assert voices(settings).keys() == first.keys()
    assert not voices(replace(settings, pronunciations=("/sɑlˈɔm/",))).keys() & first.keys()


def test_enough_data_makes_and_downloads_nothing(settings, monkeypatch):
    monkeypatch.delattr(supplies, "open_engines")
    assert supplies.complete(TAKES + SPEECH, settings, print) == TAKES + SPEECH
    assert not list(settings.cache.iterdir())


def test_background_loses_the_sentences_in_which_the_word_can_be_heard():
    texts = ["/bɔr/", "/kun/", "/bu sɑlɑmɑt/", "/tun/"]
    said = [replace(segment("a", Source.PODCAST, text, end_s=at + 1), start_s=at) for at, text in enumerate(texts)]
    kept = without_word(Manifest.of(said), pronunciations_of("salam", "uz", ["/saˈlam/"]))
    assert [(each.start_s, each.end_s) for each in kept] == [(0, 2), (3, 4)]

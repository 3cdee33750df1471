import io

import numpy as np
import pytest
from django.core.management import call_command

from kws.audio import SAMPLE_RATE, encode_wav
from kws.evaluation import gate
from tests import real_voices
from tests.needs import need_module
from tests.webapp.trained import add_model
from webapp.campaigns.models import WakeWord
from webapp.corpus.real_speech import held_out_speech_s
from webapp.corpus.recording.featurising import featurise_batch
from webapp.jobs import running
from webapp.jobs.models import Job
from webapp.training.promotion import put_live
from webapp.training.retraining import start_retrain
from webapp.training.serving import live_choice

FILE_S = 60


def add(folder, files, *options):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    call_command("import_audio", folder, "--word", real_voices.WORD, *options, stdout=io.StringIO())
    while featurise_batch():
        pass


def add_background(folder, recordings):
    add(folder, {f"{n}.wav": encode_wav(samples) for n, samples in enumerate(recordings)}, "--background", "speech")


def add_people(folder, *, validation, train):
    speakers = real_voices.speakers()[: validation + train]
    files = {
        f"{word}/{speaker}_nohash_{number}.wav": take
        for speaker in speakers
        for word, count in ((real_voices.WORD, 6), ("send", 1), ("yes", 1), ("open", 1))
        for number, take in zip(range(count), real_voices.takes(speaker, word), strict=False)
    }
    held_out = [name for name in files if name.partition("/")[2][:3] in speakers[:validation]]
    add(folder, files | {"validation_list.txt": "\n".join(held_out).encode()})


def retrain(word, steps):
    """So short a run, on minutes of background, would be deaf at the usual rate of false alarms."""
    start_retrain(word, steps=steps, false_alarms_per_hour=60)
    running.run_queued()
    job = Job.objects.latest("pk")
    assert job.state == "done", job.outcome
    return word.trained_models.first().report


@pytest.fixture
def word():
    need_module("torch")
    return WakeWord.objects.create(text=real_voices.WORD, slug=real_voices.WORD, language="en")


def test_the_first_voices_held_out_in_turn_replace_a_model_that_has_heard_nobody(word, tmp_path):
    put_live(word, add_model(word, real_speakers=0))  # it listens for another word
    add_people(tmp_path, validation=2, train=3)
    report = retrain(word, 60)
    ours, theirs = report["errors"]
    assert (report["validation"]["speakers"], ours["speakers"], ours["trials"]) == (2, 3, 3 * 6 * 4)
    assert ours["missed"] < theirs["missed"]
    assert (report["verdict"], live_choice(word).version) == ("first_voices", "v2")
    assert live_choice(word).card.real_speakers == 3


def test_a_model_goes_live_through_the_gate_only_on_real_speech_and_only_if_it_is_better(word, tmp_path, monkeypatch):
    monkeypatch.setattr(gate, "MIN_SPEECH_S", 100)  # an hour would take minutes
    put_live(word, add_model(word, real_speakers=1))
    add_people(tmp_path / "people", validation=5, train=6)

    add_background(tmp_path / "hiss", np.random.default_rng(0).normal(0, 0.05, (6, FILE_S * SAMPLE_RATE)))
    report = retrain(word, 1)
    assert word.trained_models.first().card.validation.false_alarms_per_hour is None
    assert report["validation"]["hours"] * 3600 == pytest.approx(2 * FILE_S, abs=1)
    assert (report["objections"], held_out_speech_s(word), live_choice(word).version) == (
        ["little_background"],
        0,
        "v1",
    )

    add_background(tmp_path / "books", real_voices.ordinary_speech(6, FILE_S))
    report = retrain(word, 60)
    assert (report["verdict"], live_choice(word).version) == ("better", "v3")
    assert report["validation"]["speech_s"] == held_out_speech_s(word)

    report = retrain(word, 1)
    assert (report["verdict"], live_choice(word).version) == ("not_better", "v3")

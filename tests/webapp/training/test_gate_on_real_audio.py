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
from webapp.training.promotion import put_live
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


def add_people(folder):
    speakers = real_voices.speakers()[:11]
    files = {
        f"{word}/{speaker}_nohash_{number}.wav": take
        for speaker in speakers
        for word, count in ((real_voices.WORD, 6), ("send", 1), ("yes", 1), ("open", 1))
        for number, take in zip(range(count), real_voices.takes(speaker, word), strict=False)
    }
    held_out = [name for name in files if name.partition("/")[2][:3] in speakers[:5]]
    add(folder, files | {"validation_list.txt": "\n".join(held_out).encode()})


def test_a_model_goes_live_through_the_gate_only_on_real_speech_and_only_if_it_is_better(tmp_path, monkeypatch):
    need_module("torch")
    monkeypatch.setattr(gate, "MIN_SPEECH_S", 100)  # an hour would take minutes
    word = WakeWord.objects.create(text=real_voices.WORD, slug=real_voices.WORD, language="en")
    put_live(word, add_model(word, real_speakers=1))  # it listens for another word
    add_people(tmp_path / "people")

    def retrain(steps):
        call_command("retrain", word=word.text, steps=steps, stdout=io.StringIO())
        return word.trained_models.first().report

    add_background(tmp_path / "hiss", np.random.default_rng(0).normal(0, 0.05, (6, FILE_S * SAMPLE_RATE)))
    report = retrain(1)
    assert word.trained_models.first().card.validation.false_alarms_per_hour is None
    assert report["validation"]["hours"] * 3600 == pytest.approx(2 * FILE_S, abs=1)
    assert (report["objections"], held_out_speech_s(word), live_choice(word).version) == (
        ["little_background"],
        0,
        "v1",
    )

    add_background(tmp_path / "books", real_voices.ordinary_speech(6, FILE_S))
    report = retrain(60)
    assert (report["verdict"], live_choice(word).version) == ("better", "v3")
    assert report["validation"]["speech_s"] == held_out_speech_s(word)

    report = retrain(1)
    assert (report["verdict"], live_choice(word).version) == ("not_better", "v3")

"""What an export says of where the words lie."""

import csv
import io
import uuid

import numpy as np
import pytest
from django.core.management import call_command

from kws.audio import encode_wav
from kws.formats import read_dataset
from tests.sounds import take
from webapp import commands
from webapp.corpus.models import Clip
from webapp.corpus.recording.featurising import featurise_batch
from webapp.corpus.review import decisions


@pytest.fixture
def export(tmp_path, monkeypatch):
    monkeypatch.setattr(commands, "_WORKER_WAIT_S", 0.01)

    def export(format):
        featurise_batch()
        Clip.objects.update(review="accepted", split="train")
        call_command("export_audio", format=format, out=tmp_path / format, stdout=io.StringIO())
        return tmp_path / format

    return export


def loud_then_soft(pause_s):
    """Sound from 0.5 to 1.1 s, and for 0.4 s more after the pause."""
    parts = take(1, after_s=pause_s), take(2, before_s=0, seconds=0.4, level=0.05)
    return encode_wav(np.concatenate(parts))


@pytest.mark.parametrize(("text", "pause_s"), [("бүгүн күн жылуу", 0.35), ("ок Акыл", 0.5)])
def test_a_phrase_with_a_pause_keeps_all_its_words(volunteer, export, text, pause_s):
    person = volunteer(may_publish=True)
    person.say()
    Clip.objects.filter(uid=person.say("чай", loud_then_soft(pause_s)).json()["id"]).update(text=text)
    [phrase] = [segment for segment in read_dataset(export("kaldi")) if segment.text == text]
    assert (phrase.start_s, phrase.end_s) == pytest.approx((0.5, 1.5 + pause_s), abs=0.05)
    assert [segment.text for segment in read_dataset(export("speech-commands"))] == ["акылай"]


def test_a_clip_that_a_reviewer_hears_as_a_phrase_gets_all_its_words(volunteer, export):
    volunteer(may_publish=True).say("чай", loud_then_soft(0.5))
    featurise_batch()
    decisions.relabel(Clip.objects.get(), "чай ич", reviewer_id=None)
    [phrase] = read_dataset(export("kaldi"))
    assert (phrase.start_s, phrase.end_s) == pytest.approx((0.5, 2), abs=0.05)


def test_a_donated_false_alarm_is_exported_whole_or_not_at_all(volunteer, export):
    person = volunteer(may_publish=True)
    person.say()
    given = person.call(
        "PUT", f"/api/donations/{uuid.uuid4()}", loud_then_soft(2), headers={"X-Mistake": "false-alarm"}
    )
    assert given.status_code == 201
    [alarm] = [segment for segment in read_dataset(export("kaldi")) if not segment.text]
    assert (alarm.start_s, alarm.end_s) == (0, 4)
    with (export("speech-commands") / "skipped.csv").open() as skipped:
        assert [row["reason"] for row in csv.DictReader(skipped)] == ["it does not fit in 1 s"]

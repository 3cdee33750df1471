"""The demo's page, the model's page, and the files that the server decodes for the demo."""

import io
import json
import re

import pytest
import soundfile

from kws import quality
from kws.audio import encode_wav
from kws.evaluation.metrics import Estimate
from tests.needs import need_shared
from tests.sounds import take
from webapp.corpus.models import Clip
from webapp.live import converting, views
from webapp.training.accuracy import Accuracy

PAGES = ["/demo/akylay/", "/demo/akylay/model/"]


@pytest.mark.parametrize("path", PAGES)
def test_a_model_that_no_person_has_tried_shows_no_accuracy_but_the_takes_that_it_hears(client, volunteer, path):
    page = client.get(path).text
    assert "its accuracy on real people is not known" in page
    assert not re.search(r"\d ?%", re.sub(r"<[^>]*>", "", page))

    person = volunteer()
    for score in (0.001, 0.001, 0.9999):
        person.say()
        Clip.objects.filter(score=None).update(score=score, review="accepted")
    assert "It hears 1 of the volunteers&#x27; 3 takes" in client.get(path).text


def test_the_models_page_gives_measured_figures_and_names_its_downloads_as_they_are_saved(client, monkeypatch):
    measured = Accuracy(Estimate(0.0625, 0.03, 0.114), Estimate(0.5, 0.06, 1.8), speakers=7, takes=49, speech_hours=4)
    monkeypatch.setattr(views, "accuracy_of", lambda choice: measured)
    page = client.get("/demo/akylay/model/").text
    shown = re.sub(r"<[^>]*>", "", page)
    assert all(part in shown for part in ("6.3% (3.0–11.4)", "0.5 (0.1–1.8)", "people: 7, takes: 49", "Apache-2.0"))
    assert "not known" not in shown
    for address in ("/demo/akylay/model.onnx", "/demo/akylay/model-int8.onnx"):
        assert f'href="{address}"' in page
        assert "--model " + client.get(address)["Content-Disposition"].split('"')[1] in shown
    assert client.get("/demo/akylay/model.json").json()["word"] == "Акылай"
    assert client.get("/demo/nothing/model/").status_code == 404


def test_the_recorder_is_handed_the_servers_limits(client, monkeypatch):
    monkeypatch.setattr(quality, "QUIET_DBFS", -41.5)
    limits = json.loads(re.search(r'id="limits"[^>]*>(.*?)<', client.get("/c/akylay/").text)[1])
    assert (limits["quietDbfs"], limits["maxTakeS"]) == (-41.5, 15)


def convert(client, content):
    return client.post("/api/convert", content, "application/octet-stream")


def test_a_phones_own_format_is_converted_and_not_stored(client, stored_files):
    answer = convert(client, need_shared("files/made-android-like-amr.3gp").read_bytes())
    assert 2.3 < soundfile.info(io.BytesIO(answer.content)).duration < 3.1
    assert not stored_files()


def test_converting_has_limits_that_name_themselves(client):
    assert "longer than 120 s" in convert(client, encode_wav(take(after_s=120))).json()["message"]
    assert convert(client, b"<html>").json()["error"] == "not_audio"
    with converting._one_at_a_time:
        assert convert(client, encode_wav(take())).status_code == 429
    assert convert(client, encode_wav(take())).status_code == 200

import io
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile
from django.db import connection
from django.test import Client

from kws.audio import encode_wav, read_audio
from kws.features import featurise
from tests.sounds import take
from tests.volunteers import Volunteer, new_take
from webapp.campaigns.models import Prompt
from webapp.corpus.manifests import usable_clips
from webapp.corpus.models import Clip, Speaker
from webapp.corpus.recording import takes, upload_limits
from webapp.corpus.recording.featurising import featurise_batch
from webapp.web.address_limits import Allowance


def at_once(action, items):
    def act(item):
        try:
            return action(item)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(act, items))


@pytest.mark.parametrize("rate", [8000, 16000, 44100, 48000])
def test_a_take_is_stored_as_16k_mono_under_its_speakers_hash(volunteer, stored_files, rate):
    file = io.BytesIO()
    soundfile.write(file, take(rate=rate), rate, format="WAV")
    assert volunteer().say("чай", file.getvalue()).status_code == 201
    clip, [path] = Clip.objects.get(), stored_files()
    info = soundfile.info(path)
    assert (info.samplerate, info.channels, info.frames) == (16000, 1, 25600)
    assert path.parent.name == clip.speaker.key
    assert (clip.text, clip.source, clip.review, clip.consent.speaker) == ("чай", "confusable", "pending", clip.speaker)


def test_retries_of_an_upload_store_one_clip_even_at_the_same_moment(volunteer, stored_files):
    person, uid, content = volunteer(), uuid.uuid4(), new_take()
    statuses = at_once(lambda _: person.say(content=content, uid=uid).status_code, range(6))
    assert sorted(statuses) == [200] * 5 + [201]
    assert (Clip.objects.count(), len(stored_files())) == (1, 1)


@pytest.mark.parametrize(
    ("content", "error"),
    [
        (b"", "empty"),
        (b"<html>" * 999, "not_audio"),
        (encode_wav(np.zeros(0, np.float32)), "not_audio"),
        (encode_wav(np.zeros(16000, np.float32)), "silent"),
        (encode_wav(take()[9000:10000]), "too_short"),
        (encode_wav(take(seconds=15)), "too_long"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_take_is_refused_with_its_cause_and_stores_nothing(volunteer, stored_files, content, error):
    response = volunteer().say(content=content)
    assert (response.status_code, response.json()["error"]) == (400, error)
    assert not stored_files()
    assert Speaker.objects.get().split == ""


def test_a_take_of_255_channels_is_refused_with_its_cause_before_it_is_decoded(volunteer, monkeypatch):
    file = io.BytesIO()
    soundfile.write(file, np.tile(take()[9000:13000, None], 255), 16000, format="OGG")
    monkeypatch.setattr(soundfile.SoundFile, "read", lambda *_, **__: pytest.fail("decoded"))
    assert "more than 8 channels" in volunteer().say(content=file.getvalue()).json()["message"]


def test_a_take_needs_a_consent_and_a_prompt_that_we_gave(volunteer, stored_files):
    person, address = volunteer(), f"/api/takes/{uuid.uuid4()}"
    assert person.call("PUT", address, new_take(), headers={"X-Prompt": "x:y"}).json()["error"] == "bad_prompt"
    for token in ("", person.code, person.token[:-1]):
        person.token = token
        assert person.say().json()["error"] == "no_consent"
    assert not stored_files()


def test_a_take_keeps_the_text_that_was_on_the_screen(volunteer):
    person = volunteer()
    Prompt.objects.filter(text="чай").update(text="май")
    person.say("чай")
    assert Clip.objects.get().text == "чай"


def test_someone_elses_id_or_audio_cannot_replace_or_leak_their_clip(volunteer):
    uid, content = uuid.uuid4(), new_take()
    volunteer().say(content=content, uid=uid)
    other = volunteer()
    assert other.say(uid=uid).status_code == 409
    other.say(content=content)
    assert list(Clip.objects.order_by("pk").values_list("review", "reason")) == [("pending", ""), ("rejected", "copy")]


def test_the_daily_limit_is_visible_and_counts_each_speaker_alone(volunteer, monkeypatch):
    monkeypatch.setattr(takes, "MAX_TAKES_PER_DAY", 2)
    person = volunteer()
    responses = [person.say() for _ in range(3)]
    assert [response.status_code for response in responses] == [201, 201, 429]
    assert "2 recordings today" in responses[2].json()["message"]
    assert volunteer().say().status_code == 201


def test_21_speakers_who_start_at_once_fill_validation_first_and_nobody_moves(volunteer):
    people = [volunteer(gender="female") for _ in range(21)]  # alike, or the sizes would depend on who comes first
    assert {response.status_code for response in at_once(lambda person: person.say(), people * 2)} == {201}
    splits = dict(Speaker.objects.values_list("pk", "split"))
    assert Counter(splits.values()) == {"train": 14, "validation": 7}
    assert Clip.objects.earliest("pk").split == "train"
    for person in [*people, *(volunteer() for _ in range(5))]:
        person.say("чай")
    assert all(
        clip.split == splits.get(clip.speaker_id, clip.split) == clip.speaker.split for clip in Clip.objects.all()
    )


def test_featurising_checks_each_clip_and_stores_its_features(volunteer, settings):
    person = volunteer()
    for sound in ({}, {"level": 3}, {}):
        person.say(content=new_take(**sound))
    assert not Clip.objects.exclude(checked_at=None).exists()
    (settings.MEDIA_ROOT / Clip.objects.latest("pk").audio_name).unlink()
    assert (featurise_batch(), featurise_batch()) == (3, 0)
    good, loud, lost = Clip.objects.order_by("pk")
    assert (good.faults, loud.faults, lost.faults) == ([], ["clipped"], ["unreadable"])
    assert (good.word_start_s, good.word_end_s) == pytest.approx((0.5, 1.1), abs=0.03)
    expected = featurise(read_audio(settings.MEDIA_ROOT / good.audio_name))
    assert (np.load(settings.MEDIA_ROOT / good.features_name) == expected).all()


def test_an_addresss_allowance_counts_what_is_stored_and_not_what_is_sent(monkeypatch, stored_files):
    def send(method, path, body, headers):
        return Client(REMOTE_ADDR="192.0.2.7").generic(method, path, body, headers=headers)

    def tiny_flac(place):
        samples, file = np.zeros(14 * 16000, np.float32), io.BytesIO()
        samples[place] = 0.9
        soundfile.write(file, samples, 16000, format="FLAC")
        assert file.tell() < 2000
        return file.getvalue()

    monkeypatch.setattr(upload_limits, "UPLOAD_BYTES", Allowance(1_000_000, period_s=3600))
    person = Volunteer(send)
    assert [person.say(content=tiny_flac(8000 + n)).status_code for n in range(4)] == [201, 201, 429, 429]
    assert sum(path.stat().st_size for path in stored_files()) < 1_000_000


def test_the_same_seconds_are_donated_once(volunteer, stored_files):
    person, content = volunteer(), new_take()
    answers = [person.call("PUT", f"/api/donations/{uuid.uuid4()}", content) for _ in range(2)]
    assert [answer.status_code for answer in answers] == [201, 200]
    assert (Clip.objects.count(), len(stored_files())) == (1, 1)


def test_a_donated_clip_never_validates_or_tests(volunteer, word):
    people = [volunteer() for _ in range(11)]
    for person in people[:10]:
        person.say()
    for person in people:
        person.call("PUT", f"/api/donations/{uuid.uuid4()}", new_take(), headers={"X-Mistake": "miss"})
    assert not usable_clips(word).exists()
    Clip.objects.update(review="accepted")
    assert Counter(Speaker.objects.values_list("split", flat=True)) == {"train": 8, "validation": 3}
    assert Counter(usable_clips(word).filter(kind="donated").values_list("split", flat=True)) == {"train": 8}

import contextlib
import io
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from kws import Detector
from kws.audio import decode, resample, to_pcm16
from kws.models import STARTER_INT8
from tests.sounds import take
from tests.speech import spoken
from tests.waiting import wait_for

START = json.dumps({"type": "start", "rate": 16000})


@contextlib.contextmanager
def started(url, rate=16000, **options):
    with connect(url, proxy=None, **options) as socket:
        socket.send(json.dumps({"type": "start", "rate": rate}))
        assert json.loads(socket.recv(30))["type"] == "ready"
        yield socket


def stream(socket, chunks):
    posteriors, detections = [], []
    for chunk in chunks:
        socket.send(chunk.tobytes())
        while isinstance(answer := socket.recv(30), str):
            detections.append(json.loads(answer)["time_s"])
        posteriors.extend(np.frombuffer(answer, "<f4"))
    return np.array(posteriors), detections


def refusal(url, messages, **options):
    with connect(url, proxy=None, **options) as socket:
        with contextlib.suppress(ConnectionClosed):
            for message in messages:
                socket.send(message)
        texts = []
        with pytest.raises(ConnectionClosed) as closed:  # noqa: PT012
            while True:
                texts.append(socket.recv(30))
    assert json.loads(texts[-1])["error"] == closed.value.rcvd.reason
    return closed.value.rcvd.reason


def test_streams_at_the_same_time_and_in_any_chunks_each_get_the_librarys_answer(site):
    def listen(seed):
        rng = np.random.default_rng(seed)
        samples = to_pcm16(decode(io.BytesIO(spoken(*rng.permutation(["Акылай", "салам", "жок"]), seed=seed))))
        with started(site.socket_url) as socket:
            heard = stream(socket, np.split(samples, np.sort(rng.integers(0, len(samples), 60))))
        return heard, detector.stream().push(samples)

    detector = Detector.load()
    with ThreadPoolExecutor(8) as pool:
        for (posteriors, detections), expected in pool.map(listen, range(8)):
            np.testing.assert_allclose(posteriors, expected.posteriors, atol=1e-4)
            assert detections == [detection.time_s for detection in expected.detections] != []


def test_another_rate_is_resampled(site):
    samples = to_pcm16(take(rate=44100))
    with started(site.socket_url, rate=44100) as socket:
        posteriors, _ = stream(socket, np.array_split(samples, 20))
    expected = Detector.load().posteriors(resample(samples, 44100))
    assert len(posteriors) >= len(expected) - 2
    np.testing.assert_allclose(posteriors, expected[: len(posteriors)], atol=1e-3)


@pytest.mark.parametrize(
    ("messages", "reason"),
    [
        ([b"\0\0"], "malformed"),
        (["{"], "malformed"),
        (["[" * 50_000], "malformed"),
        (['{"type": "start", "rate": NaN}'], "malformed"),
        (['{"type": "start", "rate": 10}'], "malformed"),
        (['{"type": "start", "rate": 16000, "preview": "forged"}'], "no_model"),
        ([START, b"odd"], "malformed"),
        ([START, "text"], "malformed"),
        ([START, bytes(70_000)], "too_big"),
        ([START, *[bytes(64_000)] * 8], "too_fast"),
        ([START, *[b""] * 6000], "too_fast"),
        ([START], "idle"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_client_is_closed_with_a_reason(site, messages, reason):
    assert refusal(site.socket_url, messages, max_queue=None) == reason


def test_other_sites_and_unknown_words_are_refused(site):
    for _ in range(5):
        assert refusal(site.socket_url, [START], origin="https://example.org") == "origin"
    assert site.log.count("«origin»: Pages of other sites") in (1, 2)  # once a minute
    assert refusal(site.socket_url.replace("akylay", "nobody"), [START]) == "no_model"
    assert refusal(site.socket_url.replace("detect", "what"), [START]) == "no_model"


def test_a_classroom_fits_behind_one_address_and_a_crowd_is_told_that_it_is_full(site):
    behind_proxy = {"additional_headers": {"X-Forwarded-For": "192.0.2.1"}}
    with contextlib.ExitStack() as sockets:
        for _ in range(100):
            sockets.enter_context(started(site.socket_url, **behind_proxy))
        assert refusal(site.socket_url, [START], **behind_proxy) == "full"
        sockets.enter_context(started(site.socket_url, additional_headers={"X-Forwarded-For": "192.0.2.2"}))
    assert "192.0.2" not in site.log


def test_audio_is_answered_while_a_view_waits_for_the_database(site):
    with started(site.socket_url) as socket, contextlib.closing(sqlite3.connect(site.data / "akylai.sqlite3")) as other:
        other.execute("BEGIN IMMEDIATE")
        with ThreadPoolExecutor() as pool:
            consent = pool.submit(site.volunteer)
            posteriors, _ = stream(socket, np.array_split(to_pcm16(take(after_s=5)), 150))
            assert not consent.done()
            other.rollback()
    assert len(posteriors) > 100


def test_a_stream_follows_the_live_model_but_never_to_a_broken_file(own_site):
    site, card = own_site, Detector.load().card.to_json()
    for name, content in (("1", STARTER_INT8.read_bytes()), ("2", b"broken")):
        (site.data / "files" / f"{name}-int8.onnx").write_bytes(content)
        site.query(
            "INSERT INTO training_trainedmodel (wake_word_id, number, file_name, card_json, report, created_at, "
            f"is_live) VALUES (1, {name}, '{name}.onnx', '{card}', '{{}}', '2027-01-01', false)"
        )
    with started(site.socket_url) as socket:

        def answer():
            socket.send(bytes(2560))
            return socket.recv(30)

        site.query("UPDATE training_trainedmodel SET is_live = (number = 1)")
        assert json.loads(wait_for(lambda: isinstance(text := answer(), str) and text))["model"] == "v1"
        socket.recv(30)
        site.query("UPDATE training_trainedmodel SET is_live = (number = 2)")
        wait_for(lambda: len(answer()) == 8 and "was not refreshed" in site.log)
        assert [len(answer()) for _ in range(5)] == [8] * 5


def test_a_body_past_the_limit_is_refused_before_it_is_stored(site):
    for body in (bytes(5 << 20), iter([bytes(1 << 20)] * 5)):
        assert site.http.post("/api/campaigns/akylay/consents", content=body).status_code == 413

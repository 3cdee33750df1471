import asyncio
import io
import itertools
import subprocess
import sys

import numpy as np
import pytest
import soxr
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.info import Describe, Info
from wyoming.wake import Detect

from kws import Detector
from kws.audio import decode, to_pcm16
from kws.models import STARTER_INT8
from tests.site.servers import answers, free_port
from tests.speech import spoken
from tests.waiting import wait_for


@pytest.fixture(scope="module")
def port(second_model):
    port = free_port()
    options = ["--uri", f"tcp://127.0.0.1:{port}", "--model", STARTER_INT8, "--model", second_model]
    with subprocess.Popen([sys.executable, "-m", "kws", "wyoming", *options], stderr=subprocess.PIPE) as server:
        wait_for(lambda: answers(port))
        yield port
        server.terminate()
        assert b"Traceback" not in server.stderr.read()


def talk(port, events, *, answers, names=("Акылай",)):
    async def session():
        async with AsyncTcpClient("127.0.0.1", port) as client:
            for event in [Detect(names and list(names)), *events]:
                await client.write_event(event.event())
            return [await asyncio.wait_for(client.read_event(), 30) for _ in range(answers)]

    return asyncio.run(session())


def audio(samples, rate=16000, channels=1):
    pcm = np.repeat(to_pcm16(soxr.resample(samples, 16000, rate))[:, None], channels, axis=1)
    return [
        AudioStart(rate, 2, channels),
        *(AudioChunk(rate, 2, channels, part.tobytes()) for part in np.array_split(pcm, 30)),
    ]


def said(text):
    return decode(io.BytesIO(spoken(text)))


@pytest.mark.parametrize("format", [(16000, 1), (48000, 2)])
def test_it_describes_itself_detects_the_word_and_says_when_it_did_not(port, format):
    events = [Describe(), *audio(said("Акылай"), *format), AudioStop(), *audio(said("салам"), *format), AudioStop()]
    info, detection, other = talk(port, events, answers=3)
    assert Info.from_event(info).wake[0].models[0].phrase == "Акылай"
    assert (detection.type, detection.data["name"], other.type) == ("detection", "Акылай", "not-detected")
    assert 1000 < detection.data["timestamp"] < 2000


def test_half_a_word_from_a_client_that_vanished_is_not_finished_by_the_next(port):
    word = said("Акылай")
    talk(port, audio(word[:17000]), answers=0)
    assert talk(port, [*audio(word[17000:])[1:], AudioStop()], answers=1)[0].type == "not-detected"


def test_audio_that_cannot_be_used_gets_an_error(port):
    assert "whole frames" in talk(port, [AudioChunk(16000, 2, 1, b"odd")], answers=1)[0].data["text"]


def test_a_word_that_ends_with_the_audio_is_detected(port):
    word = said("Акылай")
    [whole] = Detector.load().detect([word])
    cut = word[: round(whole.time_s * 16000) - 320]
    assert Detector.load().stream().push(cut).detections == ()
    assert talk(port, [*audio(cut, 48000), AudioStop()], answers=1)[0].type == "detection"


def test_the_format_may_change_inside_the_word(port):
    word, events = said("Акылай"), [AudioStart(16000, 2, 1)]
    for part, format in zip(np.array_split(word, 20), itertools.cycle([(48000, 2), (16000, 1), (22050, 1)])):
        events += audio(part, *format)[1:]
    [expected] = Detector.load().detect([word])
    [detection] = talk(port, [*events, AudioStop()], answers=1)
    assert detection.data["timestamp"] == pytest.approx(1000 * expected.time_s, abs=41)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (None, ["Акылай", "Second"]),
        (["second"], ["Second"]),
        (["Second", "absent"], ["Second"]),
        (["absent"], ["error", "not-detected"]),
    ],
)
def test_only_the_models_that_detect_names_are_run(port, names, expected):
    *events, info = talk(
        port, [*audio(said("Акылай")), AudioStop(), Describe()], answers=len(expected) + 1, names=names
    )
    assert [event.data.get("name", event.type) for event in events] == expected
    assert [model.name for model in Info.from_event(info).wake[0].models] == ["Акылай", "Second"]

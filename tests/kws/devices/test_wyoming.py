import asyncio
import io
import subprocess
import sys

import numpy as np
import pytest
import soxr
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.info import Describe, Info

from kws.audio import decode, to_pcm16
from tests.site.servers import answers, free_port
from tests.speech import spoken
from tests.waiting import wait_for


@pytest.fixture(scope="module")
def port():
    port = free_port()
    with subprocess.Popen(
        [sys.executable, "-m", "kws", "wyoming", "--uri", f"tcp://127.0.0.1:{port}"], stderr=subprocess.PIPE
    ) as server:
        wait_for(lambda: answers(port))
        yield port
        server.terminate()
        assert b"Traceback" not in server.stderr.read()


def talk(port, events, *, answers):
    async def session():
        async with AsyncTcpClient("127.0.0.1", port) as client:
            for event in events:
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

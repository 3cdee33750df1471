"""PortAudio records from a file, through ALSA's file plugin."""

import io
import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from ctypes.util import find_library

import pytest

from kws.audio import decode, to_pcm16
from tests.speech import spoken
from tests.waiting import wait_for

LISTEN = [sys.executable, "-m", "kws", "listen"]


@pytest.fixture
def environment(tmp_path):
    if sys.platform != "linux" or not find_library("portaudio"):
        pytest.skip("needs ALSA and PortAudio")
    (tmp_path / "said.raw").write_bytes(
        to_pcm16(decode(io.BytesIO(spoken("салам", "Акылай")))).tobytes() + bytes(200_000)
    )
    (tmp_path / "alsa.conf").write_text(
        f'pcm.desk {{ type file; slave.pcm {{ type null }}; file "/dev/null"; infile "{tmp_path}/said.raw" }}\n'
        "pcm.dmix { type null }"  # PortAudio aborts without it
    )
    return os.environ | {"ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf")}


def test_it_hears_the_chosen_microphone_shows_its_level_and_runs_the_command(environment, tmp_path):
    terminal, screen = pty.openpty()
    command = [*LISTEN, "--device", "desk", "--json", "--run", 'echo "$KWS_WORD" > new && mv new heard']
    with subprocess.Popen(command, env=environment, cwd=tmp_path, stdout=subprocess.PIPE, stderr=screen) as listen:
        os.close(screen)
        shown = b""
        while b"only silence" not in shown:
            shown += os.read(terminal, 4096)
        wait_for((tmp_path / "heard").exists)
        listen.send_signal(signal.SIGINT)
        with suppress(OSError):  # how a terminal says that it is closed
            while os.read(terminal, 4096):
                pass
        [detection] = map(json.loads, listen.stdout)
    os.close(terminal)
    assert (detection["word"], (tmp_path / "heard").read_text(), listen.returncode) == ("Акылай", "Акылай\n", 130)
    assert 2.5 < detection["time_s"] < 4
    assert b"[" + b"#" * 20 in shown
    assert b"[" + b" " * 30 + b"] -60 dB" in shown


def test_it_lists_the_microphones_and_refuses_another(environment):
    assert "desk" in subprocess.check_output([*LISTEN, "--list-devices"], env=environment, text=True)
    refused = subprocess.run([*LISTEN, "--device", "attic"], env=environment, capture_output=True, text=True)
    assert (refused.returncode, "--list-devices" in refused.stderr) == (1, True)

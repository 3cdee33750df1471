"""Engines that are programs: Flite and RHVoice. They read only text."""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from numpy.random import Generator

from kws.audio import Samples, read_audio
from kws.training.synthesis.engine import Engine, SpeechRequest


def _record(command: Sequence[str], text: str) -> Samples:
    """Run a program that reads text and writes a WAV file to the path that ends its command line."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "speech.wav"
        subprocess.run([*command, path], input=text.encode(), capture_output=True, check=True)
        return read_audio(path)


class Flite(Engine):
    name = "flite"
    needs = "the program flite"
    weight = 3
    reads_sounds = False

    @staticmethod
    def is_installed() -> bool:
        return bool(shutil.which("flite"))

    def voices(self, language: str) -> Sequence[str]:
        return ("awb", "kal16", "rms", "slt") if language.startswith("en") else ()

    def say(self, request: SpeechRequest, rng: Generator) -> Samples:
        manner = ["--setf", f"duration_stretch={1 / request.speed}", "--setf", f"f0_shift={rng.uniform(0.8, 1.4)}"]
        return _record(["flite", "-voice", request.voice, *manner, "-f", "-", "-o"], request.text + request.ending)


class RHVoice(Engine):
    """Only the two Kyrgyz voices: most of the others are not licensed for commercial use."""

    name = "rhvoice"
    needs = "Debian's rhvoice and rhvoice-kyrgyz"
    weight = 3
    reads_sounds = False

    _FOLDER = Path("/usr/share/RHVoice/voices")
    _VOICES = ("azamat", "nazgul")

    @staticmethod
    def is_installed() -> bool:
        return bool(shutil.which("RHVoice-test")) and all((RHVoice._FOLDER / v).is_dir() for v in RHVoice._VOICES)

    def voices(self, language: str) -> Sequence[str]:
        return self._VOICES if language == "ky" else ()

    def say(self, request: SpeechRequest, rng: Generator) -> Samples:
        manner = ["-r", str(round(100 * request.speed)), "-t", str(rng.integers(75, 135))]
        return _record(["RHVoice-test", "-p", request.voice, *manner, "-o"], request.text + request.ending)

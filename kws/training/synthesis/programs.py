"""Engines that are programs: espeak-ng, Flite and RHVoice."""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from numpy.random import Generator

from kws.audio import Samples, read_audio
from kws.training.synthesis.engine import Engine, SpeechRequest
from kws.training.synthesis.phonemes import pick_accent


def _record(command: Sequence[str], text: str) -> Samples:
    """Run a program that reads text and writes a WAV file to the path that ends its command line."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "speech.wav"
        subprocess.run([*command, path], input=text.encode(), capture_output=True, check=True)
        return read_audio(path)


class Espeak(Engine):
    name = "espeak"
    needs = "the program espeak-ng"
    weight = 4

    # The variants that sound like a person, without the robots and the echoes.
    _VARIANTS = (
        "m1 m2 m3 m4 m5 m6 m7 m8 f1 f2 f3 f4 f5 klatt klatt2 klatt3 klatt4 Alex Alicia Andrea Andy Annie Denis Gene "
        "Lee Mario Michael adam anika aunty belinda benjamin boris caleb david edward grandma grandpa iven john linda "
        "max michel norbert paul quincy rob shelby steph travis victor whisper whisperf zac"
    )

    @staticmethod
    def is_installed() -> bool:
        return bool(shutil.which("espeak-ng"))

    def voices(self, language: str) -> Sequence[str]:
        return self._VARIANTS.split()

    def say(self, line: SpeechRequest, rng: Generator) -> Samples:
        voice = f"{pick_accent(line.language, rng)}+{line.voice}"
        manner = ["-s", str(round(160 * line.speed)), "-p", str(rng.integers(25, 80)), "-a", "70"]
        return _record(["espeak-ng", "-v", voice, *manner, "--stdin", "-w"], line.text)


class Flite(Engine):
    name = "flite"
    needs = "the program flite"
    weight = 3

    @staticmethod
    def is_installed() -> bool:
        return bool(shutil.which("flite"))

    def voices(self, language: str) -> Sequence[str]:
        return ("awb", "kal16", "rms", "slt") if language.startswith("en") else ()

    def say(self, line: SpeechRequest, rng: Generator) -> Samples:
        manner = ["--setf", f"duration_stretch={1 / line.speed}", "--setf", f"f0_shift={rng.uniform(0.8, 1.4)}"]
        return _record(["flite", "-voice", line.voice, *manner, "-f", "-", "-o"], line.text)


class RHVoice(Engine):
    """Only the two Kyrgyz voices: most of the others are not licensed for commercial use."""

    name = "rhvoice"
    needs = "Debian's rhvoice and rhvoice-kyrgyz"
    weight = 3

    _FOLDER = Path("/usr/share/RHVoice/voices")
    _VOICES = ("azamat", "nazgul")

    @staticmethod
    def is_installed() -> bool:
        return bool(shutil.which("RHVoice-test")) and all((RHVoice._FOLDER / v).is_dir() for v in RHVoice._VOICES)

    def voices(self, language: str) -> Sequence[str]:
        return self._VOICES if language == "ky" else ()

    def say(self, line: SpeechRequest, rng: Generator) -> Samples:
        manner = ["-r", str(round(100 * line.speed)), "-t", str(rng.integers(75, 135))]
        return _record(["RHVoice-test", "-p", line.voice, *manner, "-o"], line.text)

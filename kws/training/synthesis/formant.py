"""eSpeak NG's own voices. They sound like machines, but need no download and take no time."""

from collections.abc import Sequence
from importlib.util import find_spec

from numpy.random import Generator

from kws.audio import Samples
from kws.training.phonetics import espeak
from kws.training.phonetics.accents import spell
from kws.training.phonetics.phones import stand_ins
from kws.training.synthesis.engine import Engine, SpeechRequest

# The variants that sound like a person, without the robots and the echoes.
_VARIANTS = (
    "m1 m2 m3 m4 m5 m6 m7 m8 f1 f2 f3 f4 f5 klatt klatt2 klatt3 klatt4 Alex Alicia Andrea Andy Annie Denis Gene "
    "Lee Mario Michael adam anika aunty belinda benjamin boris caleb david edward grandma grandpa iven john linda "
    "max michel norbert paul quincy rob shelby steph travis victor whisper whisperf zac"
)
# Sounds are spoken in languages that have five plain vowels and take these names for the rest.
_PLAIN_LANGUAGES = ("eo", "tr", "id", "sw", "fi")
_NAMES = stand_ins(
    {"ə": "@", "ɨ": "@", "ɡ": "g", "ʔ": "?", "tʃ": "tS", "dʒ": "dZ", "ŋ": "N", "θ": "T", "ð": "D"}
    | {"ʃ": "S", "ʒ": "Z", "ɣ": "Q", "ɹ": "r", "r": "*|R"}
)
_MARKS = str.maketrans("ˈˌː", "',:")


class Espeak(Engine):
    name = "espeak"
    needs = "the `train` extra"
    weight = 4
    is_natural = False

    @staticmethod
    def is_installed() -> bool:
        return bool(find_spec("espeakng_loader"))

    def voices(self, language: str) -> Sequence[str]:
        return _VARIANTS.split()

    def say(self, request: SpeechRequest, rng: Generator) -> Samples:
        text, language = request.text.replace("[", " "), request.language
        if not text:
            text, language = f"[[{spell(request.sounds, _NAMES, rng).translate(_MARKS)}]]", rng.choice(_PLAIN_LANGUAGES)
        return espeak.speak(
            text + request.ending,
            language,
            variant=request.voice,
            words_a_minute=round(160 * request.speed),
            pitch=int(rng.integers(25, 80)),
            pitch_range=int(rng.integers(30, 80)),
        )

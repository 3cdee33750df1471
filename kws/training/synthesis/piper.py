"""Piper's English voices that were trained on public-domain speech. They take IPA, so they attempt any language."""

import json
from collections.abc import Sequence
from importlib.util import find_spec

import numpy as np
from numpy.random import Generator

from kws.audio import Samples, resample
from kws.progress import Report, portion
from kws.runtime import open_session
from kws.training.phonetics.accents import spell
from kws.training.phonetics.phones import stand_ins
from kws.training.synthesis.engine import Engine, SpeechRequest
from kws.training.synthesis.hub import download

_REPOSITORY = "rhasspy/piper-voices"
_VOICES = {
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
}
_RATE_HZ = 22_050
_STAND_INS = stand_ins(
    {"ɨ": "ə|ɪ|ᵻ", "y": "uː|ɜː", "q": "k", "ʔ": "ʔ|", "x": "h|k", "ɣ": "ɡ|ɹ", "r": "ɹ|ɾ"},
    known="ɪ ᵻ ɛ ɑ æ ɐ ʌ ɔ ʊ ɜ ɚ ɾ",
)
# In English these letters mostly begin diphthongs.
_FOREIGN_STAND_INS = _STAND_INS | {"i": "ɪ|i", "e": "ɛ", "a": "æ|ʌ|ɑː", "ɑ": "ʌ|ɑː", "o": "ɔː", "u": "ʊ|uː"}


class Piper(Engine):
    name = "piper"
    needs = "the `train` extra"
    weight = 6

    @staticmethod
    def is_installed() -> bool:
        return bool(find_spec("huggingface_hub"))

    def voices(self, language: str) -> Sequence[str]:
        return list(_VOICES)

    def load(self, report: Report) -> None:
        self._sessions, self._ids = {}, {}
        for index, (voice, name) in enumerate(_VOICES.items()):
            share = portion(report, index / len(_VOICES), (index + 1) / len(_VOICES))
            config = download(_REPOSITORY, f"{name}.json", lambda progress: None)
            self._ids[voice] = json.loads(config.read_bytes())["phoneme_id_map"]
            self._sessions[voice] = open_session(download(_REPOSITORY, name, share))

    def say(self, request: SpeechRequest, rng: Generator) -> Samples:
        ids = self._ids[request.voice]
        ipa = spell(request.sounds, _STAND_INS if request.language.startswith("en") else _FOREIGN_STAND_INS, rng)
        letters = [letter for letter in ipa + request.ending if letter in ids]
        tokens = [ids[letter][0] for letter in "_".join(["^", *letters, "$"])]
        # Randomness of the sound, length, and randomness of the rhythm. These voices hurry a lone word.
        scales = np.array([rng.uniform(0.4, 0.8), 1.15 / request.speed, rng.uniform(0.3, 0.8)], np.float32)
        inputs = {"input": np.array([tokens]), "input_lengths": np.array([len(tokens)]), "scales": scales}
        return resample(self._sessions[request.voice].run(None, inputs)[0].ravel(), _RATE_HZ)

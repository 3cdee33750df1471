"""Piper's English voices that were trained on public-domain speech. They take IPA, so they attempt any language."""

import json
from collections.abc import Sequence
from importlib.util import find_spec

import numpy as np
from numpy.random import Generator
from onnxruntime import InferenceSession

from kws.audio import Samples, resample
from kws.runtime import open_session
from kws.training.synthesis.engine import Engine, SpeechRequest, download
from kws.training.synthesis.phonemes import pronounce

_REPOSITORY = "rhasspy/piper-voices"
_VOICES = {
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
}
_RATE_HZ = 22_050
_STAND_INS = {
    "ɑj": ("aɪ",),
    "ɑ": ("ɑː", "ʌ"),
    "ɯ": ("ə", "ɪ", "ᵻ"),
    "q": ("k",),
    "ʁ": ("ɡ",),
    "r": ("ɹ",),
    "ø": ("ɜː",),
    "y": ("uː",),
    "u": ("uː",),
    "o": ("ɔː",),
    "e": ("ɛ",),
    "x": ("h",),
}


class Piper(Engine):
    name = "piper"
    needs = "the `synth` extra"
    weight = 4

    def __init__(self) -> None:
        self._loaded: dict[str, tuple[InferenceSession, dict[str, list[int]]]] = {}

    @staticmethod
    def is_installed() -> bool:
        return bool(find_spec("huggingface_hub"))

    def voices(self, language: str) -> Sequence[str]:
        return list(_VOICES)

    def say(self, line: SpeechRequest, rng: Generator) -> Samples:
        if line.voice not in self._loaded:
            config = json.loads(download(_REPOSITORY, _VOICES[line.voice] + ".json").read_bytes())
            self._loaded[line.voice] = (
                open_session(download(_REPOSITORY, _VOICES[line.voice])),
                config["phoneme_id_map"],
            )
        session, ids = self._loaded[line.voice]
        ipa = [sound for sound in pronounce(line.text, line.language, _STAND_INS, rng) if sound in ids]
        tokens = [ids[sound][0] for sound in "_".join(["^", *ipa, "$"])]
        # Randomness of the sound, length, and randomness of the rhythm. These voices hurry a lone word.
        scales = np.array([rng.uniform(0.4, 0.8), 1.15 / line.speed, rng.uniform(0.3, 0.8)], np.float32)
        inputs = {"input": np.array([tokens]), "input_lengths": np.array([len(tokens)]), "scales": scales}
        return resample(session.run(None, inputs)[0].ravel(), _RATE_HZ)

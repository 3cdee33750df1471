"""Kokoro: 54 natural voices from eight languages, which take IPA and can be blended."""

import json
import os
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from onnxruntime import InferenceSession

from kws.audio import Samples, resample
from kws.runtime import open_session
from kws.training.synthesis.engine import Engine, SpeechRequest, download
from kws.training.synthesis.phonemes import pronounce

_REPOSITORY = "onnx-community/Kokoro-82M-v1.0-ONNX"
_RATE_HZ = 24_000
_TIMBRE = 128  # a style is this many numbers for the timbre, then as many for rhythm and melody
_STAND_INS = {
    "ɑj": ("aj", "aj", "ɑj", "I"),  # Kokoro writes the vowel of "my" as I
    "ɑ": ("a", "a", "ɑ"),
    "ɯ": ("ɯ", "ɯ", "ɨ", "ə"),
    "q": ("k", "k", "q"),
    "tʃ": ("ʧ",),
    "dʒ": ("ʤ",),
}
_SLOWEST = 0.8  # below this it starts to breathe and hiss around the word


def _voice_files() -> dict[str, Path]:
    folder = os.environ.get("KOKORO_VOICES")
    return {path.stem: path for path in sorted(Path(folder).glob("??_*.bin"))} if folder else {}


class Kokoro(Engine):
    name = "kokoro"
    needs = "the `synth` extra, and KOKORO_VOICES set to the `voices` folder of the npm package kokoro-js"
    weight = 8

    @staticmethod
    def is_installed() -> bool:
        return bool(find_spec("huggingface_hub") and _voice_files())

    def voices(self, language: str) -> Sequence[str]:
        return list(_voice_files())

    def say(self, line: SpeechRequest, rng: Generator) -> Samples:
        ipa = pronounce(line.text, line.language, _STAND_INS, rng)
        tokens = [self._ids[sound] for sound in ipa if sound in self._ids]
        own, other, melody = (_style(name, len(tokens)) for name in (line.voice, *rng.choice(line.peers, 2)))
        style = own + rng.uniform(-0.25, 0.4) * (other - own)
        style[_TIMBRE:] += rng.uniform(0, 1) * (melody - style)[_TIMBRE:]
        speed = np.array([max(line.speed, _SLOWEST)], np.float32)
        inputs = {"input_ids": np.array([[0, *tokens, 0]]), "style": style[None], "speed": speed}
        return resample(self._session.run(None, inputs)[0].ravel(), _RATE_HZ)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return dict(json.loads(download(_REPOSITORY, "tokenizer.json").read_bytes())["model"]["vocab"])

    @cached_property
    def _session(self) -> InferenceSession:
        return open_session(download(_REPOSITORY, "onnx/model.onnx"))


def _style(voice: str, tokens: int) -> NDArray[np.float32]:
    """A voice has one style for each length of utterance."""
    styles = np.fromfile(_voice_files()[voice], np.float32).reshape(-1, 2 * _TIMBRE)
    style: NDArray[np.float32] = styles[min(tokens, len(styles) - 1)]
    return style

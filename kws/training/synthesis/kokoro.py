"""Kokoro: natural voices from eight languages, which take IPA and can be blended."""

import json
import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.random import Generator

from kws.audio import Samples, resample
from kws.progress import Report
from kws.runtime import open_session
from kws.training.phonetics.accents import spell
from kws.training.phonetics.phones import stand_ins
from kws.training.synthesis.engine import Engine, SpeechRequest
from kws.training.synthesis.hub import download

_REPOSITORY = "onnx-community/Kokoro-82M-v1.0-ONNX"
_VOICES = (
    "af_alloy af_aoede af_bella af_heart af_jessica af_kore af_nicole af_nova af_river af_sarah af_sky am_adam am_echo "
    "am_eric am_fenrir am_liam am_michael am_onyx am_puck am_santa bf_alice bf_emma bf_isabella bf_lily bm_daniel "
    "bm_fable bm_george bm_lewis ef_dora em_alex em_santa ff_siwis hf_alpha hf_beta hm_omega hm_psi if_sara im_nicola "
    "jf_alpha jf_gongitsune jf_nezumi jf_tebukuro jm_kumo pf_dora pm_alex pm_santa zf_xiaobei zf_xiaoni zf_xiaoxiao "
    "zf_xiaoyi zm_yunjian zm_yunxi zm_yunxia zm_yunyang"
)
_RATE_HZ = 24_000
_TIMBRE = 128  # a style is this many numbers for the timbre, then as many for rhythm and melody
_STAND_INS = stand_ins(
    {"q": "k|q", "ʔ": "ʔ|", "tʃ": "ʧ", "dʒ": "ʤ", "ɨ": "ɯ|ɨ|ə"}, known="ɪ ᵻ ɛ ɑ æ ɐ ʌ ɔ ɒ ʊ ɜ ɚ ɾ ø œ ʁ χ β ɲ ç"
)
_FOREIGN_STAND_INS = _STAND_INS | {"ɑ": "a|a|ɑ"}  # its ɑ is the long English one
_SLOWEST = 0.8  # below this it starts to breathe and hiss around the word


class Kokoro(Engine):
    name = "kokoro"
    needs = "the `train` extra"
    weight = 3
    is_slow = True

    def __init__(self) -> None:
        folder = os.environ.get("KOKORO_VOICES")  # in place of the hub's
        self._own = {path.stem: path for path in sorted(Path(folder).glob("??_*.bin"))} if folder else {}

    @staticmethod
    def is_installed() -> bool:
        return bool(find_spec("huggingface_hub"))

    def voices(self, language: str) -> Sequence[str]:
        return list(self._own) or _VOICES.split()

    def load(self, report: Report) -> None:
        def fetch(name: str) -> Path:
            return download(_REPOSITORY, name, lambda progress: None)

        files = self._own or {voice: fetch(f"voices/{voice}.bin") for voice in _VOICES.split()}
        # A voice has one style for each length of utterance.
        self._styles = {voice: np.fromfile(path, np.float32).reshape(-1, 2 * _TIMBRE) for voice, path in files.items()}
        self._ids = json.loads(fetch("tokenizer.json").read_bytes())["model"]["vocab"]
        self._session = open_session(download(_REPOSITORY, "onnx/model.onnx", report))

    def say(self, request: SpeechRequest, rng: Generator) -> Samples:
        ipa = spell(request.sounds, _STAND_INS if request.language.startswith("en") else _FOREIGN_STAND_INS, rng)
        tokens = [self._ids[letter] for letter in ipa + request.ending if letter in self._ids]
        voices = (self._styles[name] for name in (request.voice, *rng.choice(request.peers, 2)))
        own, other, melody = (styles[min(len(tokens), len(styles) - 1)] for styles in voices)
        style = own + rng.uniform(-0.25, 0.4) * (other - own)
        style[_TIMBRE:] += rng.uniform(0, 1) * (melody - style)[_TIMBRE:]
        speed = np.array([max(request.speed, _SLOWEST)], np.float32)
        inputs = {"input_ids": np.array([[0, *tokens, 0]]), "style": style[None], "speed": speed}
        return resample(self._session.run(None, inputs)[0].ravel(), _RATE_HZ)

"""eSpeak NG, which pronounces and speaks some 130 languages. Its library comes in a wheel."""

import ctypes
import re
import threading
from functools import cache, lru_cache

import numpy as np

from kws.audio import Samples, resample, to_float
from kws.errors import InputError

# From speak_lib.h.
_SYNCHRONOUS, _DO_NOT_EXIT = 2, 0x8000
_UTF8, _AS_IPA, _READ_PHONEMES, _END_WITH_PAUSE = 1, 2, 0x100, 0x1000
_RATE, _VOLUME, _PITCH, _RANGE = 1, 2, 3, 4
_RATE_HZ = 22_050
# eSpeak NG has no IPA for some Kyrgyz phonemes and prints its own names for them.
_OWN_NAMES = {"S": "ʃ", "Z": "ʒ", "N": "ŋ", "oe": "ø", ":": "ː", "[": "", "-": "", "\N{ZERO WIDTH JOINER}": ""}

_lock = threading.Lock()  # the library has one voice and one buffer
_spoken: list[bytes] = []


class _Voice(ctypes.Structure):
    _fields_ = [("name", ctypes.c_char_p), ("languages", ctypes.c_char_p), ("file", ctypes.c_char_p)]


def _keep_samples(samples: int, count: int, events: int) -> int:
    if samples:
        _spoken.append(ctypes.string_at(samples, 2 * count))
    return 0


_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(_keep_samples)


@cache
def _library() -> ctypes.CDLL:
    import espeakng_loader  # only the `train` extra has it

    library = ctypes.CDLL(espeakng_loader.get_library_path())
    if library.espeak_Initialize(_SYNCHRONOUS, 0, espeakng_loader.get_data_path().encode(), _DO_NOT_EXIT) != _RATE_HZ:
        raise InputError(f"eSpeak NG cannot read {espeakng_loader.get_data_path()}. Install it under a shorter path.")
    library.espeak_SetSynthCallback(_CALLBACK)
    library.espeak_ListVoices.restype = ctypes.POINTER(ctypes.POINTER(_Voice))
    library.espeak_TextToPhonemes.restype = ctypes.c_char_p
    return library


@cache
def _voice_files() -> dict[str, str]:
    """By language code. A code without its region, such as `en`, means the usual voice for that language."""
    with _lock:
        listed, files, index = _library().espeak_ListVoices(None), dict[str, str](), 0
        while listed[index]:
            voice, index = listed[index].contents, index + 1
            files.setdefault(voice.languages[1:].decode().lower(), voice.file.decode())  # the first byte is a priority
    by_file_name = {file.rpartition("/")[2].lower(): file for file in files.values()}
    return by_file_name | {"en": files["en-us"], "zh": files["cmn"], "no": files["nb"]} | files


def known_language(language: str) -> str | None:
    """The code under which it speaks this language, if it does: `pt-BR` is `pt-br`, and `sv-SE` is `sv`."""
    code = language.strip().lower().replace("_", "-")
    return next((each for each in (code, code.partition("-")[0]) if each in _voice_files()), None)


def _voice_file(language: str) -> str:
    if not (code := known_language(language)):
        raise InputError(f"eSpeak NG does not know the language {language!r}. Give a code such as ky, ru, en or ar.")
    return _voice_files()[code]


@lru_cache(maxsize=32_768)
def transcribe(text: str, language: str) -> str:
    """IPA with stress marks."""
    voice, encoded, clauses = _voice_file(language), text.encode(), []
    rest = ctypes.c_char_p(encoded)  # the library moves it on, a clause at a time
    with _lock:
        _library().espeak_SetVoiceByName(voice.encode())
        while rest:
            clauses.append(_library().espeak_TextToPhonemes(ctypes.byref(rest), _UTF8, _AS_IPA) or b"")
    ipa = b" ".join(clauses).decode(errors="ignore")
    ipa = " ".join(re.sub(r"\([a-z-]+\)", "", ipa).split())  # it marks a switch of language as "(en)"
    for name, sound in _OWN_NAMES.items():
        ipa = ipa.replace(name, sound)
    return ipa


def speak(text: str, language: str, *, variant: str, words_a_minute: int, pitch: int, pitch_range: int) -> Samples:
    """Text within [[ ]] is read as its own phoneme names. Pitch and its range go from 0 to 100."""
    voice, encoded = f"{_voice_file(language)}+{variant}", text.encode()
    with _lock:
        library = _library()
        library.espeak_SetVoiceByName(voice.encode())
        for parameter, value in {_RATE: words_a_minute, _VOLUME: 70, _PITCH: pitch, _RANGE: pitch_range}.items():
            library.espeak_SetParameter(parameter, value, 0)
        flags = _UTF8 | _READ_PHONEMES | _END_WITH_PAUSE
        _spoken.clear()
        library.espeak_Synth(encoded, ctypes.c_size_t(len(encoded) + 1), 0, 1, 0, flags, None, None)
        samples = np.frombuffer(b"".join(_spoken), np.int16)
    return resample(to_float(samples), _RATE_HZ)

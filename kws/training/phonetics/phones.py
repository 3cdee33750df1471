"""One small set of speech sounds for all languages. Sounds that differ by accent more than by meaning share a phone."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

# Each phone, and the IPA that it stands for. The shipped trunk predicts them in this order, after silence.
_SOUNDS = {
    "i": "i ɪ ᵻ",
    "e": "e ɛ",
    "a": "a ɑ æ ɐ ʌ ɶ",
    "o": "o ɔ ɒ",
    "u": "u ʊ",
    "ə": "ə ɜ ɘ ɚ ɝ ɵ ɤ ɞ",
    "ɨ": "ɨ ɯ ʉ",
    "y": "y ʏ ø œ",
    "p": "p",
    "b": "b ɓ",
    "t": "t ʈ",
    "d": "d ɖ ɗ",
    "k": "k c",
    "ɡ": "ɡ g ɟ ɠ ɢ",
    "q": "q",
    "ʔ": "ʔ ʕ",
    "ts": "ts ʦ",
    "tʃ": "tʃ tɕ tʂ ʧ ʨ",
    "dʒ": "dʒ dʑ dʐ ʤ ʥ",
    "m": "m ɱ",
    "n": "n ɳ ɲ",
    "ŋ": "ŋ ɴ",
    "f": "f ɸ",
    "v": "v β ʋ",
    "θ": "θ",
    "ð": "ð",
    "s": "s",
    "z": "z ʣ",
    "ʃ": "ʃ ɕ ʂ ɬ ç ɧ",
    "ʒ": "ʒ ʑ ʐ ɮ",
    "x": "x χ",
    "ɣ": "ɣ ʁ ʀ ɰ",
    "h": "h ħ ɦ",
    "r": "r ɾ ɽ",
    "ɹ": "ɹ ɻ",
    "l": "l ɫ ɭ ʎ ɺ",
    "w": "w ʍ ɥ",
    "j": "j ʝ",
}
SILENCE = "_"
PHONES = (SILENCE, *_SOUNDS)
VOWELS = frozenset(PHONES[1:9])

_PHONE_OF = {sound: phone for phone, sounds in _SOUNDS.items() for sound in sounds.split()}
_SYMBOL = re.compile(f"[ˈˌ ]|(?:{'|'.join(sorted(_PHONE_OF, key=len, reverse=True))})ː?")


@dataclass(frozen=True, slots=True)
class Sound:
    ipa: str  # one of those in the table above
    is_long: bool = False
    stress: str = ""  # ˈ or ˌ, on a vowel
    starts_word: bool = False

    @property
    def phone(self) -> str:
        return _PHONE_OF[self.ipa]

    @property
    def is_vowel(self) -> bool:
        return self.phone in VOWELS


def sounds_in(ipa: str) -> list[Sound]:
    """Without tones and diacritics. A stress mark may stand before its syllable or before its vowel."""
    plain = "".join(letter if letter in _PHONE_OF else unicodedata.normalize("NFD", letter)[0] for letter in ipa)
    sounds, stress, starts_word = list[Sound](), "", False
    for symbol in _SYMBOL.findall(plain.replace("'", "ˈ").replace(":", "ː")):
        if symbol == " ":
            starts_word = bool(sounds)
        elif symbol in "ˈˌ":
            stress = symbol
        else:
            sound = symbol.rstrip("ː")
            own, stress = (stress, "") if _PHONE_OF[sound] in VOWELS else ("", stress)
            sounds.append(Sound(sound, symbol != sound, own, starts_word))
            starts_word = False
    return sounds


def phones_of(ipa: str) -> list[str]:
    """A doubled sound is one phone."""
    phones = [sound.phone for sound in sounds_in(ipa)]
    return [phone for before, phone in zip([SILENCE, *phones], phones, strict=False) if phone != before]


def stand_ins(by_phone: Mapping[str, str], *, known: str = "") -> dict[str, str]:
    """What a voice says for each sound that is not among those `known` to it: its phone, or what `by_phone` has."""
    return {sound: by_phone.get(phone, phone) for sound, phone in _PHONE_OF.items() if sound not in known.split()}

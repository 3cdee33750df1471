"""One small set of speech sounds for all languages. Sounds that differ by accent more than by meaning share a phone."""

import re
import unicodedata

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
_SOUND = re.compile("|".join(sorted(_PHONE_OF, key=len, reverse=True)))


def phones_of(ipa: str) -> list[str]:
    """Without stress, tone, length or diacritics. A doubled sound is one long one."""
    plain = "".join(letter if letter in _PHONE_OF else unicodedata.normalize("NFD", letter)[0] for letter in ipa)
    phones = [_PHONE_OF[sound] for sound in _SOUND.findall(plain)]
    return [phone for before, phone in zip([SILENCE, *phones], phones, strict=False) if phone != before]

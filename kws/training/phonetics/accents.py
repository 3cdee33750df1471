"""Other ways to say a word. People drop weak vowels, move the stress and slur sounds; synthetic voices do not."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from numpy.random import Generator

from kws.training.phonetics.phones import Sound, phones_of

# What each phone may drift to, and still be heard as the same word.
_NEIGHBOURS = {
    "i": "ɪ i e ə",
    "e": "ɛ e ɪ æ",
    "a": "a ɑ æ ʌ ɛ",
    "o": "o ɔ ʊ ɑ",
    "u": "u ʊ o ə",
    "ə": "ə ɪ ʌ a ɛ",
    "ɨ": "ə ɪ ʊ ɨ",
    "y": "y ø u ɪ",
    "p": "b",
    "b": "p v",
    "t": "d",
    "d": "t ð",
    "k": "ɡ q",
    "ɡ": "k ɣ",
    "q": "k ɡ ʔ x",
    "ʔ": "h a",
    "ts": "s tʃ",
    "tʃ": "ʃ ts",
    "dʒ": "ʒ tʃ",
    "m": "n",
    "n": "m ŋ",
    "ŋ": "n",
    "f": "θ v",
    "v": "w f",
    "θ": "s t f",
    "ð": "z d",
    "s": "z θ",
    "z": "s",
    "ʃ": "ʒ s",
    "ʒ": "dʒ ʃ",
    "x": "h k",
    "ɣ": "ɡ r x",
    "h": "x ʔ",
    "r": "r ɾ ɹ",
    "ɹ": "r ɾ",
    "l": "l ɾ",
    "w": "v ʊ",
    "j": "i",
}
_VOWEL_DRIFT, _CONSONANT_DRIFT = 0.3, 0.08
_WEAK_VOWEL_DROPPED, _STRESS_MOVED, _LENGTH_CHANGED = 0.2, 0.2, 0.15
_SLIGHT = 1 / 3
_COSTS = {phone: dict.fromkeys(phones_of(near), _SLIGHT) | {phone: 0.0} for phone, near in _NEIGHBOURS.items()}


def vary(sounds: Sequence[Sound], rng: Generator) -> list[Sound]:
    varied = [_drifted(sound, rng) for sound in sounds]
    vowels = [index for index, sound in enumerate(varied) if sound.is_vowel]
    if len(vowels) > 1 and rng.random() < _STRESS_MOVED:
        stressed = rng.choice(vowels)
        varied = [replace(sound, stress="ˈ" if index == stressed else "") for index, sound in enumerate(varied)]
    weak = [index for index in vowels[:-1] if varied[index].stress != "ˈ" and not varied[index].is_long]
    if len(vowels) > 2 and weak and rng.random() < _WEAK_VOWEL_DROPPED:
        del varied[rng.choice(weak)]
    return varied


def _drifted(sound: Sound, rng: Generator) -> Sound:
    if sound.is_vowel and rng.random() < _LENGTH_CHANGED:
        sound = replace(sound, is_long=not sound.is_long)
    if rng.random() < (_VOWEL_DRIFT if sound.is_vowel else _CONSONANT_DRIFT):
        sound = replace(sound, ipa=str(rng.choice(_NEIGHBOURS[sound.phone].split())))
    return sound


def spell(sounds: Sequence[Sound], stand_ins: Mapping[str, str], rng: Generator) -> str:
    """IPA for a voice that lacks some sounds. `stand_ins` has the choices for each, between bars."""
    letters = []
    for sound in sounds:
        said = str(rng.choice(stand_ins.get(sound.ipa, sound.ipa).split("|")))
        length = "ː" if sound.is_long and said and not said.endswith("ː") else ""
        letters += [" " if sound.starts_word else "", sound.stress, said, length]
    return "".join(letters)


def distance_within(word: Sequence[Sound], speech: Sequence[Sound]) -> float:
    """How many sounds must change to turn the word into some stretch of the speech.

    What an accent might do counts a third: drifting to a neighbour, and dropping or adding a vowel.
    """
    heard = [(sound.phone, _SLIGHT if sound.is_vowel else 1) for sound in speech]
    row = [0.0] * (len(heard) + 1)
    for sound in word:
        costs, dropped = _COSTS[sound.phone], _SLIGHT if sound.is_vowel and sound.stress != "ˈ" else 1
        above, row = row, [row[0] + dropped]
        for column, (phone, added) in enumerate(heard):
            row.append(min(above[column] + costs.get(phone, 1), above[column + 1] + dropped, row[column] + added))
    return round(min(row), 2)

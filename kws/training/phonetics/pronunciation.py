"""How a word is said: as eSpeak NG reads its spelling, or as the user corrects that."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from kws.errors import InputError
from kws.training.phonetics import espeak
from kws.training.phonetics.phones import Sound, sounds_in

# Between slashes or brackets, or with a letter or a mark that only IPA has.
_IPA = re.compile(r"^[/\[].*[/\]]$|[ˈˌːʔʕʃʒɪʊɑɡɾɹɯʁˤ]")
_MAX_SOUNDS = 30  # more cannot be said in the time that a network hears
# For a word that comes without its language: by the first word of a letter's Unicode name.
_LANGUAGE_OF_SCRIPT = {
    "ARABIC": "ar",
    "ARMENIAN": "hy",
    "BENGALI": "bn",
    "CJK": "zh",
    "CYRILLIC": "ky",
    "DEVANAGARI": "hi",
    "ETHIOPIC": "am",
    "GEORGIAN": "ka",
    "GREEK": "el",
    "HANGUL": "ko",
    "HEBREW": "he",
    "HIRAGANA": "ja",
    "KATAKANA": "ja",
    "TAMIL": "ta",
    "TELUGU": "te",
    "THAI": "th",
}


@dataclass(frozen=True, slots=True)
class Pronunciation:
    text: str  # for the voices that read only text; empty if it was given as IPA
    ipa: str

    @property
    def sounds(self) -> list[Sound]:
        return sounds_in(self.ipa)


def guess_language(word: str) -> str:
    scripts = (unicodedata.name(letter, "").partition(" ")[0] for letter in word)
    return next((_LANGUAGE_OF_SCRIPT[script] for script in scripts if script in _LANGUAGE_OF_SCRIPT), "en")


def read_aloud(text: str, language: str) -> Pronunciation:
    return Pronunciation(text, espeak.transcribe(text, language))


def pronunciations_of(word: str, language: str, corrections: Sequence[str] = ()) -> list[Pronunciation]:
    """Each correction is a respelling in that language, or IPA. With any, the word's own spelling is not read."""
    given = [text.strip() for text in corrections if text.strip()]
    found = [
        Pronunciation("", text.strip("/[]").lower()) if _IPA.search(text) else read_aloud(text, language)
        for text in given
    ] or [read_aloud(word, language)]
    for text, pronunciation in zip(given or [word], found, strict=True):
        if not pronunciation.sounds:
            raise InputError(f"«{text}» has nothing to pronounce.")
        if len(pronunciation.sounds) > _MAX_SOUNDS:
            raise InputError(
                f"«{text}» is read as /{pronunciation.ipa}/, which is too long for a wake word. "
                f"Check that its language is {language}, or give its pronunciation."
            )
    return found

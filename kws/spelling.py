"""Whether two spellings are one word.

Letter case, punctuation, Unicode forms, invisible characters and the marks that a script leaves optional make no
difference. An accent that one spelling lacks, other spacing or another script may make one: only a person can tell.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple

from anyascii import anyascii


class Match(IntEnum):
    NO = 0
    MAYBE = 1
    YES = 2


# Apostrophes that Unicode counts as letters, and the Arabic stroke that only stretches a word.
_APOSTROPHES, _TATWEEL = "ʹʻʼʽ", "\N{ARABIC TATWEEL}"
# One letter that keyboards give under several code points.
_VARIANTS = str.maketrans("یکșțȘȚѳѲɵƟӊӉҥҤ", "يكşţŞŢөӨөӨңҢңҢ")
_LATIN, _CYRILLIC = "aceijopxyABCEHIJKMOPTXYë", "асеіјорхуАВСЕНІЈКМОРТХҮё"
_LOOKALIKES = (str.maketrans(_LATIN, _CYRILLIC), str.maketrans(_CYRILLIC, _LATIN))
# Hebrew and Arabic vowel points, which most texts leave out.
_VOWEL_POINTS = re.compile("[\u0591-\u05c7\u064b-\u0652\u0656-\u065f\u0670]")
# Marks that people drop when they type in a hurry: accents, hamza and madda, and the Indic nukta and nasal dots.
_ACCENTS = re.compile("[\u0300-\u036f\u0653-\u0655\u0901\u0902\u093c\u09bc\u0a3c\u0abc\u0b3c]")
# Letters that a keyboard may lack, and what is typed in their place.
_STAND_INS = dict(zip("ıłøđħəңөүұқғҳҷәіґةىٱ", "ilodheноуукгхчаигهيا", strict=True))
_UNSPACED_SCRIPTS = {"CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR"}
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe", "æ": "ae", "œ": "oe"})
_ROMAN_VARIANTS = str.maketrans({"y": "i", "j": "i", "x": "ks", "q": "k", "w": "v", "'": None, "`": None})


def words_of(text: str) -> list[str]:
    """The words of a text in lower case, without punctuation, stress marks or vowel points. They can still be read."""
    return [_VOWEL_POINTS.sub("", _lower(word)) for word in _typed_words(text)]


def holds_word(text: str, word: str) -> bool:
    """Whether the text has the wake word, which may be several words, standing whole."""
    return match(text, word) is Match.YES


def same_word(text: str, word: str) -> bool:
    """Whether the text is the word and nothing else."""
    found, wanted = _letters(text), _letters(word)
    return bool(wanted) and len(found) == len(wanted) and _compare(found, wanted) is Match.YES


@lru_cache(maxsize=4096)
def match(text: str, word: str) -> Match:
    """Whether the text holds the word. MAYBE if it has something that differs only in how it is typed."""
    best = max((found for found, _, _ in _search(_letters(text), _letters(word))), default=Match.NO)
    if best is Match.NO and _is_respelt(words_of(text), words_of(word)):
        return Match.MAYBE
    return best


def find_word(parts: Sequence[str], word: str) -> list[tuple[int, int]]:
    """Each place of the word in a text that comes in parts, as the indices of its first and last part."""
    letters = [(index, letter) for index, part in enumerate(parts) for letter in _letters(part)]
    places = _search([letter for _, letter in letters], _letters(word))
    return [(letters[start][0], letters[end - 1][0]) for found, start, end in places if found is Match.YES]


def count_words(text: str) -> int:
    """In a script without spaces, each letter may be a word."""
    return sum(letter.may_start_word for letter in _letters(text))


class _Letter(NamedTuple):
    base: str  # "I" stays a capital: Turkish lowers it to "ı", and other languages to "i"
    marks: frozenset[str]
    may_start_word: bool
    spaced: bool  # its script puts spaces between words


def _typed_words(text: str) -> list[str]:
    # NFKC would turn the accent "´", which is typed for an apostrophe, and signs such as "™" into parts of a word.
    plain = unicodedata.normalize("NFKC", "".join(map(_in_word, text))).replace("\N{COMBINING ACUTE ACCENT}", "")
    words = "".join(map(_in_word, plain)).translate(_VARIANTS).split()
    return [_in_one_script(word) for word in words if any(map(str.isalnum, word))]


@cache
def _in_word(character: str) -> str:
    """The character if it can be part of a word, nothing if it is invisible, and otherwise a space."""
    category = unicodedata.category(character)
    if category in ("Cf", "Me") or character == _TATWEEL or _script(character) == "VARIATION":
        return ""
    return character if category[0] in "LMN" and character not in _APOSTROPHES else " "


@cache
def _script(character: str) -> str:
    return re.split("[ -]", unicodedata.name(character, "").removeprefix("COMBINING "))[0]


def _scripts(text: str) -> set[str]:
    return {_script(character) for character in text if character.isalpha()}


def _in_one_script(word: str) -> str:
    """Mend a Latin "a" in a Cyrillic word, and the reverse."""
    if _scripts(word) != {"LATIN", "CYRILLIC"}:
        return word
    return next((mended for table in _LOOKALIKES if len(_scripts(mended := word.translate(table))) == 1), word)


def _lower(word: str) -> str:
    if "i" not in word and re.search("[ıİğĞşŞ]", word):  # Turkish
        word = word.replace("I", "ı")
    return unicodedata.normalize("NFC", word.casefold().replace("i\N{COMBINING DOT ABOVE}", "i"))


@lru_cache(maxsize=256)
def _letters(text: str) -> tuple[_Letter, ...]:
    letters: list[_Letter] = []
    for word in _typed_words(text):
        first = len(letters)
        folded = "I".join(part.casefold() for part in word.split("I")).replace("i\N{COMBINING DOT ABOVE}", "i")
        for character in unicodedata.normalize("NFD", folded):
            if _ACCENTS.match(character) or _VOWEL_POINTS.match(character):
                if len(letters) > first:
                    letters[-1] = letters[-1]._replace(marks=letters[-1].marks | {character})
                continue
            spaced = _script(character) not in _UNSPACED_SCRIPTS
            starts = len(letters) == first or (character.isalnum() and not (spaced and letters[-1].spaced))
            marks = frozenset(character if character in _STAND_INS else "")
            letters.append(_Letter(_STAND_INS.get(character, character), marks, starts, spaced))
        if len(letters) > first:  # the last vowel of an Arabic word changes with its place in the sentence
            letters[-1] = letters[-1]._replace(marks=_without_vowel_points(letters[-1].marks))
    return tuple(letters)


def _without_vowel_points(marks: frozenset[str]) -> frozenset[str]:
    return frozenset(mark for mark in marks if not _VOWEL_POINTS.match(mark))


def _search(letters: Sequence[_Letter], wanted: Sequence[_Letter]) -> Iterator[tuple[Match, int, int]]:
    bases, wanted_bases = ("".join(letter.base for letter in some).replace("I", "i") for some in (letters, wanted))
    start = bases.find(wanted_bases) if wanted else -1
    while start >= 0:
        end = start + len(wanted)
        if letters[start].may_start_word and (end == len(letters) or letters[end].may_start_word):
            yield _compare(letters[start:end], wanted), start, end
        start = bases.find(wanted_bases, start + 1)


def _compare(found: Sequence[_Letter], wanted: Sequence[_Letter]) -> Match:
    """A mark that one side lacks leaves a doubt. Two different marks on a letter make two different words."""
    result = Match.YES
    for ours, theirs in zip(found, wanted, strict=True):
        dotless = {"ı"} if "I" in (ours.base, theirs.base) else set()
        only_ours, only_theirs = ours.marks - theirs.marks - dotless, theirs.marks - ours.marks - dotless
        if ours.base.lower() != theirs.base.lower():
            return Match.NO
        if only_ours and only_theirs and not _are_typed_for_each_other(only_ours, only_theirs):
            return Match.NO
        if _without_vowel_points(only_ours | only_theirs) or ours.may_start_word != theirs.may_start_word:
            result = Match.MAYBE
    return result


def _are_typed_for_each_other(ours: frozenset[str], theirs: frozenset[str]) -> bool:
    """The two Devanagari nasal dots, or a hamza on one side and only a vowel point on the other."""
    one_has_only_vowels = bool(_without_vowel_points(ours)) != bool(_without_vowel_points(theirs))
    return one_has_only_vowels or ours | theirs == {"\u0901", "\u0902"}


def _is_respelt(words: list[str], wanted: list[str]) -> bool:
    """Whether the word is there in another script, in other Chinese characters, or with "ue" for "ü"."""
    spelt_out = "".join(wanted).translate(_UMLAUTS)
    if any(run != "".join(wanted) for run in _runs(words, [word.translate(_UMLAUTS) for word in words], spelt_out)):
        return True
    parts = [part for word in words for part in (word if _scripts(word) & _UNSPACED_SCRIPTS else [word])]
    scripts = _scripts("".join(wanted))
    runs = _runs(parts, list(map(_romanised, parts)), _romanised("".join(wanted)))
    return any(_scripts(run) != scripts or scripts == {"CJK"} for run in runs)


def _romanised(word: str) -> str:
    return anyascii(word).lower().translate(_ROMAN_VARIANTS)


def _runs(parts: list[str], keys: list[str], wanted: str) -> Iterator[str]:
    """Each run of whole parts whose keys add up to `wanted`."""
    joined, starts = "".join(keys), list(accumulate(map(len, keys), initial=0))
    if wanted and wanted in joined:
        index_at = {start: index for index, start in enumerate(starts)}
        for first, start in enumerate(starts):
            if joined.startswith(wanted, start) and start + len(wanted) in index_at:
                yield "".join(parts[first : index_at[start + len(wanted)]])

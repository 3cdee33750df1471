"""What the synthetic voices say beside the wake word: words that resemble it, and ordinary speech."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from numpy.random import Generator

from kws.spelling import words_of
from kws.training.phonetics.accents import distance_within, spell
from kws.training.phonetics.phones import Sound
from kws.training.phonetics.pronunciation import Pronunciation, read_aloud

_SENTENCES = Path(__file__).parent / "sentences"
_VOCABULARY = 20_000  # of a language's commonest words
_PHRASE_WORDS = 4
_LANGUAGES = ("en", "es", "de", "ru", "tr", "ar", "hi", "fi", "pl", "id", "fr", "it")
_OWN_LANGUAGE_SHARE = 0.25
# The least distance from the wake word, in sounds. "martin" is 1 from "marvin"; anything nearer may be an accent.
_CONFUSABLE_DISTANCE, _OTHER_DISTANCE = 1, 1.6


@cache
def common_words(language: str) -> list[str]:
    """Commonest first: wordfreq's list for some 40 languages, our own sentences' words, or else numbers."""
    import wordfreq  # only the `train` extra has it

    code = language.partition("-")[0]
    if code in wordfreq.available_languages("small"):
        listed = wordfreq.top_n_list(code, _VOCABULARY, "small")
        return [word for word in listed if words_of(word) == [word] and not any(map(str.isdigit, word))]
    if (path := _SENTENCES / f"{code}.txt").is_file():
        return list(dict.fromkeys(words_of(path.read_text(encoding="utf-8"))))
    return [str(number) for number in range(1000)]


def babble(language: str, words: int, rng: Generator) -> str:
    """Words of the language in no order, the common ones more often."""
    listed = common_words(language)
    return " ".join(listed[int(len(listed) ** rng.random() ** 0.6) - 1] for _ in range(words))


def ordinary_sentence(language: str, rng: Generator) -> tuple[Pronunciation, str]:
    """A few words, and their language. Most are not in this one: a detector hears names, songs and visitors too."""
    spoken = language if rng.random() < _OWN_LANGUAGE_SHARE else str(rng.choice(_LANGUAGES))
    return read_aloud(babble(spoken, int(rng.integers(3, 10)), rng), spoken), spoken


def phrases(
    word: Sequence[Pronunciation], language: str, sentences: Sequence[str], count: int, rng: Generator
) -> list[Pronunciation]:
    """Up to `count` runs of a few words, in which the wake word cannot be heard."""
    worded = [words for sentence in sentences if (words := words_of(sentence))]
    found = []
    for length in rng.integers(1, _PHRASE_WORDS + 1, count):
        if worded:
            words = worded[rng.integers(len(worded))]
            found.append(" ".join(words[(start := rng.integers(len(words))) : start + length]))
        else:
            found.append(babble(language, length, rng))
    return [phrase for text in found if is_other_speech(phrase := read_aloud(text, language), word)]


def is_other_speech(speech: Pronunciation, word: Sequence[Pronunciation]) -> bool:
    """Nearly everything comes close to a word of two or three sounds, so the limit is lower there."""
    return _distance(word, speech) >= min(_OTHER_DISTANCE, len(word[0].sounds) / 4)


def confusables(
    spelling: str, word: Sequence[Pronunciation], language: str, sentences: Sequence[str], count: int, rng: Generator
) -> list[Pronunciation]:
    """Up to `count` things that people say and that resemble the wake word.

    Those are the parts of a phrase, and the phrase with one word changed for a like one. Where few of the language's
    words are known, the rest are made up from its syllables.
    """
    parts = words_of(spelling)
    known = dict.fromkeys([*common_words(language), *(each for sentence in sentences for each in words_of(sentence))])
    vocabulary = [read_aloud(text, language) for text in known]
    texts = [" ".join(kept) for cut in range(1, len(parts)) for kept in (parts[:cut], parts[cut:])]
    for index, part in enumerate(parts):
        sounds = word[0].sounds if len(parts) == 1 else read_aloud(part, language).sounds
        like = _most_like(sounds, vocabulary, 2 * count)
        changed = (read_aloud(" ".join([*parts[:index], each, *parts[index + 1 :]]), language) for each in like)
        texts += [each.text for each in _confusable(changed, word)][: max(1, count // len(parts))]
    found = _confusable((read_aloud(text, language) for text in texts), word)
    made_up = (_crossed(word[0].sounds, vocabulary[rng.integers(len(vocabulary))].sounds, rng) for _ in range(count))
    return found[:count] if len(vocabulary) > _VOCABULARY / 4 else found[: count // 2] + _confusable(made_up, word)


def _confusable(candidates: Iterable[Pronunciation], word: Sequence[Pronunciation]) -> list[Pronunciation]:
    return [each for each in dict.fromkeys(candidates) if len(each.sounds) > 1 and lacks_word(each, word)]


def lacks_word(speech: Pronunciation, word: Sequence[Pronunciation]) -> bool:
    return _distance(word, speech) >= _CONFUSABLE_DISTANCE


def _distance(word: Sequence[Pronunciation], speech: Pronunciation) -> float:
    sounds = speech.sounds
    return min(distance_within(variant.sounds, sounds) for variant in word)


def _most_like(sounds: Sequence[Sound], vocabulary: Sequence[Pronunciation], count: int) -> list[str]:
    """Nearest first. Only words that share half of its phones are compared, which saves most of the time."""
    phones, distances = {sound.phone for sound in sounds}, {}
    for candidate in vocabulary:
        theirs = candidate.sounds
        if 2 * len(phones.intersection(sound.phone for sound in theirs)) >= len(phones):
            distances[candidate.text] = distance_within(sounds, theirs) + 0.2 * abs(len(theirs) - len(sounds))
    return sorted(distances, key=distances.__getitem__)[:count]


def _crossed(word: Sequence[Sound], donor: Sequence[Sound], rng: Generator) -> Pronunciation:
    """The start of one and the end of the other, joined at a vowel so that it can be said."""
    first, last = (word, donor) if rng.random() < 0.5 else (donor, word)
    end, start = (rng.choice([i for i, sound in enumerate(each) if sound.is_vowel] or [0]) for each in (first, last))
    return Pronunciation("", spell([*first[:end], *last[start:]], {}, rng))

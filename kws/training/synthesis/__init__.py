"""Synthetic voices saying a wake word, words that resemble it, and ordinary speech."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

from kws.audio import SAMPLE_RATE, Samples, encode_wav
from kws.errors import InputError
from kws.manifest import MANIFEST_NAME, Manifest, Recording, Segment, Source, Split, holds_word, words_of
from kws.progress import Progress, Report
from kws.quality import locate_word
from kws.splits import arrival_order, choose_split
from kws.training.synthesis import script
from kws.training.synthesis.engine import Engine, SpeechRequest
from kws.training.synthesis.kokoro import Kokoro
from kws.training.synthesis.phonemes import sounds_of
from kws.training.synthesis.piper import Piper
from kws.training.synthesis.programs import Espeak, Flite, RHVoice

ENGINES: dict[str, type[Engine]] = {engine.name: engine for engine in (Espeak, Flite, RHVoice, Piper, Kokoro)}
DEFAULT_POSITIVES = 700

_PHRASES_PER_POSITIVE = 0.4
_SPEEDS = (0.7, 1.2)  # people say a lone word more slowly than they read
_ENDINGS = (".", ".", "!", "?", ",")
_MARGIN = SAMPLE_RATE // 5


def installed_engines() -> list[str]:
    """Empty without espeak-ng, which gives every engine its near misses and some their pronunciations."""
    return [name for name, engine in ENGINES.items() if Espeak.is_installed() and engine.is_installed()]


def synthesise(
    *,
    word: str,
    confusables: Sequence[str],
    language: str,
    out: Path,
    positives: int = DEFAULT_POSITIVES,
    report: Report,
    engines: Sequence[str] | None = None,
    sentences: Sequence[str] | None = None,
    seed: int = 0,
) -> Manifest:
    """Write WAV files and their manifest to `out`: about `positives` of the word, as many confusables, and phrases.

    `language` is an espeak-ng code. Every voice says all three kinds, and has the same split in every run.
    """
    speaking = _open_engines(engines, language)
    if not sounds_of(word, language) or not words_of(word):
        raise InputError(f"The wake word {word!r} has nothing to pronounce.")
    if positives < 1:
        raise InputError("The number of positives must be at least 1.")
    report(Progress("Writing near misses", 0.0))
    rng = np.random.default_rng(seed)
    texts = _write_texts(word, confusables, sentences, language, positives, rng)
    total_weight = sum(engine.weight for engine in speaking)
    out.mkdir(parents=True, exist_ok=True)
    segments: list[Segment] = []
    done = 0.0
    for engine in speaking:
        splits = _split_voices(engine.voices(language))
        turns = max(1, round(positives * engine.weight / total_weight))
        for turn in range(turns):
            report(Progress(f"Speaking with {engine.name}", done))
            done += engine.weight / total_weight / turns
            voice = list(splits)[turn % len(splits)]
            peers = [peer for peer in splits if splits[peer] is splits[voice]]
            for source, choices in texts.items():
                if source is Source.BASE_NEG and turn >= len(splits) and rng.random() > _PHRASES_PER_POSITIVE:
                    continue
                text = str(rng.choice(choices))
                line = SpeechRequest(text + rng.choice(_ENDINGS), language, voice, rng.uniform(*_SPEEDS), peers)
                samples = _tidy(engine.say(line, rng))
                if located := locate_word(samples):
                    name = f"{engine.name}-{voice}-{turn:05}-{source}"
                    recording = Recording(name, out / f"{name}.wav", engine.name, synthetic=True)
                    recording.path.write_bytes(encode_wav(samples))
                    speaker = f"{engine.name}-{voice}"
                    segments.append(Segment(name, recording, speaker, source, text, *located, splits[voice]))
    manifest = Manifest.of(segments)
    manifest.write(out / MANIFEST_NAME)
    report(Progress("Done", 1.0))
    return manifest


def _open_engines(names: Sequence[str] | None, language: str) -> list[Engine]:
    """The engines asked for, or else all the installed ones that speak the language."""
    for name in (Espeak.name, *(names or ())):
        if name not in ENGINES:
            raise InputError(f"There is no engine {name!r}; choose from {', '.join(ENGINES)}.")
        if not ENGINES[name].is_installed():
            raise InputError(f"Synthesis needs {ENGINES[name].needs}.")
    engines = [ENGINES[name]() for name in dict.fromkeys(names or installed_engines())]
    if names and (mute := [engine.name for engine in engines if not engine.voices(language)]):
        raise InputError(f"{', '.join(mute)} has no voice for the language {language!r}.")
    return [engine for engine in engines if engine.voices(language)]


def _write_texts(
    word: str, confusables: Sequence[str], sentences: Sequence[str] | None, language: str, count: int, rng: Generator
) -> dict[Source, list[str]]:
    """What to draw from for each kind of clip. The named confusables weigh as much as all the made-up ones."""
    sentences = sentences or script.default_sentences(language, rng)
    named = [text for text in confusables if words_of(text) and not holds_word(text, word)]
    vocabulary = sorted({each for text in (*sentences, *named) for each in words_of(text)})
    made_up = script.near_misses(vocabulary, word, language, count, rng)
    texts = {
        Source.POSITIVE: [word],
        Source.CONFUSABLE: made_up + named * max(1, len(made_up) // max(1, len(named))),
        Source.BASE_NEG: script.phrases(sentences, word, language, max(count, 20), rng),
    }
    if not texts[Source.BASE_NEG]:
        raise InputError(f"Every sentence sounds too much like {word!r} to serve as other speech.")
    return {source: choices for source, choices in texts.items() if choices}


def _split_voices(voices: Sequence[str]) -> dict[str, Split]:
    splits: dict[str, Split] = {}
    for voice in sorted(voices, key=arrival_order):
        splits[voice] = choose_split(Counter(splits.values()))
    return splits


def _tidy(samples: Samples) -> Samples:
    """One level for all engines, and silence at both ends, which some leave out."""
    return np.pad(samples * np.float32(0.5 / max(float(np.abs(samples).max()), 0.01)), _MARGIN)

"""Synthetic voices saying a wake word, words that resemble it, and short phrases."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from kws.audio import SAMPLE_RATE, Samples, encode_wav
from kws.errors import InputError
from kws.manifest import MANIFEST_NAME, Manifest, Recording, Segment, Source, Split
from kws.progress import Progress, Report, gettext_noop, portion
from kws.quality import locate_word
from kws.spelling import Match, holds_word, match, words_of
from kws.training.phonetics.accents import vary
from kws.training.phonetics.pronunciation import Pronunciation, pronunciations_of, read_aloud
from kws.training.synthesis import script
from kws.training.synthesis.engine import Engine, SpeechRequest
from kws.training.synthesis.voices import open_engines, split_voices

DEFAULT_POSITIVES = 390
THREADS = min(os.cpu_count() or 1, 8)

_OTHERS_PER_POSITIVE = {Source.CONFUSABLE: 0.5, Source.BASE_NEG: 0.25}
_CONFUSABLES = 40
_VARIED_SHARE = 0.5  # of the word's clips, which are said with an accent
_SPEEDS = (0.75, 1.25)
_ENDINGS = (".", ".", "!", "?", ",")
_MARGIN = SAMPLE_RATE // 5
_PREVIEW_VOICES = 3


@dataclass(frozen=True, slots=True)
class _PlannedClip:
    engine: Engine
    request: SpeechRequest
    segment: Segment
    seed: int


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
    pronunciations: Sequence[str] = (),
    seed: int = 0,
) -> Manifest:
    """Write WAV files and their manifest to `out`: about `positives` of the word, and fewer confusables and phrases.

    `language` is an eSpeak NG code. Every engine says all three kinds, and a voice has the same split in every run.
    """
    if positives < 1:
        raise InputError("The number of positives must be at least 1.")
    earlier = Manifest.read(out / MANIFEST_NAME) if (out / MANIFEST_NAME).exists() else Manifest()
    if not all(segment.recording.synthetic for segment in earlier):
        raise InputError(f"{out / MANIFEST_NAME} lists real recordings, and would be replaced. Give another folder.")
    manifest = record_clips(
        open_engines(engines, language, portion(report, 0, 0.1)),
        word=word,
        language=language,
        pronunciations=pronunciations,
        confusables=confusables,
        sentences=sentences or (),
        positives=positives,
        seed=seed,
        out=out,
        report=portion(report, 0.1, 1),
    )
    report(Progress(gettext_noop("Done"), 1.0))
    return manifest


def record_clips(
    engines: Sequence[Engine],
    *,
    word: str,
    language: str,
    pronunciations: Sequence[str],
    confusables: Sequence[str],
    positives: int,
    out: Path,
    report: Report,
    sentences: Sequence[str] = (),
    seed: int = 0,
) -> Manifest:
    report(Progress(gettext_noop("Finding words that sound alike"), 0))
    rng = np.random.default_rng(seed)
    said = pronunciations_of(word, language, pronunciations)
    texts = _write_texts(word, said, confusables, sentences, language, positives, rng)
    speaking = [engine for engine in engines if engine.reads_sounds or any(each.text for each in said)]
    if not speaking:
        raise InputError("These engines cannot read IPA. Give a respelling, or add another engine.")
    total_weight, plan = sum(engine.weight for engine in speaking), []
    for engine in speaking:
        turns = max(1, round(positives * engine.weight / total_weight))
        plan += _plan(engine, turns, word, texts, language, out, rng)
    out.mkdir(parents=True, exist_ok=True)
    segments = []
    with ThreadPoolExecutor(THREADS) as pool:
        # Mixed, so that the slow engines do not all come last and spoil the estimate of the time left.
        for done, segment in enumerate(pool.map(_record, sorted(plan, key=lambda clip: clip.seed))):
            report(Progress(gettext_noop("Making synthetic voices"), done / len(plan)))
            segments.append(segment)
    recorded = {segment.id: segment for segment in segments if segment}
    manifest = Manifest.of(recorded[clip.segment.id] for clip in plan if clip.segment.id in recorded)
    manifest.write(out / MANIFEST_NAME)
    return manifest


def preview(word: str, language: str, pronunciation: str = "") -> Samples:
    """A few of eSpeak NG's voices saying the word, as it is spelt or as it is corrected. It downloads nothing."""
    (engine,), rng = open_engines(["espeak"], language, lambda progress: None), np.random.default_rng(0)
    (said,) = pronunciations_of(word, language, [pronunciation])
    voices = engine.voices(language)[2::6][:_PREVIEW_VOICES]
    requests = (SpeechRequest(said.text, said.sounds, ".", language, voice, 0.85, ()) for voice in voices)
    return np.concatenate([tidy(engine.say(request, rng)) for request in requests])


def _write_texts(
    word: str,
    said: list[Pronunciation],
    named: Sequence[str],
    sentences: Sequence[str],
    language: str,
    count: int,
    rng: Generator,
) -> dict[Source, list[Pronunciation]]:
    """What to draw from for each kind of clip. The user's confusables weigh as much as all the others."""
    own = [read_aloud(text, language) for text in named if words_of(text) and not holds_word(text, word)]
    avoided = [*said, read_aloud(word, language)]  # a correction does not make the word's own spelling another word
    found = script.confusables(word, avoided, language, [*sentences, *named], _CONFUSABLES, rng)
    phrases = script.phrases(avoided, language, sentences, max(count, 20), rng)
    found, phrases = ([each for each in kind if _is_spelt_otherwise(each.text, word)] for kind in (found, phrases))
    if not phrases:
        raise InputError(f"Every sentence sounds too much like «{word}» to serve as other speech.")
    confusables = found + own * max(1, len(found) // max(1, len(own)))
    return {Source.POSITIVE: said, Source.CONFUSABLE: confusables, Source.BASE_NEG: phrases}


def _is_spelt_otherwise(text: str, word: str) -> bool:
    """Where eSpeak NG misreads the word, it misreads a longer word that has the same letters in it too."""
    return match(text, word) is Match.NO and " ".join(words_of(word)) not in text


def _plan(
    engine: Engine,
    turns: int,
    word: str,
    texts: dict[Source, list[Pronunciation]],
    language: str,
    out: Path,
    rng: Generator,
) -> list[_PlannedClip]:
    splits: dict[str, Split] = split_voices(engine.voices(language))
    readable = {source: [each for each in own if each.text or engine.reads_sounds] for source, own in texts.items()}
    plan = []
    for turn in range(turns):
        voice = list(splits)[turn % len(splits)]
        peers = [peer for peer in splits if splits[peer] is splits[voice]]
        for source, choices in readable.items():
            says_all = turn < len(splits) and not engine.is_slow
            if not choices or not (says_all or rng.random() < _OTHERS_PER_POSITIVE.get(source, 1)):
                continue
            said, ending = choices[rng.integers(len(choices))], rng.choice(_ENDINGS)
            request = SpeechRequest(said.text, said.sounds, ending, language, voice, rng.uniform(*_SPEEDS), peers)
            if source is Source.POSITIVE and engine.reads_sounds and rng.random() < _VARIED_SHARE:
                request = replace(request, text="", sounds=vary(request.sounds, rng))
            name, speaker = f"{engine.name}-{voice}-{turn:05}-{source}", f"{engine.name}-{voice}"
            recording = Recording(name, out / f"{name}.wav", engine.name, synthetic=True, original_path=f"{name}.wav")
            text = word if source is Source.POSITIVE else said.text or f"/{said.ipa}/"
            segment = Segment(name, recording, speaker, source, text, split=splits[voice])
            plan.append(_PlannedClip(engine, request, segment, int(rng.integers(2**63))))
    return plan


def _record(clip: _PlannedClip) -> Segment | None:
    """None if the voice said nothing."""
    samples = tidy(clip.engine.say(clip.request, np.random.default_rng(clip.seed)))
    if not (located := locate_word(samples, clip.segment.text)):
        return None
    clip.segment.recording.path.write_bytes(encode_wav(samples))
    return replace(clip.segment, start_s=located[0], end_s=located[1])


def tidy(samples: Samples) -> Samples:
    """One level for all engines, and silence at both ends, which some leave out."""
    return np.pad(samples * np.float32(0.5 / float(np.abs(samples).max(initial=0.01))), _MARGIN)

"""Makes what a training run lacks: voices that say the word, and background speech. Both are kept for the next run."""

import fcntl
import hashlib
import json
import shutil
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path

from kws import __version__
from kws.audio import duration_s
from kws.manifest import MANIFEST_NAME, Manifest, Source, Split
from kws.progress import Progress, Report, gettext_noop, portion
from kws.training.phonetics import espeak
from kws.training.phonetics.pronunciation import read_aloud
from kws.training.readiness import is_usable
from kws.training.settings import DEFAULT_STEPS, Settings
from kws.training.synthesis.clips import DEFAULT_POSITIVES, record_clips
from kws.training.synthesis.engine import Engine
from kws.training.synthesis.ordinary_speech import speak_ordinarily, without_word
from kws.training.synthesis.voices import open_engines

_ENOUGH_SPEAKERS, _ENOUGH_TAKES = 15, 60  # in the train split. Past these, synthetic voices add nothing measurable
_ENOUGH_SPEECH_HOURS = {Split.TRAIN: 1.0, Split.VALIDATION: 0.5}
_MADE_SPEECH_HOURS = 2.5
_LEAST_SHARE = 0.04  # of the usual amounts, for a run of a few steps
_STAGE = gettext_noop("Checking the data")


def complete(manifest: Manifest, settings: Settings, report: Report) -> Manifest:
    """The split manifest, with whatever had to be made for it. A complete one comes back as it is."""
    needs_voices, needs_speech = settings.synthesise and _lacks_voices(manifest, settings), _lacks_speech(manifest)
    if not (needs_voices or needs_speech):
        return manifest
    language = settings.spoken_language
    word = settings.said()
    engines = open_engines(None if settings.synthesise else ["espeak"], language, portion(report, 0, 0.1))
    share = min(1, max(_LEAST_SHARE, settings.steps / DEFAULT_STEPS))
    if needs_voices:
        voices = _voices(settings, engines, round(share * DEFAULT_POSITIVES), portion(report, 0.1, 0.7))
        said = " or ".join(f"/{variant.ipa}/" for variant in word)
        guessed = ""
        if not espeak.known_language(settings.language):
            cause = f"eSpeak NG does not know {settings.language!r}" if settings.language else "No language was given"
            guessed = f" {cause}, so it was read as {language}. If that is wrong, give its pronunciation."
        report(Progress(_STAGE, 0.7, note=f"{_describe(voices)} say «{settings.word}» as {said}.{guessed}"))
        if not any(engine.is_natural for engine in engines):
            note = "Only eSpeak NG's machine-like voices were at hand, so the model will miss more people."
            report(Progress(_STAGE, 0.7, note=note))
        manifest += voices
    if needs_speech:
        speech = _speech(settings, engines, share * _MADE_SPEECH_HOURS, portion(report, 0.7, 1))
        manifest += Manifest.of(without_word(speech, [*word, read_aloud(settings.word, language)]))
        hours = sum((each.end_s or 0) - each.start_s for each in speech) / 3600
        note = f"Synthetic speech stands in for real background speech: {hours:.1f} h."
        report(Progress(_STAGE, 1, note=note))
    return manifest


def has_real_takes(manifest: Manifest) -> bool:
    return not all(take.recording.synthetic for take in manifest.select(Source.POSITIVE))


def _lacks_voices(manifest: Manifest, settings: Settings) -> bool:
    takes = [each for each in manifest.select(Source.POSITIVE, split=Split.TRAIN) if is_usable(each, settings.word)]
    if any(take.recording.synthetic for take in takes):
        return False
    return len({take.speaker for take in takes}) < _ENOUGH_SPEAKERS or len(takes) < _ENOUGH_TAKES


def _lacks_speech(manifest: Manifest) -> bool:
    speech = manifest.select(Source.PODCAST)
    if {Split.TRAIN, Split.VALIDATION} <= {segment.split for segment in speech if segment.recording.synthetic}:
        return False
    if not has_real_takes(manifest.select(split=Split.TRAIN)):
        return True
    for split, hours in _ENOUGH_SPEECH_HOURS.items():
        own = speech.select(split=split)
        if sum((each.end_s or duration_s(each.recording.path)) - each.start_s for each in own) < 3600 * hours:
            return True
    return False


def _voices(settings: Settings, engines: list[Engine], positives: int, report: Report) -> Manifest:
    def record(folder: Path) -> None:
        record_clips(
            engines,
            word=settings.word,
            language=settings.spoken_language,
            pronunciations=settings.pronunciations,
            confusables=settings.confusables,
            positives=positives,
            out=folder,
            report=report,
        )

    made_from = [settings.word, settings.pronunciations, sorted(settings.confusables), positives]
    return _kept(settings, "voices", [engine.name for engine in engines] + made_from, record)


def _speech(settings: Settings, engines: list[Engine], hours: float, report: Report) -> Manifest:
    def record(folder: Path) -> None:
        speak_ordinarily(engines, settings.spoken_language, hours, folder, report)

    return _kept(settings, "speech", [*(engine.name for engine in engines), hours], record)


def _kept(settings: Settings, kind: str, made_from: list[object], make: Callable[[Path], None]) -> Manifest:
    """A second process waits for the first, and then uses its work."""
    key = hashlib.sha256(json.dumps([__version__, settings.spoken_language, made_from]).encode()).hexdigest()[:16]
    folder = (settings.cache or user_cache_path("akylai")) / f"{kind}-{key}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        made = Manifest.read(folder / MANIFEST_NAME) if (folder / MANIFEST_NAME).exists() else None
        if made and all(segment.recording.path.exists() for segment in made):
            return made
        partial = folder.with_suffix(".partial")
        for stale in (folder, partial):
            shutil.rmtree(stale, ignore_errors=True)
        partial.mkdir()
        make(partial)
        partial.rename(folder)
    return Manifest.read(folder / MANIFEST_NAME)


def _describe(voices: Manifest) -> str:
    speakers = {segment.speaker: segment.recording.origin for segment in voices}
    counts = ", ".join(f"{count} of {engine}" for engine, count in Counter(speakers.values()).items())
    return f"Synthetic voices ({counts})"

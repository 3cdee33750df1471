"""Background speech for those who have none: synthetic voices reading common words, in several languages."""

import itertools
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

from kws.audio import SAMPLE_RATE
from kws.manifest import MANIFEST_NAME, Manifest, Recording, Segment, Source, Split
from kws.progress import Progress, Report, gettext_noop
from kws.training.phonetics.pronunciation import Pronunciation
from kws.training.synthesis import script
from kws.training.synthesis.clips import THREADS, tidy
from kws.training.synthesis.engine import Engine, SpeechRequest

# Of the speech, by engine. The others are too slow, or speak one language.
_SHARES = {"espeak": 0.8, "piper": 0.2}
_FILE_S = 60
_HELD_OUT_EVERY = 2  # files


def speak_ordinarily(engines: Sequence[Engine], language: str, hours: float, out: Path, report: Report) -> None:
    """Write files of a minute and their manifest, which has a segment for each sentence and its IPA as the text."""
    files = [
        (engine, number)
        for engine in engines
        for number in range(round(_SHARES.get(engine.name, 0) * hours * 3600 / _FILE_S))
    ]
    segments = []
    with ThreadPoolExecutor(THREADS) as pool:
        for done, sentences in enumerate(pool.map(lambda file: _speak_file(file[0], file[1], language, out), files)):
            report(Progress(gettext_noop("Making background speech"), done / len(files)))
            segments += sentences
    Manifest.of(segments).write(out / MANIFEST_NAME)


def _speak_file(engine: Engine, number: int, language: str, out: Path) -> list[Segment]:
    rng, name = np.random.default_rng([number, *engine.name.encode()]), f"speech-{engine.name}-{number:03}"
    recording = Recording(name, out / f"{name}.wav", engine.name, synthetic=True)
    split = Split.VALIDATION if number % _HELD_OUT_EVERY else Split.TRAIN
    segments, start_s = list[Segment](), 0.0
    with soundfile.SoundFile(recording.path, "w", SAMPLE_RATE, 1, "PCM_16") as file:
        while start_s < _FILE_S:
            said, spoken = script.ordinary_sentence(language, rng)
            voice, ending = rng.choice(engine.voices(spoken)), rng.choice(list(".,?"))
            request = SpeechRequest(said.text, said.sounds, ending, spoken, voice, rng.uniform(0.85, 1.3), ())
            file.write(samples := tidy(engine.say(request, rng)))
            end_s = start_s + len(samples) / SAMPLE_RATE
            text = f"/{said.ipa}/"
            segments.append(
                Segment(f"{name}-{len(segments)}", recording, name, Source.PODCAST, text, start_s, end_s, split)
            )
            start_s = end_s
    return segments


def without_word(sentences: Manifest, word: Sequence[Pronunciation]) -> Iterator[Segment]:
    """The stretches of each file between the sentences in which the word can be heard."""

    def key(segment: Segment) -> tuple[str, bool]:
        return segment.speaker, script.lacks_word(Pronunciation("", segment.text), word)

    for (_, is_kept), group in itertools.groupby(sentences, key):
        if is_kept:
            run = list(group)
            yield replace(run[0], text="", end_s=run[-1].end_s)

"""Lets several finished models hear the same held-out audio, for the gate and for their reports."""

import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from kws.audio import read_blocks
from kws.detector import Detector
from kws.evaluation.gate import Hearing
from kws.evaluation.metrics import Trial
from kws.evaluation.scoring import score
from kws.evaluation.speech_time import speech_seconds
from kws.evaluation.suite import Witness
from kws.manifest import Manifest, Segment, Source
from kws.progress import Progress, Report, gettext_noop
from kws.splits import arrival_order
from kws.training.data.audio_cache import AudioCache
from kws.training.data.conditions import in_conditions
from kws.training.data.corpus import load_corpus
from kws.training.readiness import is_usable

# Past these, the intervals hardly narrow, and judging would take longer than training.
_MAX_POSITIVES, _MAX_NEGATIVES, _MAX_INTERFERENCE_FILES = 600, 4000, 6
_STAGE = gettext_noop("Judging")


def hear(manifest: Manifest, models: Sequence[bytes], report: Report) -> list[Hearing]:
    """Each model's hearing of one split, in which every segment has a file of its own.

    Synthetic voices say the words only where no real ones do, and never count as background.
    """
    detectors = [Detector(model) for model in models]
    spoken = [segment for segment in manifest.select(Source.POSITIVE) if is_usable(segment, detectors[0].word)]
    positives = _some_real(spoken, _MAX_POSITIVES)
    negatives = _some_real(manifest.select(Source.CONFUSABLE, Source.BASE_NEG), _MAX_NEGATIVES)
    background = Manifest.of(s for s in manifest.select(Source.PODCAST, Source.NOISE) if not s.recording.synthetic)
    speech_s = sum(speech_seconds(read_blocks(s.recording.path)) for s in background.select(Source.PODCAST))
    ids, trials = _hear_positives(detectors, positives, background, report)
    hearings = []
    for index, detector in enumerate(detectors):
        scanner = Witness(detector)
        report(Progress(_STAGE, 0.3 + 0.7 * index / len(detectors)))
        scores = score(scanner, background + Manifest.of(negatives))
        hearings.append(
            Hearing(
                replace(scores, positives=trials[index]),
                detector.threshold,
                positive_ids=tuple(ids),
                negative_ids=tuple(segment.id for segment in negatives),
                loudest_background=tuple(
                    (s.id, best.time_s, best.score) for s, best in zip(background, scanner.sightings, strict=False)
                ),
                synthetic=any(segment.recording.synthetic for segment in positives),
                speech_s=speech_s,
            )
        )
    return hearings


def _some_real(segments: Iterable[Segment], most: int) -> list[Segment]:
    shuffled = sorted(segments, key=lambda segment: arrival_order(segment.id))
    return ([segment for segment in shuffled if not segment.recording.synthetic] or shuffled)[:most]


def _hear_positives(
    detectors: Sequence[Detector], positives: list[Segment], background: Manifest, report: Report
) -> tuple[list[str], list[list[Trial]]]:
    ids: list[str] = []
    trials: list[list[Trial]] = [[] for _ in detectors]
    interference = [
        _some_real(background.select(kind), _MAX_INTERFERENCE_FILES) for kind in (Source.PODCAST, Source.NOISE)
    ]
    rng = np.random.default_rng(1)  # not the noise that chose the checkpoint
    with tempfile.TemporaryDirectory(prefix="kws-judge-") as scratch:
        heard = Manifest.of([*positives, *interference[0], *interference[1]] if positives else [])
        cache = AudioCache(Path(scratch) / "audio.pcm")
        corpus = load_corpus(heard, cache, lambda progress: None, word=detectors[0].word)
        for done, clip in enumerate(corpus.positives):
            report(Progress(_STAGE, 0.3 * done / len(corpus.positives)))
            for condition, samples in in_conditions(clip, corpus, rng):
                ids.append(clip.segment.id)
                for detector, own in zip(detectors, trials, strict=True):
                    own.append(Trial(clip.segment.speaker, condition, float(detector.posteriors(samples).max())))
    return ids, trials

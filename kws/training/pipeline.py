"""From a manifest to a checked ONNX file. The site and `kws train` both call `train`."""

import pickle
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from kws.audio import SAMPLE_RATE
from kws.card import ModelCard
from kws.detector import Detector
from kws.errors import InputError
from kws.manifest import Manifest, Split
from kws.models import TRUNKS
from kws.progress import Progress, Report, portion
from kws.splits import refuse_leaks
from kws.training.data.audio_cache import AudioCache
from kws.training.data.corpus import MAX_WORD_S, Corpus, hours_of, load_corpus
from kws.training.export import onnx_file
from kws.training.fitting.loop import Recipe, fit
from kws.training.fitting.validation import Validator
from kws.training.networks.frontend import FRAME
from kws.training.networks.network import Network, new_network
from kws.training.readiness import is_usable, missing_for
from kws.training.settings import Settings

_RECIPES = {
    ("distilled", "trunk"): Recipe(trunk_rate=5e-4, head_rate=3e-3, held_layers=6, dropout=0.25, run_steps=500),
    ("distilled", "starter"): Recipe(trunk_rate=2e-4, head_rate=1e-3, held_layers=6, dropout=0.25, run_steps=500),
    ("bc-resnet", "trunk"): Recipe(trunk_rate=4e-3, head_rate=6e-3),
    ("bc-resnet", "starter"): Recipe(trunk_rate=2e-3, head_rate=2e-3),
}
# With less background speech than this, nothing would remind the starter of what to ignore.
_MIN_HOURS_TO_RELEARN = 1.0
_GUARDED, _GUARDED_STEPS = Recipe(trunk_rate=5e-5, head_rate=1e-4, anchor=0.02), 200
_CAUTIOUS_THRESHOLD = 0.9


def train(manifest: Manifest, settings: Settings, out: Path, report: Report) -> ModelCard:
    """Train on the train split, choose checkpoint and threshold on validation, and write the model to `out`.

    The manifest must be labelled and split. The test split is only hashed, to refuse a leak.
    """
    report(Progress("Checking the data", 0.0))
    if lacks := missing_for(manifest, settings):
        raise InputError(" ".join(lacks))
    refuse_leaks(manifest)
    usable = Manifest.of(segment for segment in manifest if is_usable(segment, settings.word))
    torch.manual_seed(settings.seed)
    rng = np.random.default_rng(settings.seed)
    starter = settings.matching_starter()
    network, started_from = _starting_network(settings, starter)
    with tempfile.TemporaryDirectory(prefix="kws-train-") as scratch:
        cache = AudioCache(Path(scratch) / "audio.pcm")
        corpus = load_corpus(usable.select(split=Split.TRAIN), cache, portion(report, 0.0, 0.09))
        if not corpus.positives:
            raise InputError(
                f"No clip of «{settings.word}» holds a word that can be heard and lasts under {MAX_WORD_S} s."
            )
        held_out = load_corpus(usable.select(split=Split.VALIDATION), cache, portion(report, 0.09, 0.13))
        validator = Validator(held_out, np.random.default_rng(0))
        card, recipe = _describe(settings, usable, corpus, started_from), _RECIPES[settings.network, started_from]
        if starter and hours_of(corpus.speech) < _MIN_HOURS_TO_RELEARN:
            card, recipe = replace(card, steps=min(card.steps, _GUARDED_STEPS)), _GUARDED
        steps = fit(
            network, recipe, corpus=corpus, validator=validator, card=card, rng=rng, report=portion(report, 0.13, 0.95)
        )

        report(Progress("Setting the threshold", 0.95))
        detector = onnx_file.to_detector(network, card)
        scores, snippets = validator.score(detector), validator.hear_snippets(detector)
        cautious = starter.threshold if starter else _CAUTIOUS_THRESHOLD
        threshold = validator.threshold(scores, snippets, settings.false_alarms_per_hour, cautious=cautious)
        card = replace(
            card,
            steps=steps,
            threshold=threshold,
            calibrated=validator.is_enough_for(settings.false_alarms_per_hour),
            validation=validator.summarise(scores, threshold),
        )

        report(Progress("Checking the export", 0.99))
        model = onnx_file.to_onnx(network, card).SerializeToString()
        clips = corpus.positives[:4] + corpus.confusables[:2] + corpus.other_words[:2]
        onnx_file.check(
            network, Detector(model), np.concatenate([np.pad(cache.read(c.span), 8 * FRAME) for c in clips])
        )
    out.write_bytes(model)
    report(Progress("Done", 1.0))
    return card


def _starting_network(settings: Settings, starter: Detector | None) -> tuple[Network, str]:
    """Never the last campaign's model: a withdrawn voice must leave no trace."""
    network = new_network(settings.network)
    if starter and settings.starter:
        onnx_file.load_weights(network, settings.starter)
        return network, "starter"
    trunk = settings.trunk or TRUNKS[settings.network]
    try:
        network.trunk.load_state_dict(torch.load(trunk, weights_only=True))
    except (OSError, EOFError, RuntimeError, TypeError, pickle.UnpicklingError) as error:
        raise InputError(f"{trunk} is not a trunk made by `kws distil --network {settings.network}`.") from error
    return network, "trunk"


def _describe(settings: Settings, manifest: Manifest, corpus: Corpus, started_from: str) -> ModelCard:
    voices = {clip.segment.speaker: clip.segment.recording.synthetic for clip in corpus.positives}
    return ModelCard(
        word=settings.word,
        threshold=_CAUTIOUS_THRESHOLD,
        calibrated=False,
        network=settings.network,
        frame_s=FRAME / SAMPLE_RATE,
        real_speakers=len(voices) - sum(voices.values()),
        synthetic_voices=sum(voices.values()),
        positives=len(corpus.positives),
        background_hours=round(hours_of(corpus.speech + corpus.noise), 3),
        origins=tuple(sorted({segment.recording.origin for segment in manifest.select(split=Split.TRAIN)} - {""})),
        started_from=started_from,
        seed=settings.seed,
        steps=settings.steps,
        target_false_alarms_per_hour=settings.false_alarms_per_hour,
    )

"""From a manifest to a checked ONNX file. The site and `kws train` both call `train`."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from kws.audio import SAMPLE_RATE
from kws.card import ModelCard
from kws.detector import Detector
from kws.errors import InputError
from kws.manifest import Manifest, Source, Split
from kws.models import TRUNKS
from kws.progress import Progress, Report, gettext_noop, portion
from kws.splits import refuse_leaks
from kws.training.data.audio_cache import AudioCache
from kws.training.data.corpus import MAX_WORD_S, Corpus, hours_of, load_corpus
from kws.training.export import onnx_file
from kws.training.fitting.loop import Recipe, fit
from kws.training.fitting.validation import Validator
from kws.training.networks.frontend import FRAME
from kws.training.networks.network import Network, new_network
from kws.training.networks.trunk_file import load_trunk
from kws.training.readiness import is_usable, missing_for
from kws.training.settings import Settings
from kws.training.supplies import complete, has_real_takes

_RECIPES = {
    ("distilled", "trunk"): Recipe(trunk_rate=5e-4, head_rate=3e-3, held_layers=6, dropout=0.25, run_steps=500),
    ("distilled", "starter"): Recipe(trunk_rate=2e-4, head_rate=1e-3, held_layers=6, dropout=0.25, run_steps=500),
    ("bc-resnet", "trunk"): Recipe(trunk_rate=4e-3, head_rate=6e-3),
    ("bc-resnet", "starter"): Recipe(trunk_rate=2e-3, head_rate=2e-3),
}
_CHECKING = gettext_noop("Checking the data")


def train(manifest: Manifest, settings: Settings, out: Path, report: Report) -> ModelCard:
    """Train on the train split, choose checkpoint and threshold on validation, and write the model to `out`.

    The manifest must be labelled and split, and may be empty: what it lacks is synthesised. The test split is only
    hashed, to refuse a leak.
    """
    report(Progress(_CHECKING, 0.0))
    check(manifest, settings)
    torch.manual_seed(settings.seed)
    rng = np.random.default_rng(settings.seed)
    network, started_from = _starting_network(settings)
    usable = _usable(manifest, settings.word, report)
    if (completed := complete(usable, settings, portion(report, 0, 0.3))) is not usable:
        usable, report = completed, portion(report, 0.3, 1)
    learnt_from = _to_learn_from(usable, report)
    with tempfile.TemporaryDirectory(prefix="kws-train-") as scratch:
        cache = AudioCache(Path(scratch) / "audio.pcm")
        corpus = load_corpus(learnt_from, cache, portion(report, 0, 0.09), word=settings.word)
        if not corpus.positives:
            raise InputError(
                f"No clip of «{settings.word}» holds a word that can be heard and lasts under {MAX_WORD_S} s."
            )
        held_out = usable.select(split=Split.VALIDATION)
        validator = Validator(
            load_corpus(held_out, cache, portion(report, 0.09, 0.13), word=settings.word), np.random.default_rng(0)
        )
        card, recipe = _describe(settings, learnt_from, corpus, started_from), _RECIPES[settings.network, started_from]
        steps = fit(
            network,
            recipe,
            corpus=corpus,
            validator=validator,
            card=card,
            rng=rng,
            report=portion(report, 0.13, 0.93),
        )

        report(Progress(gettext_noop("Setting the threshold"), 0.93))
        starter = settings.matching_starter()
        threshold, figures = validator.calibrate(
            onnx_file.to_detector(network, card),
            settings.false_alarms_per_hour,
            inherited=starter.threshold if starter else None,
        )
        calibrated = validator.is_enough_for(settings.false_alarms_per_hour)
        card = replace(card, steps=steps, threshold=threshold, calibrated=calibrated, validation=figures)

        report(Progress(gettext_noop("Checking the export"), 0.99))
        model = onnx_file.to_onnx(network, card).SerializeToString()
        clips = corpus.positives[:4] + corpus.confusables[:2] + corpus.other_words[:2]
        samples = np.concatenate([np.pad(cache.read(clip.span), 8 * FRAME) for clip in clips])
        onnx_file.check(network, Detector(model), samples)
    out.write_bytes(model)
    report(Progress(gettext_noop("Done"), 1.0))
    return card


def check(manifest: Manifest, settings: Settings) -> None:
    """Refuse what cannot be trained on, before any time is spent."""
    if lacks := missing_for(manifest, settings):
        raise InputError(" ".join(lacks))
    refuse_leaks(manifest)


def _usable(manifest: Manifest, word: str, report: Report) -> Manifest:
    for segment in manifest:
        if segment.split is not Split.TEST and not is_usable(segment, word):
            note = f"Left out {segment.id}: its sentence holds the word, and has no word times to say where."
            report(Progress(_CHECKING, 0.0, note=note))
    return Manifest.of(segment for segment in manifest if is_usable(segment, word))


def _to_learn_from(manifest: Manifest, report: Report) -> Manifest:
    """If only synthetic voices say the word, real speech would teach the network that no real voice says it."""
    train = manifest.select(split=Split.TRAIN)
    if has_real_takes(train):
        return train
    kept = Manifest.of(each for each in train if each.recording.synthetic or each.source is Source.NOISE)
    if len(kept) < len(train):
        note = "No real voice says the word yet, so real speech only sets the threshold and is not trained on."
        report(Progress(_CHECKING, 0.0, note=note))
    return kept


def _starting_network(settings: Settings) -> tuple[Network, str]:
    """Never the last campaign's model: a withdrawn voice must leave no trace."""
    network = new_network(settings.network)
    if settings.starter and settings.matching_starter():
        onnx_file.load_weights(network, settings.starter)
        return network, "starter"
    load_trunk(network.trunk, settings.trunk or TRUNKS[settings.network])
    return network, "trunk"


def _describe(settings: Settings, manifest: Manifest, corpus: Corpus, started_from: str) -> ModelCard:
    voices = {clip.segment.speaker: clip.segment.recording.synthetic for clip in corpus.positives}
    return ModelCard(
        word=settings.word,
        threshold=0.5,  # until it is calibrated
        calibrated=False,
        network=settings.network,
        frame_s=FRAME / SAMPLE_RATE,
        real_speakers=len(voices) - sum(voices.values()),
        synthetic_voices=sum(voices.values()),
        positives=len(corpus.positives),
        background_hours=round(hours_of(corpus.real_speech + corpus.noise), 3),
        synthetic_background_hours=round(hours_of(list(corpus.synthetic_speech)), 3),
        origins=tuple(sorted({segment.recording.origin for segment in manifest} - {""})),
        started_from=started_from,
        seed=settings.seed,
        steps=settings.steps,
        target_false_alarms_per_hour=settings.false_alarms_per_hour,
    )

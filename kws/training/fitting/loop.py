"""The training loop."""

import copy
import math
from dataclasses import dataclass, replace

import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from kws.card import ModelCard
from kws.detector import Detector
from kws.progress import Progress, Report, gettext_noop, portion
from kws.training.data.audio_cache import Span
from kws.training.data.batches import Batch, BatchSampler
from kws.training.data.corpus import Corpus, hours_of
from kws.training.data.snippets import as_snippets
from kws.training.export.onnx_file import to_detector
from kws.training.fitting import scanning
from kws.training.fitting.optimiser import Optimiser
from kws.training.fitting.precision import run_fast
from kws.training.fitting.validation import Validator
from kws.training.networks.network import Network, pick_device

_ROUNDS = 5  # each ends with a check on validation, and all but the last with mining
_MINED_S_PER_STEP, _CUT_S_PER_STEP = 3, 7  # of background searched in a round: as it is, and cut into snippets
_HARD_PER_HOUR = 150
# Validation is small, so a later checkpoint is kept unless it costs this much more than the best.
_CLEARLY_WORSE, _PATIENCE = 0.03, 2


@dataclass(frozen=True, slots=True)
class Recipe:
    trunk_rate: float
    head_rate: float
    held_layers: int = 0  # of the trunk, from its input on: they stay as they are
    dropout: float = 0.0  # of the trunk's features
    run_steps: float = math.inf  # more steps are shared among runs of at least so many, each from the same start


def fit(
    network: Network,
    recipe: Recipe,
    *,
    corpus: Corpus,
    validator: Validator,
    card: ModelCard,
    rng: Generator,
    report: Report,
) -> int:
    """Train for at most `card.steps`, leave the result in `network`, and return the number of steps behind it.

    The result is the mean of the runs' weights. Separate runs seldom have the same false alarms, while
    one long run only learns its few voices by heart.
    """
    scenes, count = BatchSampler(corpus, card.steps, rng), max(1, int(card.steps / recipe.run_steps))
    runs, steps = [copy.deepcopy(network) for _ in range(count)], 0
    for index, run in enumerate(runs):
        share = replace(card, steps=(card.steps + index) // count)
        progress = portion(report, index / count, (index + 1) / count)
        steps += _run(run, recipe, scenes=scenes, validator=validator, card=share, report=progress)
    weights = [run.state_dict() for run in runs]
    network.load_state_dict({name: sum(each[name] for each in weights) / count for name in weights[0]})
    return steps


def _run(
    network: Network,
    recipe: Recipe,
    *,
    scenes: BatchSampler,
    validator: Validator,
    card: ModelCard,
    report: Report,
) -> int:
    """Leave the chosen checkpoint in `network`, and return its number of steps."""
    device, steps = pick_device(), card.steps
    network.to(device)
    network.train()
    for layer in list(network.trunk.children())[: recipe.held_layers]:
        layer.requires_grad_(False)
    optimisers = [
        Optimiser(network.trunk.parameters(), rate=recipe.trunk_rate),
        Optimiser(network.head.parameters(), rate=recipe.head_rate, decay=0.05),
    ]
    checks = {steps * (index + 1) // _ROUNDS for index in range(_ROUNDS)}
    lowest_cost, setbacks = float("inf"), 0
    kept_step, kept = 0, copy.deepcopy(network.state_dict())
    for step in range(1, steps + 1):
        batch = scenes.batch()
        features = batch.features.to(device)
        heard = functional.dropout(run_fast(network.trunk, features), recipe.dropout)
        logits = run_fast(network.head, heard).view(batch.judged.shape).cpu()
        loss = _max_pooling_loss(logits, batch)
        torch.autograd.backward(loss)
        for optimiser in optimisers:
            optimiser.step((step - 1) / steps)
        report(Progress(gettext_noop("Training"), step / steps, loss.item()))
        if step not in checks:
            continue
        detector = to_detector(network, card)
        cost = validator.cost(detector) or 0.0
        lowest_cost = min(lowest_cost, cost)
        setbacks = setbacks + 1 if cost > lowest_cost + _CLEARLY_WORSE else 0
        if not setbacks:
            kept_step, kept = step, copy.deepcopy(network.state_dict())
        if setbacks > _PATIENCE or step == steps:
            break
        report(Progress(gettext_noop("Finding what it gets wrong"), step / steps))
        scenes.hard += _mine(detector, scenes.corpus, steps, scenes.rng)
    network.load_state_dict(kept)
    return kept_step


def _mine(detector: Detector, corpus: Corpus, steps: int, rng: Generator) -> list[Span]:
    """Snippets are cut anew each time, so even speech that was searched before has something new in it."""
    cache, length = corpus.cache, len(corpus.cache)
    pieces = scanning.sample(corpus.speech + corpus.noise, duration_s=_MINED_S_PER_STEP * steps, rng=rng)
    pieces += as_snippets(cache, scanning.sample(corpus.speech, duration_s=_CUT_S_PER_STEP * steps, rng=rng), rng)
    hardest = scanning.hardest(detector, cache, pieces, round(_HARD_PER_HOUR * hours_of(pieces)))
    found = [cache.read(span) for span in hardest]
    cache.truncate(length)  # the other snippets would only fill the disk
    return [cache.append([samples]) for samples in found]


def _max_pooling_loss(logits: Tensor, batch: Batch) -> Tensor:
    """A positive is judged by its best frame near the word's end, a negative by its worst frame."""
    scores = logits.masked_fill(~batch.judged, -torch.inf).amax(dim=1)
    return functional.binary_cross_entropy_with_logits(scores, batch.is_positive.float())

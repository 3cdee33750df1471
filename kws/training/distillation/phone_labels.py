"""Which phone is heard in each frame of the speech.

Transcripts have no times, so they are first aligned to Whisper's features. A small network learns to read phones from
those alignments, and then labels all the speech, also that in languages without transcripts.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from kws.progress import Progress, Report, gettext_noop, portion
from kws.training.distillation.transcripts import Transcript
from kws.training.fitting.optimiser import Optimiser
from kws.training.fitting.precision import run_fast
from kws.training.networks.frontend import FRAME
from kws.training.networks.layers import Chain, Dense, Layer, blocks
from kws.training.phonetics.phones import PHONES

_WIDTH, _DILATIONS = 160, (1, 1)
_LOOKAHEAD = 4  # frames: half of what those layers hear
_BATCH_FRAMES, _ALIGNING_STEPS, _READING_PASSES = 2000, 300, 4
_SHARPNESS = 0.6  # neighbouring frames are far from independent, so each counts for less than its likelihood says
# Nats a frame. A transcript that fits worse than this was misread, as eSpeak NG misreads Japanese or Thai.
_MAX_MISFIT = 1.35
_BLOCK_FRAMES = 20_000


@dataclass(frozen=True, slots=True)
class _Utterance:
    frames: slice
    phones: Tensor


def label_phones(
    features: NDArray[np.float16], transcripts: Sequence[Transcript], rng: Generator, report: Report
) -> NDArray[np.float16]:
    """Frames x phones, each row summing to 1: half what the transcript says, where it fits, and half what is heard."""
    utterances = [
        _Utterance(slice(start, end), torch.tensor([PHONES.index(phone) for phone in each.phones]))
        for each in transcripts
        for start, end in [(each.span.start // FRAME, (each.span.start + each.span.length) // FRAME)]
        if 0 < len(each.phones) < end - start and end <= len(features)
    ]
    batches = _batches(utterances)
    aligner = _fit_aligner(features, batches, rng, portion(report, 0, 0.2))
    aligned = [_align(aligner(_padded(features, batch)), batch) for batch in batches]
    reader = _fit_reader(features, batches, aligned, rng, portion(report, 0.3, 1))
    labels = np.empty((len(features), len(PHONES)), np.float16)
    with torch.no_grad():
        for start in range(0, len(features), _BLOCK_FRAMES):
            block = torch.tensor(features[None, start : start + _BLOCK_FRAMES]).float()
            labels[start : start + _BLOCK_FRAMES] = _read(reader, block)[0].exp().numpy()
    for batch, (rows, fits) in zip(batches, aligned, strict=True):
        for utterance, row in itertools.compress(zip(batch, rows, strict=True), fits):
            labels[utterance.frames] = (labels[utterance.frames] + row[: _length(utterance)].numpy()) / 2
    return labels


class _Aligner:
    """A Gaussian for each phone, all of one shape. A network in its place learns to stretch consonants over pauses."""

    def __init__(self, means: Tensor, precision: Tensor) -> None:
        self.means, self.precision = means, precision

    def __call__(self, features: Tensor) -> Tensor:
        weights = self.means @ self.precision
        return (_SHARPNESS * (features @ weights.T - (weights * self.means).sum(dim=1) / 2)).log_softmax(dim=-1)


def _fit_aligner(
    features: NDArray[np.float16], batches: Sequence[list[_Utterance]], rng: Generator, report: Report
) -> _Aligner:
    """It starts with all phones alike, and with silence like the ends of the utterances."""
    ends = [frame for batch in batches for each in batch for frame in (each.frames.start, each.frames.stop - 1)]
    means = torch.zeros(len(PHONES), features.shape[1])
    means[0] = torch.tensor(features[ends]).float().mean(dim=0)
    sample = torch.tensor(features[:: 1 + len(features) // 50_000]).float()
    aligner = _Aligner(means, torch.linalg.pinv(sample.T.cov(), hermitian=True))
    sums, counts = means * 10, torch.full((len(PHONES), 1), 10.0)
    for step in range(_ALIGNING_STEPS):
        report(Progress(gettext_noop("Learning phones"), step / _ALIGNING_STEPS))
        batch = batches[int(rng.integers(len(batches)))]
        frames = _padded(features, batch)
        shares = _align(aligner(frames), batch)[0].flatten(0, 1).T
        sums, counts = 0.95 * sums + shares @ frames.flatten(0, 1), 0.95 * counts + shares.sum(dim=1, keepdim=True)
        aligner.means = sums / (counts + 1)
    return aligner


def _fit_reader(
    features: NDArray[np.float16],
    batches: Sequence[list[_Utterance]],
    aligned: Sequence[tuple[Tensor, Tensor]],
    rng: Generator,
    report: Report,
) -> Layer:
    reader = Chain(Dense(features.shape[1], _WIDTH), *blocks(_WIDTH, _DILATIONS), Dense(_WIDTH, len(PHONES), gain=0.1))
    optimiser, steps = Optimiser(reader.parameters(), rate=4e-3, decay=0.1), _READING_PASSES * len(batches)
    for step, index in enumerate((rng.permutation(steps) % len(batches)).tolist()):
        report(Progress(gettext_noop("Learning phones"), step / steps))
        rows, fits = aligned[index]
        heard = _read(reader, functional.dropout(_padded(features, batches[index]), 0.1))
        torch.autograd.backward(-(rows * heard)[fits].sum() / _BATCH_FRAMES)
        optimiser.step(step / steps)
    return reader


def _length(utterance: _Utterance) -> int:
    return int(utterance.frames.stop - utterance.frames.start)


def _batches(utterances: Sequence[_Utterance]) -> list[list[_Utterance]]:
    """Utterances of like length go together."""
    batches: list[list[_Utterance]] = []
    for utterance in sorted(utterances, key=_length):
        if not batches or len(batches[-1]) * _length(utterance) >= _BATCH_FRAMES:
            batches.append([])
        batches[-1].append(utterance)
    return batches


def _padded(features: NDArray[np.float16], batch: Sequence[_Utterance]) -> Tensor:
    return pad_sequence([torch.tensor(features[each.frames]).float() for each in batch], batch_first=True)


def _read(reader: Layer, features: Tensor) -> Tensor:
    """Rows x frames x phones: log probabilities."""
    return run_fast(reader, functional.pad(features, (0, 0, 0, _LOOKAHEAD)))[:, _LOOKAHEAD:].log_softmax(dim=-1)


def _align(scores: Tensor, batch: Sequence[_Utterance]) -> tuple[Tensor, Tensor]:
    """Each frame's phone given the transcript, and whether each transcript fits. CTC's blank stands for silence."""
    lengths = torch.tensor([_length(each) for each in batch])
    phones, counts = torch.cat([each.phones for each in batch]), torch.tensor([len(each.phones) for each in batch])
    scores = scores.requires_grad_()
    losses = functional.ctc_loss(scores.transpose(0, 1), phones, lengths, counts, reduction="none", zero_infinity=True)
    (gradient,) = torch.autograd.grad(losses.sum(), scores)
    # CTC's gradient is the probabilities less the alignment.
    inside = (torch.arange(scores.shape[1]) < lengths[:, None])[..., None]
    aligned = torch.where(inside, (scores.detach().exp() - gradient).clamp(min=0), 0)
    return aligned, losses.detach() / lengths < _MAX_MISFIT

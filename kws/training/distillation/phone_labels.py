"""Which phone is heard in each frame of the speech.

A small network learns to read phones from Whisper's features, from transcripts that have no times. It then labels all
the speech, also that in languages without transcripts.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from kws.progress import Progress, Report, gettext_noop
from kws.training.distillation.transcripts import Transcript
from kws.training.fitting.optimiser import Optimiser
from kws.training.fitting.precision import run_fast
from kws.training.networks.frontend import FRAME
from kws.training.networks.layers import Chain, Dense, Layer, blocks
from kws.training.phonetics.phones import PHONES

_WIDTH, _DILATIONS = 160, (1, 1)
_LOOKAHEAD = 4  # frames: half of what those layers hear
_PASSES, _BATCH_FRAMES = 10, 2000
# Dividing by a phone's frequency spreads it over its frames. Plain CTC would mark one, and call the rest silence.
_PRIOR_WEIGHT = 0.8
# Nats a frame. A transcript that fits worse than this was misread, as eSpeak NG misreads Japanese or Thai.
_MAX_MISFIT = 1.0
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
    reader = Chain(Dense(features.shape[1], _WIDTH), *blocks(_WIDTH, _DILATIONS), Dense(_WIDTH, len(PHONES), gain=0.1))
    optimiser, steps = Optimiser(reader.parameters(), rate=4e-3, decay=0.1), _PASSES * len(batches)
    prior = torch.full((len(PHONES),), 1 / len(PHONES))
    for step in range(steps):
        report(Progress(gettext_noop("Learning phones"), step / steps))
        batch = batches[rng.integers(len(batches))]
        heard = _read(reader, functional.dropout(_padded(features, batch), 0.1))
        aligned, misfit = _align(heard.detach(), batch, prior)
        if step > steps / 3:  # before that, nothing fits
            aligned[misfit > _MAX_MISFIT] = 0
        torch.autograd.backward(-(aligned * heard).sum() / _BATCH_FRAMES)
        optimiser.step(step / steps)
        prior.lerp_((aligned.sum(dim=(0, 1)) + 0.1) / (aligned.sum() + 0.1 * len(PHONES)), 0.02)

    labels = np.empty((len(features), len(PHONES)), np.float16)
    with torch.no_grad():
        for start in range(0, len(features), _BLOCK_FRAMES):
            block = torch.tensor(features[None, start : start + _BLOCK_FRAMES]).float()
            labels[start : start + _BLOCK_FRAMES] = _read(reader, block)[0].exp().numpy()
        for batch in batches:
            heard = _read(reader, _padded(features, batch))
            aligned, misfit = _align(heard, batch, prior)
            for utterance, mixed, is_misread in zip(
                batch, (aligned + heard.exp()) / 2, misfit > _MAX_MISFIT, strict=True
            ):
                if not is_misread:
                    labels[utterance.frames] = mixed[: _length(utterance)].numpy()
    return labels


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


@torch.enable_grad()  # type: ignore[no-untyped-call]
def _align(heard: Tensor, batch: Sequence[_Utterance], prior: Tensor) -> tuple[Tensor, Tensor]:
    """Each frame's phone, given the transcript; and by how much each row is less likely than with any transcript."""
    scores = (heard - _PRIOR_WEIGHT * prior.log()).log_softmax(dim=-1).requires_grad_()
    lengths = torch.tensor([_length(each) for each in batch])
    phones, counts = torch.cat([each.phones for each in batch]), torch.tensor([len(each.phones) for each in batch])
    losses = functional.ctc_loss(scores.transpose(0, 1), phones, lengths, counts, reduction="none", zero_infinity=True)
    (gradient,) = torch.autograd.grad(losses.sum(), scores)
    # CTC's gradient is the probabilities less the alignment.
    inside = (torch.arange(heard.shape[1]) < lengths[:, None])[..., None]
    aligned = torch.where(inside, (scores.detach().exp() - gradient).clamp(min=0), 0)
    return aligned, losses.detach() / lengths

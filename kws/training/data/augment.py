"""Makes clean audio sound like another speaker, in another room, through another microphone. It never sees a label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from kws.audio import SAMPLE_RATE
from kws.features import mel_filters
from kws.training.data import rooms
from kws.training.data.audio_cache import AudioCache, Span, draw_spans
from kws.training.networks.frontend import FILTERS, HOP, MELS, WINDOW, compress, mel_power, spectra

MAX_TEMPO = 1.3
_MIN_TEMPO = 0.72
_MAX_VARIANTS = 400  # of rooms, of vocal tracts, and of pieces of noise and of babble
_ROOM_SHARE = 0.5
_PIECE = 6 * SAMPLE_RATE  # all the pieces together take 120 MB
_LEVEL_DBFS = (-50.0, -12.0)
_PATCH_DB, _SHARPENING = 3.0, (-0.4, 0.2)
_DISTANCES = (torch.arange(MELS)[:, None] - torch.arange(MELS)).abs().clamp(max=15)  # further would underflow
_BLUR = (-_DISTANCES.square() / 18).softmax(dim=0)  # a Gaussian 3 bands wide
# A band's share of the total power. The filters give power per hertz.
_BANDWIDTHS = 1 / FILTERS.amax(dim=0)
_FULL_SCALE = float((mel_power(torch.sin(torch.arange(4.0 * WINDOW)) * 2**0.5) @ _BANDWIDTHS)[-1])


@dataclass(frozen=True, slots=True)
class Augmented:
    features: Tensor  # rows x hops x MELS
    positions: Tensor  # rows x hops: the sample of the clean audio at which each hop ends


class _Sound(NamedTuple):
    """Noise or babble for one row."""

    row: int
    power: Tensor  # hops x MELS
    slope_db: float  # from the lowest band to the highest
    snr_db: float


@dataclass(frozen=True, slots=True)
class Haste:
    """How much faster than the random tempo each row goes. All are rows x 1."""

    overall: Tensor
    start: Tensor  # in samples, of a stretch that is hurried further
    end: Tensor
    further: Tensor

    def apply(self, places: Tensor) -> Tensor:
        places = places * self.overall
        within = (places - self.start).clamp(min=0).minimum((self.end - self.start) / self.further)
        return places + within * (self.further - 1)


class Augmenter:
    def __init__(
        self, cache: AudioCache, *, noise: Sequence[Span], speech: Sequence[Span], batches: int, rng: Generator
    ) -> None:
        """`speech` becomes babble. With neither that nor `noise`, only made-up noise is mixed in."""
        self._rng = rng
        # A short run would spend longer preparing variety than using it.
        variants = self._variants = min(_MAX_VARIANTS, 4 * batches)
        self._rooms = torch.stack([rooms.simulate(rng) for _ in range(variants)])
        fine_filters = mel_filters(16 * WINDOW, MELS)
        self._tracts = torch.stack([_warp_filters(fine_filters, rng) for _ in range(variants)])
        self._hiss = mel_power(torch.from_numpy(rng.standard_normal(10 * _PIECE, np.float32)))
        self._noise, self._babble = (_bank(cache, spans, variants, rng) for spans in (noise, speech))

    def __call__(self, clean: Tensor, hops: int, haste: Haste | None = None) -> Augmented:
        """Each row's first stretch, as long as its tempo needs: `hops * HOP * MAX_TEMPO` samples, more in haste."""
        rng, count = self._rng, len(clean)
        wet = torch.from_numpy(rng.permutation(count)[: max(1, round(count * _ROOM_SHARE))])
        audio = functional.pad(clean, (WINDOW, 0))
        audio[wet] = rooms.reverberate(audio[wet], self._rooms[rng.integers(0, self._variants, len(wet))])
        # Taking frames closer together or further apart changes the tempo and leaves the pitch alone.
        tempo = self._uniform(np.log(0.8), np.log(1.2), count)[:, None] + 0.18 * self._curves(count, hops // 12, hops)
        places = (tempo.exp().clamp(_MIN_TEMPO, MAX_TEMPO) * HOP).cumsum(dim=1)
        positions = (haste.apply(places) if haste else places).long().clamp(max=clean.shape[1])
        frames = audio.unfold(1, WINDOW, 1)[torch.arange(count)[:, None], positions]
        power = spectra(frames) @ self._tracts[rng.integers(0, self._variants, count)]
        power *= _from_db(2.5 * self._curves(count, hops // 15, hops))[..., None]  # stress falls elsewhere
        power = _at_unit_level(self._roughened(power) * self._equalisers(count, 4.0))
        power += self._interference(count, hops)
        level = _FULL_SCALE * _from_db(self._uniform(*_LEVEL_DBFS, count))
        return Augmented(compress(power * self._microphones(count) * level[:, None, None]), positions)

    def _roughened(self, power: Tensor) -> Tensor:
        """Patches grow or fade, and formants sharpen or blur: the fine texture must not tell synthetic from real."""
        count, hops, _ = power.shape
        knots = torch.from_numpy(self._rng.standard_normal((count, 1, hops // 8, 14), np.float32))
        patches = functional.interpolate(knots, (hops, MELS), mode="bilinear", align_corners=True)[:, 0]
        power = power * _from_db(_PATCH_DB * patches)
        contrast = ((power + 1e-14) / (power @ _BLUR + 1e-14)).log()
        return power * (contrast * self._uniform(*_SHARPENING, count)[:, None, None]).exp()

    def _interference(self, count: int, hops: int) -> Tensor:
        """Rows x hops x MELS, for speech of unit power."""
        rng, sounds = self._rng, list[_Sound]()
        for row in range(count):
            if rng.random() < 0.85:
                sounds.append(self._draw(row, self._hiss, hops, 1, snr_db=rng.uniform(15, 60)))
            kind = rng.random()
            if kind < 0.3 and len(self._babble):
                voices = int(rng.integers(1, 7))
                # A single voice as loud as the speaker would be the speaker.
                snr_db = rng.uniform(10 if voices < 3 else 4, 22)
                sounds.append(self._draw(row, self._babble, hops, voices, snr_db=snr_db))
            elif kind < 0.8:
                bank = self._noise if len(self._noise) and rng.random() < 0.85 else self._hiss
                sounds.append(self._draw(row, bank, hops, int(rng.integers(1, 3)), snr_db=rng.uniform(-2, 20)))
        rows, powers, slopes_db, snrs_db = zip(*sounds, strict=True)
        slopes = _from_db(torch.tensor(slopes_db)[:, None, None] * torch.linspace(0, 1, MELS))
        power = torch.stack(powers) * (self._equalisers(len(rows), 4.0) * slopes)
        power *= (_from_db(-torch.tensor(snrs_db)) / ((power @ _BANDWIDTHS).mean(dim=1) + 1e-12))[:, None, None]
        return torch.zeros(count, hops, MELS).index_add_(0, torch.tensor(rows), power)

    def _draw(self, row: int, bank: Tensor, hops: int, layers: int, *, snr_db: float) -> _Sound:
        first, *others = (bank[start : start + hops] for start in self._rng.integers(0, len(bank) - hops, layers))
        slope_db = self._rng.uniform(-35, 5) if bank is self._hiss else self._rng.uniform(-8, 8)
        return _Sound(row, sum(others, first), slope_db, snr_db)

    def _microphones(self, count: int) -> Tensor:
        """Rows x 1 x MELS. Some lose the bass, some the treble, down to a telephone's band."""
        bands = torch.arange(MELS)
        lowest = self._uniform(-8, 7, count)[:, None]
        highest = torch.where(self._uniform(0, 1, count) < 0.25, self._uniform(45, MELS, count), MELS)[:, None]
        loss_db = 4 * (lowest - bands).clamp(min=0) + 10 * (bands - highest).clamp(min=0)
        return self._equalisers(count, 2.0) * _from_db(-loss_db.clamp(max=60))[:, None]

    def _equalisers(self, count: int, spread_db: float) -> Tensor:
        return _from_db(spread_db * self._curves(count, 7, MELS))[:, None]

    def _curves(self, count: int, knots: int, length: int) -> Tensor:
        """Rows x length: straight lines between normally distributed knots."""
        heights = torch.from_numpy(self._rng.standard_normal((count, 1, max(knots, 2)), np.float32))
        curves: Tensor = functional.interpolate(heights, length, mode="linear", align_corners=True)
        return curves[:, 0]

    def _uniform(self, low: float, high: float, count: int) -> Tensor:
        return torch.from_numpy(self._rng.uniform(low, high, count)).float()


def _from_db(decibels: Tensor) -> Tensor:
    return (decibels * 0.23026).exp()


def _at_unit_level(power: Tensor) -> Tensor:
    """Scale each row so that its sound, not counting pauses, has a power of about 1. Silence stays silence."""
    frames = power @ _BANDWIDTHS
    level = (frames.sum(dim=1) / (frames.sqrt().sum(dim=1) + 1e-12)).square() * 0.7
    return power / (level[:, None, None] + 1e-6)


def _warp_filters(fine_filters: NDArray[np.float32], rng: Generator) -> Tensor:
    """Bins x MELS: the mel filters as they would lie for a longer or shorter vocal tract of a different shape."""
    nyquist = SAMPLE_RATE / 2
    knots = np.array([0, 250, 700, 1500, 2800, 5000, nyquist])
    moved = np.r_[0, knots[1:-1] * np.exp(rng.uniform(-0.16, 0.16) + rng.normal(0, 0.04, len(knots) - 2)), nyquist]
    heard = np.interp(np.linspace(0, nyquist, len(FILTERS)), knots, moved) / nyquist
    filters = torch.from_numpy(fine_filters[:, np.rint(heard * (fine_filters.shape[1] - 1)).astype(int)].T.copy())
    return filters * FILTERS.sum(dim=0) / filters.sum(dim=0).clamp(min=1e-4)


def _bank(cache: AudioCache, spans: Sequence[Span], most: int, rng: Generator) -> Tensor:
    """Hops x MELS: pieces drawn from the spans, end to end, each at the same mean power."""
    count = min(most, 2 * sum(span.length for span in spans) // _PIECE)
    if count < 2:
        return torch.zeros(0, MELS)
    pieces = (np.resize(cache.read(span), _PIECE) for span in draw_spans(spans, count, _PIECE, rng))
    powers = (mel_power(torch.from_numpy(piece)) for piece in pieces)
    return torch.cat([power / ((power @ _BANDWIDTHS).mean() + 1e-6) for power in powers])

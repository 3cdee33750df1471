"""Simulated rooms."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from kws.audio import SAMPLE_RATE

LENGTH = 3 * SAMPLE_RATE // 4
_RT60_S = (0.15, 1.4)  # from a furnished bedroom to a stairwell
_DIRECT_TO_REVERBERANT_DB = (-12.0, 10.0)  # from across a hall to arm's length
_BAND_CENTRES_HZ = (125, 500, 2000, 8000)


def simulate(rng: Generator) -> Tensor:
    """An impulse response of unit energy: the direct sound at time 0, then echoes that thicken into a diffuse tail."""
    time_s = np.arange(LENGTH) / SAMPLE_RATE
    rt60_s = np.exp(rng.uniform(*np.log(_RT60_S)))
    density = np.clip((time_s / rng.uniform(0.01, 0.12)) ** 2, 0.005, 1)
    echoes = rng.standard_normal(LENGTH) * (rng.random(LENGTH) < density) / np.sqrt(density)
    echoes[time_s < rng.uniform(0.001, 0.015)] = 0
    octaves = np.log2(np.fft.rfftfreq(LENGTH, 1 / SAMPLE_RATE) + 1)
    # Walls and air absorb high frequencies sooner.
    band_rt60_s = rt60_s * rng.uniform([0.8, 0.9, 0.7, 0.35], [1.4, 1.1, 1.1, 0.8])
    tail = np.zeros(LENGTH)
    for band, decay_s in zip(np.eye(len(_BAND_CENTRES_HZ)), band_rt60_s, strict=True):
        passed = np.fft.irfft(np.fft.rfft(echoes) * np.interp(octaves, np.log2(_BAND_CENTRES_HZ), band))
        tail += passed * 10 ** (-3 * time_s / decay_s)
    response = tail / np.linalg.norm(tail)
    response[0] += 10 ** (rng.uniform(*_DIRECT_TO_REVERBERANT_DB) / 20)
    return torch.from_numpy(response / np.linalg.norm(response)).float()


def reverberate(samples: Tensor, responses: Tensor) -> Tensor:
    """Each row of samples in the room of the same row, cut to its own length."""
    size = -(-(samples.shape[-1] + LENGTH) // 4096) * 4096
    wet: Tensor = torch.fft.irfft(torch.fft.rfft(samples, size) * torch.fft.rfft(responses, size), size)
    return wet[..., : samples.shape[-1]]

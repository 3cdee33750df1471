"""Log-mel features, in torch for training and as ONNX nodes for the exported detector."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kws.features import mel_filters
from kws.training.networks.graph import Graph

WINDOW, HOP = 400, 160  # 25 ms every 10 ms
MELS = 64
# The network runs at 25 frames a second, at half the cost of 50; two frames make the usual 80 ms chunk.
STRIDE = 4
FRAME = STRIDE * HOP

FILTERS = torch.from_numpy(mel_filters(WINDOW, MELS).T.copy())  # bins x mels
_HANN = torch.hann_window(WINDOW)
_PIECES = 25  # of a window, in the Fourier transform. The number is odd, and gave the least time
_FLOOR = 1e-8  # white noise at -86 dBFS: digital silence and the quietest room look alike
_CENTRE, _SPREAD = -9.0, 4.0  # of the log, over speech and noise at ordinary levels


def spectra(frames: Tensor) -> Tensor:
    """... x WINDOW samples to ... x bins of power."""
    spectrum = torch.fft.rfft(frames * _HANN)
    return torch.addcmul(spectrum.real.square(), spectrum.imag, spectrum.imag)


def mel_power(samples: Tensor) -> Tensor:
    """... x samples to ... x hops x MELS. A frame ends where its hop ends."""
    return spectra(functional.pad(samples, (WINDOW - HOP, 0)).unfold(-1, WINDOW, HOP)) @ FILTERS


def compress(power: Tensor) -> Tensor:
    return ((power + _FLOOR).log() - _CENTRE) / _SPREAD


def emit(graph: Graph) -> str:
    """`compress(mel_power(samples))`."""
    block = HOP // 2  # the largest that divides both hop and window
    windows = graph.windows(graph.op("Reshape", "samples", [0, -1, block]), [block], width=WINDOW // block, stride=2)
    frames = graph.op("Mul", graph.op("Reshape", windows, [-1, WINDOW]), _HANN.numpy())
    logs = graph.op("Log", graph.op("Add", _emit_mel_power(graph, frames), _FLOOR))
    return graph.unflatten(graph.op("Mul", graph.op("Sub", logs, _CENTRE), 1 / _SPREAD), like=windows, axis=2)


def _emit_mel_power(graph: Graph, frames: str) -> str:
    """A two-step FFT as matrix products, which onnxruntime does many times faster than its own STFT.

    The first step transforms across a frame's pieces. Its result for a residue r gives the bins r, r + _PIECES, and so
    on round the circle. A real signal's bins mirror each other, so half the residues are enough.
    """
    length, residues = WINDOW // _PIECES, np.arange(_PIECES // 2 + 1)
    angles = 2 * np.pi / _PIECES * np.outer(residues, np.arange(_PIECES))
    across = np.stack([np.cos(angles), np.sin(angles)], axis=1).reshape(-1, _PIECES)
    sums = graph.op("MatMul", across, graph.op("Reshape", frames, [-1, _PIECES, length]))
    by_residue = graph.op("Transpose", graph.op("Reshape", sums, [-1, len(residues), 2 * length]), perm=[1, 0, 2])

    # The file holds the second basis as a formula, which is worked out once on loading: as numbers it takes 53 kB.
    bins = residues[:, None] + _PIECES * np.arange(length)
    products = graph.op("Mul", np.tile(np.arange(float(length)), 2)[:, None], bins[:, None].astype(float))
    turned = graph.op("Add", products, np.repeat([0, WINDOW / 4], length)[:, None])  # the sines are imaginary
    phases = graph.op("Mul", graph.op("Mod", turned, float(WINDOW), fmod=1), 2 * np.pi / WINDOW)
    real, imaginary = (graph.op("MatMul", by_residue, graph.op(wave, phases)) for wave in ("Cos", "Sin"))
    power = graph.op("Add", graph.op("Mul", real, real), graph.op("Mul", imaginary, imaginary))

    filters = FILTERS.numpy()[np.minimum(bins, WINDOW - bins)]
    filters[0, bins[0] > WINDOW // 2] = 0  # residue 0 is its own mirror, and has these bins twice
    return graph.op(
        "MatMul", graph.op("Flatten", graph.op("Transpose", power, perm=[1, 0, 2])), filters.reshape(-1, MELS)
    )

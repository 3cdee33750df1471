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
_BINS = np.arange(_PIECES // 2 + 1)[:, None] + _PIECES * np.arange(WINDOW // _PIECES)  # in the order that it gives them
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
    """`compress(mel_power(samples))`, as 1 x streams x frames x (STRIDE * MELS)."""
    frames = graph.op("Mul", graph.op("Reshape", _emit_windows(graph), [-1, WINDOW]), _HANN.numpy())
    gain = np.exp(-_CENTRE)  # before the log, it takes the centre off
    filters = FILTERS.numpy()[np.minimum(_BINS, WINDOW - _BINS)]
    filters[0, _BINS[0] > WINDOW // 2] = 0  # residue 0 is its own mirror, and has these bins twice
    power = graph.op("Gemm", _emit_spectra(graph, frames), gain * filters.reshape(-1, MELS), gain * _FLOOR, transA=1)
    return graph.by_stream(graph.op("Mul", graph.op("Log", power), 1 / _SPREAD), STRIDE * MELS)


def _emit_windows(graph: Graph) -> str:
    block = HOP // 2  # the largest that divides both hop and window
    blocks, width = graph.op("Reshape", graph.samples_with_past(WINDOW - HOP), [0, -1, block]), WINDOW // block
    lasts = graph.op("Range", width - 1, graph.op("Squeeze", graph.op("Shape", blocks, start=1, end=2)), HOP // block)
    return graph.op(
        "Gather", blocks, graph.op("Add", graph.op("Unsqueeze", lasts, [1]), np.arange(1 - width, 1)), axis=1
    )


def _emit_spectra(graph: Graph, frames: str) -> str:
    """The power in `_BINS` x frames, by a two-step FFT as matrix products: many times faster than onnxruntime's STFT.

    The first step transforms across a frame's pieces. Its result for a residue r gives the bins r, r + _PIECES, and so
    on round the circle. A real signal's bins mirror each other, so half the residues are enough. The frames lie on the
    last axis, so that each product takes them all at once.
    """
    residues, length = _BINS.shape
    angles = 2 * np.pi / _PIECES * np.outer(np.arange(residues), np.arange(_PIECES))
    across = np.stack([np.cos(angles), np.sin(angles)], axis=1).reshape(-1, _PIECES)
    sums = graph.op("MatMul", across, graph.op("Reshape", graph.op("Transpose", frames, perm=[1, 0]), [_PIECES, -1]))

    # The file holds the second basis as a formula, which is worked out once on loading: as numbers it takes 53 kB.
    # Its rows give each bin's real and imaginary parts; its columns take the cosines' sums and then the sines'.
    products = graph.op("Mul", np.tile(_BINS, 2)[:, :, None] * 1.0, np.tile(np.arange(length), 2) * 1.0)
    quarter_turns = np.repeat([0, -1], length)[:, None] + np.repeat([0, 1], length)
    turned = graph.op("Mod", graph.op("Add", products, quarter_turns * WINDOW / 4), float(WINDOW), fmod=1)
    basis = graph.op("Cos", graph.op("Mul", turned, 2 * np.pi / WINDOW))
    parts = graph.op("MatMul", basis, graph.op("Reshape", sums, [residues, 2 * length, -1]))
    squares = graph.op("Reshape", graph.op("Mul", parts, parts), [residues, 2, -1])
    return graph.op("Reshape", graph.op("ReduceSum", squares, [1]), [_BINS.size, -1])

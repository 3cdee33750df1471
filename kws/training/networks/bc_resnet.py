"""BC-ResNet (Kim and others, 2021), made causal. Inside it, tensors are rows x time x bands x channels."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kws.training.networks.frontend import MELS
from kws.training.networks.graph import Graph
from kws.training.networks.layers import Chain, Dense, Layer, Norm, Relu, Stack, Swish, Taps, depthwise

_STEM_HOPS, _STEM_BANDS, _STEM_CHANNELS = 8, 16, 24
# Channels, stride over frequency, dilation over time, blocks. The last stage's 4 bands make 160 features.
_STAGES = ((16, 1, 1, 2), (24, 2, 1, 2), (40, 2, 2, 4), (40, 1, 3, 4))


class _Patches(Layer):
    """Cuts stacked mel frames into bands, each with all its hops and mels as channels."""

    def forward(self, x: Tensor) -> Tensor:
        return torch.unflatten(x, 2, (_STEM_HOPS, _STEM_BANDS, -1)).transpose(2, 3).flatten(3)

    def emit(self, graph: Graph, x: str) -> str:
        by_hop = graph.op("Reshape", graph.op("Squeeze", x, [0]), [0, 0, _STEM_HOPS, _STEM_BANDS, -1])
        return graph.op("Reshape", graph.op("Transpose", by_hop, perm=[0, 1, 3, 2, 4]), [0, 0, _STEM_BANDS, -1])


class _Flatten(Layer):
    def forward(self, x: Tensor) -> Tensor:
        return x.flatten(2)

    def emit(self, graph: Graph, x: str) -> str:
        return graph.op("Unsqueeze", graph.op("Reshape", x, [0, 0, -1]), [0])


class _BandTaps(Layer):
    """A depthwise filter over three neighbouring bands."""

    def __init__(self, channels: int, bands: int, stride: int) -> None:
        super().__init__()
        self.taps = nn.Parameter(torch.randn(3, channels) / 3**0.5)
        self._bands, self._stride = bands, stride

    def forward(self, x: Tensor) -> Tensor:
        filtered = depthwise(functional.pad(x.flatten(0, 1), (0, 0, 1, 1)), self.taps, 1)[:, :: self._stride]
        return torch.unflatten(filtered, 0, x.shape[:2])

    def emit(self, graph: Graph, x: str) -> str:
        neighbours = np.arange(0, self._bands, self._stride)[:, None] + np.arange(3)
        windows = graph.op("Gather", graph.op("Pad", x, [0, 0, 1, 0] * 2), neighbours, axis=2)
        return graph.op("ReduceSum", graph.op("Mul", windows, graph.weight(self.taps)), [3], keepdims=0)


class _Block(Layer):
    """Filters over frequency, then over time on the mean of the bands, and broadcasts that back to every band.

    The normalisation after the first filter is sub-spectral: each band has its own.
    """

    def __init__(self, channels: int, bands: int, stride: int, dilation: int, *, shortcut: bool) -> None:
        super().__init__()
        gain = 0.4 if shortcut else 1.0  # a block with a shortcut starts out near the identity
        self.spectral = Chain(_BandTaps(channels, bands, stride), Norm(bands // stride, channels, gain=gain))
        self.temporal = Chain(Taps(channels, 3, dilation), Norm(channels), Swish(), Dense(channels, channels, gain=0.5))
        self._shortcut = shortcut

    def forward(self, x: Tensor) -> Tensor:
        spectral = self.spectral(x)
        total = spectral + self.temporal(spectral.mean(dim=2))[:, :, None]
        return (total + x if self._shortcut else total).relu()

    def emit(self, graph: Graph, x: str) -> str:
        spectral = self.spectral.emit(graph, x)
        mean = graph.op("Unsqueeze", graph.op("ReduceMean", spectral, [2], keepdims=0), [0])
        temporal = graph.op("Transpose", self.temporal.emit(graph, mean), perm=[1, 2, 0, 3])
        total = graph.op("Add", spectral, temporal)
        return graph.op("Relu", graph.op("Add", total, x) if self._shortcut else total)


def new_trunk() -> Chain:
    """It hears the last 2 s."""
    bands, width = _STEM_BANDS, _STEM_CHANNELS
    layers = [Stack(_STEM_HOPS), _Patches(), Dense(_STEM_HOPS * MELS // bands, width), Norm(width), Relu()]
    for channels, stride, dilation, count in _STAGES:
        layers += [Dense(width, channels), Norm(channels), Relu()]
        layers += [_Block(channels, bands, stride, dilation, shortcut=False)]
        bands, width = bands // stride, channels
        layers += [_Block(channels, bands, 1, dilation, shortcut=True) for _ in range(count - 1)]
    return Chain(*layers, _Flatten())

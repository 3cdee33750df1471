"""Causal layers. Each computes whole rows in torch (`forward`) and writes itself as streaming ONNX (`emit`).

Tensors are rows x time x channels in torch, and have a leading 1 in the graph. Every weight and statistic is exported
under its own name, so a retrain can start from an exported file.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from kws.training.networks.frontend import MELS, STRIDE
from kws.training.networks.graph import Graph

# Added after smoothing, so that the zeros of a new stream's state read as "no".
_PRIOR_LOGIT = -6.0


class Layer(nn.Module, ABC):
    def __call__(self, x: Tensor) -> Tensor:
        """torch's own, with types."""
        result: Tensor = super().__call__(x)
        return result

    @abstractmethod
    def emit(self, graph: Graph, x: str) -> str: ...


class Chain(Layer):
    def __init__(self, *layers: Layer) -> None:
        super().__init__()
        self._layers = layers
        for index, layer in enumerate(layers):
            self.add_module(str(index), layer)

    def forward(self, x: Tensor) -> Tensor:
        for layer in self._layers:
            x = layer(x)
        return x

    def emit(self, graph: Graph, x: str) -> str:
        layers = list(self._layers)
        while layers:
            match layers:
                case [Taps() as taps, Dense() as first, Relu(), Dense() as second, *layers]:
                    x = graph.block(x, taps, first, second)
                case [Dense() as first, Relu(), Dense() as second, *layers]:
                    x = graph.dense_pair(x, first, second)
                case [layer, *layers]:
                    x = layer.emit(graph, x)
        return x


class Residual(Chain):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)

    def emit(self, graph: Graph, x: str) -> str:
        return graph.op("Add", x, super().emit(graph, x))


class Relu(Layer):
    def forward(self, x: Tensor) -> Tensor:
        return x.relu()

    def emit(self, graph: Graph, x: str) -> str:
        return graph.op("Relu", x)


class Swish(Layer):
    def forward(self, x: Tensor) -> Tensor:
        return functional.silu(x)

    def emit(self, graph: Graph, x: str) -> str:
        return graph.op("Mul", x, graph.op("Sigmoid", x))


class Norm(Layer):
    """Batch normalisation of each place in the last axes, which have this shape."""

    _EPSILON = 1e-3  # far above what float16 loses of a small variance
    mean: Tensor
    variance: Tensor

    def __init__(self, *shape: int, gain: float = 1.0) -> None:
        super().__init__()
        self._shape, size = shape, math.prod(shape)
        self.scale, self.shift = nn.Parameter(torch.full((size,), gain)), nn.Parameter(torch.zeros(size))
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("variance", torch.ones(size))

    def forward(self, x: Tensor) -> Tensor:
        rows = x.reshape(-1, len(self.scale))
        normal = functional.batch_norm(
            rows, self.mean, self.variance, self.scale, self.shift, self.training, eps=self._EPSILON
        )
        return normal.view(x.shape)

    def emit(self, graph: Graph, x: str) -> str:
        """onnxruntime folds the statistics into one scale and one shift on loading."""
        deviation = graph.op("Sqrt", graph.op("Add", graph.weight(self.variance), self._EPSILON))
        scale = graph.op("Div", graph.weight(self.scale), deviation)
        shift = graph.op("Sub", graph.weight(self.shift), graph.op("Mul", graph.weight(self.mean), scale))
        scaled = graph.op("Mul", x, graph.op("Reshape", scale, self._shape))
        return graph.op("Add", scaled, graph.op("Reshape", shift, self._shape))


class Dense(Layer):
    def __init__(self, inputs: int, outputs: int, *, gain: float = 1.0) -> None:
        super().__init__()
        self.matrix = nn.Parameter(torch.randn(inputs, outputs) * gain / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor) -> Tensor:
        return functional.linear(x, self.matrix.T, self.bias)

    def emit(self, graph: Graph, x: str) -> str:
        return graph.dense(x, self)


class _Depthwise(torch.autograd.Function):
    """On a CPU, torch's gradient of a depthwise convolution takes twenty times as long as the convolution."""

    @staticmethod
    def forward(context: Any, x: Tensor, taps: Tensor, dilation: int) -> Tensor:
        context.save_for_backward(x, taps)
        context.dilation = dilation
        return _Depthwise._convolve(x, taps, dilation, padding=0)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        (x, taps), dilation, frames = context.saved_tensors, context.dilation, gradient.shape[1]
        by_tap = [(x.narrow(1, tap * dilation, frames) * gradient).sum(dim=(0, 1)) for tap in range(len(taps))]
        by_input = _Depthwise._convolve(gradient, taps.flip(0), dilation, padding=x.shape[1] - frames)
        return by_input, torch.stack(by_tap), None

    @staticmethod
    def _convolve(x: Tensor, taps: Tensor, dilation: int, *, padding: int) -> Tensor:
        image = x[:, None].permute(0, 3, 1, 2)  # channels last, which needs no copy and has the fast kernel
        filtered = functional.conv2d(image, taps.T[:, None, None], None, 1, (0, padding), (1, dilation), x.shape[2])
        return filtered.permute(0, 2, 3, 1)[:, 0]


def depthwise(x: Tensor, taps: Tensor, dilation: int) -> Tensor:
    """Filter each channel along the middle axis, with no padding."""
    filtered: Tensor = _Depthwise.apply(x, taps, dilation)  # type: ignore[no-untyped-call]
    return filtered


class Taps(Layer):
    """A depthwise filter over time."""

    def __init__(self, channels: int, width: int, dilation: int) -> None:
        super().__init__()
        self.taps = nn.Parameter(torch.randn(width, channels) / width**0.5)
        self.dilation = dilation

    def forward(self, x: Tensor) -> Tensor:
        padded = functional.pad(x, (0, 0, (len(self.taps) - 1) * self.dilation, 0))
        return depthwise(padded, self.taps, self.dilation)

    def emit(self, graph: Graph, x: str) -> str:
        return graph.taps(x, self)


class Stack(Layer):
    """Sets the last `width` mel frames side by side, once every STRIDE frames."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self._width = width

    def forward(self, x: Tensor) -> Tensor:
        return functional.pad(x, (0, 0, self._width - STRIDE, 0)).unfold(1, self._width, STRIDE).mT.flatten(2)

    def emit(self, graph: Graph, x: str) -> str:
        """`x` already has STRIDE mel frames side by side."""
        past = self._width // STRIDE - 1
        joined = graph.with_past(x, channels=STRIDE * MELS, past=past)
        earlier = [graph.op("Slice", joined, [start], [start - past], [2]) for start in range(past)]
        return graph.op("Concat", *earlier, x, axis=3)


class Smooth(Layer):
    """The mean of the last three logits, so that one odd frame is no detection."""

    _WIDTH = 3

    def forward(self, x: Tensor) -> Tensor:
        padded = functional.pad(x, (0, 0, self._WIDTH - 1, 0))
        return padded.unfold(1, self._WIDTH, 1).mean(dim=-1) + _PRIOR_LOGIT

    def emit(self, graph: Graph, x: str) -> str:
        joined = graph.with_past(x, channels=1, past=self._WIDTH - 1)
        # The pool takes the streams for its channels, and the time and the logits for its image.
        return graph.op("Add", graph.op("AveragePool", joined, kernel_shape=[self._WIDTH, 1]), _PRIOR_LOGIT)


def blocks(channels: int, dilations: Sequence[int]) -> list[Layer]:
    """Residual blocks: five taps over time, then two dense layers. Each starts out near the identity."""
    return [
        Residual(
            Taps(channels, 5, dilation), Dense(channels, 2 * channels), Relu(), Dense(2 * channels, channels, gain=0.3)
        )
        for dilation in dilations
    ]

"""The streaming graph with its blocks and dense layers in INT8, written in onnxruntime's own integer operators.

The front end and the sum that runs through the residual blocks stay float. Only what a layer reads is rounded.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from torch import Tensor

from kws.training.networks.graph import ONNXRUNTIME, DenseWeights, Graph, History, TapWeights

_MAX_WEIGHT = 63  # 7 bits: with 8, x86 processors without VNNI overflow
_MAX_TAP = 127  # a depthwise filter adds in 32 bits everywhere
_MAX_ACTIVATION = 255
_MAX_BIAS = 2**30
_MIN_SCALE = 1e-6  # of a channel that is never used
_NO_OFFSET = np.zeros((), np.int8)
_MIDDLE = np.array(128, np.uint8)


@dataclass(frozen=True, slots=True)
class Range:
    """Of what a layer reads. It always includes zero."""

    low: float = 0.0
    high: float = 0.0

    def including(self, values: Tensor) -> "Range":
        return Range(min(self.low, float(values.min())), max(self.high, float(values.max())))

    def rounding(self) -> tuple[float, NDArray[np.uint8]]:
        """The scale, and the byte that stands for zero."""
        scale = max((self.high - self.low) / _MAX_ACTIVATION, _MIN_SCALE)
        return scale, np.array(round(-self.low / scale), np.uint8)

    def centred_rounding(self) -> tuple[float, NDArray[np.uint8]]:
        return max(-self.low, self.high, _MIN_SCALE) / (_MAX_ACTIVATION - int(_MIDDLE)), _MIDDLE


class Int8Graph(Graph):
    def __init__(self, weights: Mapping[str, Tensor], ranges: Mapping[object, Range]) -> None:
        """`ranges` are by layer. A dense layer without one stays float."""
        super().__init__(weights, half=False)
        self._ranges = ranges
        self._rounded_histories: defaultdict[int, list[History]] = defaultdict(list)  # by their channels
        self._frame_count = ""

    def dense(self, x: str, layer: DenseWeights) -> str:
        if layer not in self._ranges:
            return super().dense(x, layer)
        return self._dense_to_float(self.op("QuantizeLinear", x, *self._ranges[layer].rounding()), layer)

    def dense_pair(self, x: str, first: DenseWeights, second: DenseWeights) -> str:
        return self._rounded_pair(self.op("QuantizeLinear", x, *self._ranges[first].rounding()), first, second)

    def block(self, x: str, taps: TapWeights, first: DenseWeights, second: DenseWeights) -> str:
        """Its history is kept as bytes, which are a quarter as much to copy."""
        width, channels = taps.taps.shape
        rounding = self._ranges[taps].centred_rounding()  # so that the zeros of a new stream's state are zeros
        past, past_name = (width - 1) * taps.dilation, f"rounded_past_{len(self._nodes)}"
        joined = self.op("Concat", past_name, self.op("QuantizeLinear", x, *rounding), axis=2)
        self._rounded_histories[channels].append(History(past_name, past, joined))
        self._frame_count = self._frame_count or self.op("Shape", x, start=2, end=3)
        kernel, scales = _rounded(taps.taps, _MAX_TAP)
        filtered = self.op(
            "QLinearConv",
            *(joined, *rounding, kernel.T[:, None, None], scales, _NO_OFFSET, *self._ranges[first].rounding()),
            domain=ONNXRUNTIME,
            channels_last=1,
            group=channels,
            dilations=[1, taps.dilation],
        )
        return self._rounded_pair(filtered, first, second)

    def finish(self, posteriors: str) -> onnx.ModelProto:
        """Histories of one width share a part of the state, and are turned into bytes and back together."""
        for channels, histories in self._rounded_histories.items():
            frames = sum(history.size for history in histories)
            part = self.state_part(frames * channels)
            rounded = self.op("QuantizeLinear", part.name, 1.0, _MIDDLE)
            self.split(self.op("Reshape", rounded, [1, -1, frames, channels]), histories, axis=2)
            part.next_name = self.op("DequantizeLinear", self._last_frames_of_each(histories), 1.0, _MIDDLE)
        return super().finish(posteriors)

    def _last_frames_of_each(self, histories: list[History]) -> str:
        """Each `next_name` here is the past and this call's frames. One Gather costs less than a Slice for each."""
        sizes = [history.size for history in histories]
        skipped = self.op("Mul", self._frame_count, np.repeat(np.arange(1, len(sizes) + 1), sizes))
        joined = self.op("Concat", *(history.next_name for history in histories), axis=2)
        kept = self.op("Gather", joined, self.op("Add", skipped, np.arange(sum(sizes))), axis=2)
        return self.op("Flatten", kept, axis=2)

    def _rounded_pair(self, rounded: str, first: DenseWeights, second: DenseWeights) -> str:
        """The first layer is a convolution, onnxruntime's fastest INT8 product. Rounding to a byte is its ReLU."""
        (scale, zero), (matrix, scales) = self._ranges[first].rounding(), _rounded(first.matrix, _MAX_WEIGHT)
        bias = np.rint(first.bias.detach().numpy() / (scale * scales)).clip(-_MAX_BIAS, _MAX_BIAS).astype(np.int32)
        hidden = self.op(
            "QLinearConv",
            *(rounded, scale, zero, matrix.T[:, :, None, None], scales, _NO_OFFSET),
            *(*self._ranges[second].rounding(), bias),
            domain=ONNXRUNTIME,
            channels_last=1,
        )
        return self._dense_to_float(hidden, second)

    def _dense_to_float(self, rounded: str, layer: DenseWeights) -> str:
        (scale, zero), (matrix, scales) = self._ranges[layer].rounding(), _rounded(layer.matrix, _MAX_WEIGHT)
        inputs = (rounded, matrix, scale, scales, zero, _NO_OFFSET, self.weight(layer.bias))
        return self.op("MatMulIntegerToFloat", *inputs, domain=ONNXRUNTIME)


def _rounded(weights: Tensor, limit: int) -> tuple[NDArray[np.int8], NDArray[Any]]:
    """With a scale for each column."""
    values = weights.detach().numpy()
    scales = np.maximum(np.abs(values).max(axis=0) / limit, _MIN_SCALE)
    return np.rint(values / scales).astype(np.int8), scales

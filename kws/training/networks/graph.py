"""Builds the streaming ONNX graph. Tensors are 1 x streams x time x channels, and all history is one row a stream.

A lone stream's cost is mostly the number of nodes. With four axes, a tensor is an image with its channels last, a
stream to a line, which each layer takes as it is.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any, Protocol, TypeAlias

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor

Value: TypeAlias = str | NDArray[Any] | Sequence[int] | float

ONNXRUNTIME = "com.microsoft"  # the domain of its own operators
_OPSETS, _IR_VERSION = {"": 18, ONNXRUNTIME: 1}, 9
_END = np.iinfo(np.int64).max


class DenseWeights(Protocol):
    @property
    def matrix(self) -> Tensor: ...  # inputs x outputs

    @property
    def bias(self) -> Tensor: ...


class TapWeights(Protocol):
    @property
    def taps(self) -> Tensor: ...  # width x channels

    @property
    def dilation(self) -> int: ...


@dataclass(slots=True)
class History:
    """What one call hands to the next: its name as it comes in, its length, and its name as it goes out."""

    name: str
    size: int
    next_name: str = ""


class Graph:
    """Values are known by name. The inputs are `samples` and `state`."""

    def __init__(self, weights: Mapping[str, Tensor], *, half: bool) -> None:
        """Weights keep their names in the file. With `half` they are stored, though not computed with, as float16."""
        self._weight_names = {id(weight): name for name, weight in weights.items()}
        self._half = half
        self._nodes: list[onnx.NodeProto] = []
        self._initializers: list[TensorProto] = []
        self._state_parts: list[History] = []

    def op(self, kind: str, *inputs: Value, **attributes: Any) -> str:
        """Add a node. An input that is not a name is a constant; floats are stored as float32."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        output = f"{kind}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def constant(self, value: NDArray[Any] | Sequence[int] | float) -> str:
        array, name = np.asarray(value), f"c{len(self._initializers)}"
        stored = array.astype(np.float32) if array.dtype.kind == "f" else array
        self._initializers.append(numpy_helper.from_array(stored, name))
        return name

    def weight(self, weight: Tensor) -> str:
        name, values = self._weight_names[id(weight)], weight.detach().numpy()
        self._initializers.append(numpy_helper.from_array(values.astype(np.float16) if self._half else values, name))
        return self.op("Cast", name, to=TensorProto.FLOAT) if self._half else name

    def taps(self, x: str, layer: TapWeights) -> str:
        """On x86, onnxruntime needs neither transposition."""
        width, channels = layer.taps.shape
        joined = self.with_past(x, channels=channels, past=(width - 1) * layer.dilation)
        kernel = self.op("Reshape", self.op("Transpose", self.weight(layer.taps)), [channels, 1, 1, width])
        image = self.op("Transpose", joined, perm=[0, 3, 1, 2])
        filtered = self.op("Conv", image, kernel, group=channels, dilations=[1, layer.dilation])
        return self.op("Transpose", filtered, perm=[0, 2, 3, 1])

    def dense(self, x: str, layer: DenseWeights) -> str:
        return self.op("Add", self.op("MatMul", x, self.weight(layer.matrix)), self.weight(layer.bias))

    def dense_pair(self, x: str, first: DenseWeights, second: DenseWeights) -> str:
        """Two dense layers with a ReLU between them. On plain rows, onnxruntime fuses each with its bias and ReLU."""
        rows = self.op("Gemm", self.op("Flatten", x, axis=3), self.weight(first.matrix), self.weight(first.bias))
        rows = self.op("Gemm", self.op("Relu", rows), self.weight(second.matrix), self.weight(second.bias))
        return self.by_stream(rows, len(second.bias))

    def block(self, x: str, taps: TapWeights, first: DenseWeights, second: DenseWeights) -> str:
        return self.dense_pair(self.taps(x, taps), first, second)

    def by_stream(self, rows: str, channels: int) -> str:
        """1 x streams x time x channels, from values that lie in that order. onnxruntime finds each shape once."""
        streams = self.op("Shape", "samples", end=1)
        return self.op("Reshape", rows, self.op("Concat", [1], streams, [-1, channels], axis=0))

    def with_past(self, x: str, *, channels: int, past: int) -> str:
        """`x` after so many earlier frames, which the state carries from call to call."""
        part = self.state_part(past * channels)
        joined = self.op("Concat", self.op("Reshape", part.name, [1, -1, past, channels]), x, axis=2)
        part.next_name = self.op("Flatten", self.op("Slice", joined, [-past], [_END], [2]), axis=2)
        return joined

    def samples_with_past(self, past: int) -> str:
        part = self.state_part(past)
        joined = self.op("Concat", part.name, "samples", axis=1)
        part.next_name = self.op("Slice", joined, [-past], [_END], [1])
        return joined

    def state_part(self, size: int) -> History:
        """So many more columns of the state. The caller names their next value."""
        self._state_parts.append(History(f"past_{len(self._state_parts)}", size))
        return self._state_parts[-1]

    def split(self, x: str, parts: Sequence[History], *, axis: int) -> None:
        inputs = [x, self.constant([part.size for part in parts])]
        self._nodes.append(helper.make_node("Split", inputs, [part.name for part in parts], axis=axis))

    def finish(self, posteriors: str) -> onnx.ModelProto:
        def declare(name: str, size: int | str) -> onnx.ValueInfoProto:
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["streams", size])

        size = sum(part.size for part in self._state_parts)
        self.split("state", self._state_parts, axis=1)
        outputs = [
            helper.make_node("Identity", [posteriors], ["posteriors"]),
            helper.make_node("Concat", [part.next_name for part in self._state_parts], ["next_state"], axis=1),
        ]
        nodes = _in_order(self._nodes + outputs)
        graph = helper.make_graph(
            nodes,
            "detector",
            [declare("samples", "samples"), declare("state", size)],
            [declare("posteriors", "frames"), declare("next_state", size)],
            self._initializers,
        )
        opsets = [helper.make_opsetid(domain, _OPSETS[domain]) for domain in sorted({node.domain for node in nodes})]
        return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)


def _in_order(nodes: list[onnx.NodeProto]) -> list[onnx.NodeProto]:
    """Each after those that it reads, as ONNX demands. The state can be split only once all its readers are known."""
    makers = {name: index for index, node in enumerate(nodes) for name in node.output}
    needs = {index: [makers[name] for name in node.input if name in makers] for index, node in enumerate(nodes)}
    return [nodes[index] for index in TopologicalSorter(needs).static_order()]

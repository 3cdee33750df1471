"""Builds the streaming ONNX graph. Tensors are streams x time x channels, and all history is one row a stream."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor

_OPSET, _IR_VERSION = 18, 9
_END = np.iinfo(np.int64).max


class Graph:
    """Values are known by name. The inputs are `samples` and `state`."""

    def __init__(self, weights: Mapping[str, Tensor], *, half: bool) -> None:
        """Weights keep their names in the file. With `half` they are stored, though not computed with, as float16."""
        self._weight_names = {id(weight): name for name, weight in weights.items()}
        self._half = half
        self._nodes: list[onnx.NodeProto] = []
        self._initializers: list[TensorProto] = []
        self._histories: list[str] = []
        self._state_size = 0

    def op(self, kind: str, *inputs: str | NDArray[Any] | Sequence[int] | float, **attributes: Any) -> str:
        """Add a node. An input that is not a name is a constant: float32 or int64."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{kind}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], output, **attributes))
        return output

    def weight(self, weight: Tensor) -> str:
        name, values = self._weight_names[id(weight)], weight.detach().numpy()
        self._initializers.append(numpy_helper.from_array(values.astype(np.float16) if self._half else values, name))
        return self.op("Cast", name, to=TensorProto.FLOAT) if self._half else name

    def unflatten(self, rows: str, *, like: str, axis: int = -1) -> str:
        """Give the rows back the axes that `like` has before this one."""
        return self.op("Reshape", rows, self.op("Concat", self.op("Shape", like, end=axis), [-1], axis=0))

    def with_past(self, value: str, frame: Sequence[int], past: int) -> str:
        """The value after so many earlier frames of this shape, which the state carries from call to call."""
        start, self._state_size = self._state_size, self._state_size + past * math.prod(frame)
        history = self.op("Reshape", self.op("Slice", "state", [start], [self._state_size], [1]), [0, past, *frame])
        joined = self.op("Concat", history, value, axis=1)
        self._histories.append(self.op("Flatten", self.op("Slice", joined, [-past], [_END], [1])))
        return joined

    def windows(self, value: str, frame: Sequence[int], *, width: int, stride: int = 1) -> str:
        """Streams x time/stride x width x `frame`: what a causal filter sees."""
        starts = self.op("Range", 0, self.op("Squeeze", self.op("Shape", value, start=1, end=2)), stride)
        indices = self.op("Add", self.op("Unsqueeze", starts, [1]), np.arange(width))
        return self.op("Gather", self.with_past(value, frame, width - stride), indices, axis=1)

    def finish(self, posteriors: str) -> onnx.ModelProto:
        def declare(name: str, size: int | str) -> onnx.ValueInfoProto:
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["streams", size])

        outputs = [
            helper.make_node("Identity", [posteriors], ["posteriors"]),
            helper.make_node("Concat", self._histories, ["next_state"], axis=1),
        ]
        graph = helper.make_graph(
            self._nodes + outputs,
            "detector",
            [declare("samples", "samples"), declare("state", self._state_size)],
            [declare("posteriors", "frames"), declare("next_state", self._state_size)],
            self._initializers,
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION)

    def _constant(self, value: NDArray[Any] | Sequence[int] | float) -> str:
        array, name = np.asarray(value), f"constant_{len(self._initializers)}"
        kind = np.float32 if array.dtype.kind == "f" else np.int64
        self._initializers.append(numpy_helper.from_array(array.astype(kind), name))
        return name

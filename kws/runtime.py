"""Opening an ONNX model."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


def open_session(model: Path | bytes) -> "InferenceSession":
    """One thread: at these sizes more of them cost more CPU than they save time. Scale by processes."""
    import onnxruntime  # 20 MB of memory, which a process that runs no model is spared

    onnxruntime.disable_telemetry_events()  # for a program that imported it before this package
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # errors reach the caller as exceptions
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

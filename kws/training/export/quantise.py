"""An INT8 copy of a detector. Its scales are fixed beforehand, so no stream affects another in a batch."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization

from kws.audio import SAMPLE_RATE, Samples, read_blocks
from kws.detector import Detector
from kws.errors import InputError
from kws.manifest import Manifest, Source
from kws.training.export import onnx_file
from kws.training.networks.frontend import FRAME
from kws.training.networks.network import new_network

_FILES_PER_SOURCE = 25
_LENGTH = 4 * SAMPLE_RATE // FRAME * FRAME
_PEAKS = (1.0, 0.1, 0.01)  # every file is heard loud, quiet and very quiet


class _Examples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, manifest: Manifest, state_size: int) -> None:
        self._clips, self._state = _calibration_audio(manifest), np.zeros((1, state_size), np.float32)

    def get_next(self) -> dict[str, Samples] | None:
        samples = next(self._clips, None)
        return None if samples is None else {"samples": samples[None], "state": self._state}


def quantise(model: Path, manifest: Manifest, out: Path) -> None:
    """The dense layers become INT8, with ranges from the manifest's audio. The front end and the state stay float."""
    card = Detector.load(model).card
    if out.exists() and out.samefile(model):
        raise InputError(f"{out} is the float model, which a retrain needs. Give the INT8 copy another name.")
    manifest = manifest.labelled(card.word)
    if not manifest.select(Source.POSITIVE):
        raise InputError(f"The audio must include clips of «{card.word}»: they drive the network furthest.")
    network = new_network(card.network)
    onnx_file.load_weights(network, model)
    graph = onnx_file.to_onnx(network, replace(card, precision="int8"), half=False)
    # The pre-processing that onnxruntime asks for would fold the Fourier basis into the file, and has nothing to fuse.
    quantization.quant_utils.add_pre_process_metadata(graph)
    dense = [node.name for node in graph.graph.node if node.op_type == "Gemm"]
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(graph, Path(folder) / "float.onnx")
        quantization.quantize_static(
            Path(folder) / "float.onnx",
            out,
            _Examples(manifest, graph.graph.input[1].type.tensor_type.shape.dim[1].dim_value),
            quant_format=quantization.QuantFormat.QDQ,
            op_types_to_quantize=["Gemm"],
            nodes_to_quantize=dense[:-1],  # the last is tiny, and its errors would go straight into the logit
            per_channel=True,
            reduce_range=True,  # 7-bit weights: with 8, x86 processors without VNNI overflow
            activation_type=quantization.QuantType.QUInt8,
            extra_options={"OpTypesToExcludeOutputQuantization": ["Gemm"]},  # only what a dense layer reads is rounded
        )


def _calibration_audio(manifest: Manifest) -> Iterator[Samples]:
    rng = np.random.default_rng(0)
    for source in Source:
        paths = sorted({segment.recording.path for segment in manifest.select(source)})
        for index in rng.permutation(len(paths))[:_FILES_PER_SOURCE]:
            samples = next(read_blocks(paths[index]))[:_LENGTH]
            for peak in _PEAKS:
                yield np.pad(samples * np.float32(peak / (np.abs(samples).max() + 1e-6)), (0, _LENGTH - len(samples)))

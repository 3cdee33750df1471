"""An INT8 copy of a detector. Its scales are fixed beforehand, so no stream affects another in a batch."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from kws.audio import SAMPLE_RATE, Samples, read_blocks
from kws.detector import Detector
from kws.errors import InputError
from kws.manifest import Manifest, Source
from kws.training.export import onnx_file
from kws.training.export.int8_graph import Int8Graph, Range
from kws.training.networks.frontend import FRAME, compress, mel_power
from kws.training.networks.layers import Dense, Layer, Taps
from kws.training.networks.network import new_network

_FILES_PER_SOURCE = 25
_LENGTH = 4 * SAMPLE_RATE // FRAME * FRAME
_PEAKS = (1.0, 0.1, 0.01)  # every file is heard loud, quiet and very quiet


def quantise(model: Path, manifest: Manifest, out: Path) -> None:
    """The network becomes INT8, with ranges from the manifest's audio. The front end stays float."""
    card = Detector.load(model).card
    if out.exists() and out.samefile(model):
        raise InputError(f"{out} is the float model, which a retrain needs. Give the INT8 copy another name.")
    manifest = manifest.labelled(card.word)
    if not manifest.select(Source.POSITIVE):
        raise InputError(f"The audio must include clips of «{card.word}»: they set the INT8 ranges.")
    network = new_network(card.network)
    onnx_file.load_weights(network, model)
    graph = Int8Graph(network.state_dict(keep_vars=True), _ranges(network, _calibration_audio(manifest)))
    out.write_bytes(onnx_file.emit_detector(graph, network, replace(card, precision="int8")).SerializeToString())


@torch.no_grad()
def _ranges(network: Layer, clips: Iterable[Samples]) -> dict[object, Range]:
    """Of what each layer reads, but the last: that is tiny, and its errors would go straight into the logit."""
    *layers, _ = (layer for layer in network.modules() if isinstance(layer, Dense | Taps))
    ranges: dict[object, Range] = dict.fromkeys(layers, Range())

    def widen(layer: Layer, inputs: tuple[Tensor]) -> None:
        ranges[layer] = ranges[layer].including(inputs[0])

    for layer in layers:
        layer.register_forward_pre_hook(widen)
    network.eval()
    for samples in clips:
        network(compress(mel_power(torch.from_numpy(samples)[None])))
    return ranges


def _calibration_audio(manifest: Manifest) -> Iterator[Samples]:
    rng = np.random.default_rng(0)
    for source in Source:
        paths = sorted({segment.recording.path for segment in manifest.select(source)})
        for index in rng.permutation(len(paths))[:_FILES_PER_SOURCE]:
            samples = next(read_blocks(paths[index]))[:_LENGTH]
            for peak in _PEAKS:
                yield np.pad(samples * np.float32(peak / (np.abs(samples).max() + 1e-6)), (0, _LENGTH - len(samples)))

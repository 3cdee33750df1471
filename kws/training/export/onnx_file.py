"""From torch to one streaming ONNX file, and back."""

import copy
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper

from kws.audio import Samples
from kws.card import METADATA_KEY, ModelCard
from kws.detector import Detector
from kws.errors import InputError
from kws.training.networks import frontend
from kws.training.networks.graph import Graph
from kws.training.networks.layers import Layer

_TOLERANCE = 2e-3  # on a posterior
_CHECK_CHUNK = 1000  # samples, which no frame divides


class ExportError(RuntimeError):
    pass


def to_onnx(network: Layer, card: ModelCard) -> onnx.ModelProto:
    network = copy.deepcopy(network).cpu()
    return emit_detector(Graph(network.state_dict(keep_vars=True), half=True), network, card)


def emit_detector(graph: Graph, network: Layer, card: ModelCard) -> onnx.ModelProto:
    logits = network.emit(graph, frontend.emit(graph))
    model = graph.finish(graph.op("Sigmoid", graph.op("Flatten", logits, axis=2)))
    onnx.helper.set_model_props(model, {METADATA_KEY: card.to_json()})
    return model


def to_detector(network: Layer, card: ModelCard) -> Detector:
    return Detector(to_onnx(network, card).SerializeToString())


@torch.no_grad()
def check(network: Layer, detector: Detector, samples: Samples) -> None:
    """Raise unless the detector, fed in small chunks, gives what torch gives for the whole of the samples."""
    stored = copy.deepcopy(network).cpu().half().float().eval()
    features = frontend.compress(frontend.mel_power(torch.from_numpy(samples)[None]))
    expected = stored(features)[0, :, 0].sigmoid().numpy()
    streamed = detector.scan(np.split(samples, range(_CHECK_CHUNK, len(samples), _CHECK_CHUNK)))
    if not (error := np.abs(streamed - expected).max()) <= _TOLERANCE:
        raise ExportError(f"The exported model's posteriors differ from torch's by {error:.2g}.")


def load_weights(network: Layer, path: Path) -> None:
    stored = {tensor.name: tensor for tensor in onnx.load(path).graph.initializer}
    try:
        network.load_state_dict(
            {name: torch.tensor(numpy_helper.to_array(stored[name])) for name in network.state_dict()}
        )
    except (KeyError, RuntimeError) as error:
        raise InputError(f"{path} does not hold this network's weights as floats.") from error

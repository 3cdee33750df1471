# ruff: noqa: E402
from pathlib import Path

import numpy as np
import pytest

from tests.needs import ROOT, need_module
from tests.sounds import take

torch = need_module("torch")

from kws import Detector
from kws.audio import read_audio
from kws.card import ModelCard
from kws.errors import InputError
from kws.manifest import Manifest, Recording, Segment, Source
from kws.models import STARTER
from kws.runtime import open_session
from kws.training.export import onnx_file
from kws.training.export.quantise import quantise
from kws.training.fitting.optimiser import Optimiser
from kws.training.networks import frontend
from kws.training.networks.graph import Graph
from kws.training.networks.layers import depthwise
from kws.training.networks.network import new_network
from kws.training.settings import NETWORKS

CARD = ModelCard(word="word", threshold=0.5, calibrated=False, network="any")


def lively(name, seed=0):
    """A random network whose posteriors move, so that a comparison of them means something."""
    torch.manual_seed(seed)
    network = new_network(name)
    with torch.no_grad():
        network(torch.randn(2, 40, 64))  # moves the statistics of batch normalisation
        *_, matrix, bias = network.parameters()
        matrix *= 20
        bias += 6
    return network


@pytest.mark.parametrize("name", NETWORKS)
def test_the_streaming_graph_equals_torch(name):
    detector = onnx_file.to_detector(lively(name), CARD)
    assert detector.posteriors(take(after_s=3)).std() > 0.03
    onnx_file.check(lively(name), detector, take(after_s=3))


def test_the_graphs_fft_gives_torchs_features():
    samples, graph = np.random.default_rng(0).uniform(-1, 1, (2, 3200)).astype(np.float32), Graph({}, half=False)
    samples[1] = 0.5 + 0.5 * np.sin(np.arange(3200) * 2 * np.pi * 25 / 400) + samples[1] / 100  # bins of residue 0
    session = open_session(graph.finish(graph.op("Flatten", frontend.emit(graph), axis=2)).SerializeToString())
    [features] = session.run(["posteriors"], {"samples": samples, "state": np.zeros((2, 240), np.float32)})
    expected = frontend.compress(frontend.mel_power(torch.from_numpy(samples)))
    np.testing.assert_allclose(features, expected.flatten(1), atol=1e-3)


def test_the_int8_graph_is_valid_small_and_follows_the_float_one(tmp_path):
    onnx, sample = need_module("onnx"), ROOT / "static/audio/sample.wav"
    word = Segment("a", Recording("a", sample), "a", Source.POSITIVE, "Акылай")
    quantise(STARTER, Manifest.of([word]), tmp_path / "int8.onnx")
    graph = onnx.load(tmp_path / "int8.onnx")
    onnx.checker.check_model(graph)
    assert len(graph.graph.node) < 160  # a lone stream's cost follows this number
    expected = Detector.load(STARTER).posteriors(read_audio(sample))
    streamed = Detector.load(tmp_path / "int8.onnx").scan(np.array_split(read_audio(sample), 100))
    assert expected.max() > 0.9
    np.testing.assert_allclose(streamed, expected, atol=0.1)


def test_a_file_of_version_0_1_runs_and_gives_its_weights():
    """A BC-ResNet with the weights of `lively`, in that version's graph."""
    path, network = Path(__file__).with_name("version-0.1.onnx"), new_network("bc-resnet")
    onnx_file.load_weights(network, path)
    assert Detector.load(path).posteriors(take(after_s=3)).std() > 0.03
    onnx_file.check(network, Detector.load(path), take(after_s=3))


def test_a_mismatch_with_torch_raises():
    with pytest.raises(onnx_file.ExportError, match="differ"):
        onnx_file.check(lively("distilled", seed=1), onnx_file.to_detector(lively("distilled"), CARD), take())


@pytest.mark.parametrize(("name", "other"), [NETWORKS, NETWORKS[::-1]])
def test_weights_come_back_from_an_exported_file_into_the_same_network_only(name, other, tmp_path):
    (tmp_path / "model.onnx").write_bytes(onnx_file.to_onnx(lively(name), CARD).SerializeToString())
    network = new_network(name)
    onnx_file.load_weights(network, tmp_path / "model.onnx")
    torch.testing.assert_close(network.state_dict(), lively(name).half().float().state_dict(), rtol=0, atol=0)
    with pytest.raises(InputError, match="does not hold"):
        onnx_file.load_weights(new_network(other), tmp_path / "model.onnx")


@pytest.mark.parametrize("dilation", [1, 3])
def test_the_hand_written_depthwise_gradient_is_right(dilation):
    x, taps = (torch.randn(shape, dtype=torch.double, requires_grad=True) for shape in ((2, 16, 3), (5, 3)))
    assert torch.autograd.gradcheck(depthwise, (x, taps, dilation))


def test_biases_take_the_steps_of_torchs_adam():
    ours, theirs = (torch.nn.Parameter(torch.linspace(-1, 2, 7)) for _ in range(2))
    optimiser, adam = Optimiser([ours], rate=0.1), torch.optim.Adam([theirs], 0.1, betas=(0.9, 0.98))
    for _ in range(5):
        (ours.square().sum() + theirs.square().sum()).backward()
        optimiser.step(0.2)
        adam.step()
        adam.zero_grad()
    torch.testing.assert_close(ours, theirs)

"""A tiny real campaign, spoken by espeak-ng, and the models trained on it. Each is made once."""

from dataclasses import replace

import pytest

from kws import Detector
from kws.models import STARTER_INT8
from kws.training.settings import Settings
from kws.training.synthesis import synthesise
from tests.needs import need_module


@pytest.fixture(scope="session")
def spoken(tmp_path_factory):
    """The folder and the manifest of some 150 clips for the word "banana"."""
    need_module("espeakng_loader")
    out = tmp_path_factory.mktemp("spoken")
    manifest = synthesise(
        word="banana", confusables=["bandana"], language="en", out=out, positives=54, engines=["espeak"], report=print
    )
    return out, manifest


@pytest.fixture(scope="session")
def trained(spoken, tmp_path_factory):
    """The model's path, its card, and the progress that was reported."""
    need_module("torch")
    from kws.training.pipeline import train

    out, reports = tmp_path_factory.mktemp("trained") / "banana.onnx", []
    card = train(spoken[1], Settings("banana", steps=80), out, reports.append)
    return out, card, reports


@pytest.fixture(scope="session")
def second_model(tmp_path_factory):
    """The starter, under the word "Second"."""
    onnx, path = need_module("onnx"), tmp_path_factory.mktemp("second") / "second.onnx"
    model = onnx.load(STARTER_INT8)
    onnx.helper.set_model_props(model, {"kws": replace(Detector.load().card, word="Second").to_json()})
    onnx.save(model, path)
    return path

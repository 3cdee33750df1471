import numpy as np
import pytest

from kws.errors import InputError
from kws.manifest import Manifest
from tests.needs import need_module


@pytest.fixture(scope="module")
def whisper(tmp_path_factory):
    """A folder with a real Whisper of the smallest usable size and random weights."""
    torch, transformers = need_module("torch"), need_module("transformers")
    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("whisper")
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 64}
    options = {f"{part}_{name}": size for part in ("encoder", "decoder") for name, size in sizes.items()}
    transformers.WhisperModel(transformers.WhisperConfig(d_model=160, **options)).save_pretrained(folder)
    transformers.WhisperFeatureExtractor().save_pretrained(folder)
    return str(folder)


def run(manifest, teacher, work, steps, network="distilled"):
    from kws.training.distillation.distil import distil

    reports = []
    out = work / "trunk.pt"
    distil(
        manifest, network=network, teacher_name=teacher, steps=steps, seed=0, work=work, out=out, report=reports.append
    )
    return [progress.loss for progress in reports if progress.loss is not None]


def test_the_trunk_learns_from_the_teacher_and_a_stopped_run_goes_on(spoken, whisper, tmp_path):
    import torch

    from kws.training.networks.network import new_network

    losses = run(spoken[1], whisper, tmp_path, steps=30)
    assert np.mean(losses[-5:]) < 0.95 * np.mean(losses[:3])
    new_network("distilled").trunk.load_state_dict(torch.load(tmp_path / "trunk.pt"))
    resumed = run(spoken[1], "no teacher is needed now", tmp_path, steps=32)
    assert len(resumed) == 2
    assert max(resumed) < 0.95 * np.mean(losses[:3])
    assert len(run(spoken[1], "nor for another network", tmp_path, steps=2, network="bc-resnet")) == 2
    new_network("bc-resnet").trunk.load_state_dict(torch.load(tmp_path / "trunk.pt"))


def test_too_little_speech_is_refused(spoken, whisper, tmp_path):
    with pytest.raises(InputError, match="needs 60 s"):
        run(Manifest(spoken[1].segments[:3]), whisper, tmp_path, steps=1)


def test_a_folder_without_whisper_is_refused(spoken, whisper, tmp_path):
    with pytest.raises(InputError, match="Cannot load the Whisper model"):
        run(spoken[1], str(tmp_path), tmp_path, steps=1)

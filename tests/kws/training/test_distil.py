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


def test_phones_are_found_where_they_are_although_transcripts_have_no_times():
    need_module("torch")
    from kws.training.data.audio_cache import Span
    from kws.training.distillation.phone_labels import label_phones
    from kws.training.distillation.transcripts import Transcript
    from kws.training.phonetics.phones import PHONES

    rng, truth, transcripts = np.random.default_rng(0), [], []
    for _ in range(400):
        said = rng.permutation(np.arange(1, 9))[:5]
        frames = [0] * 3 + np.repeat(said, rng.integers(1, 5, 5)).tolist() + [0] * 3
        transcripts.append(Transcript(Span(640 * len(truth), 640 * len(frames)), [PHONES[phone] for phone in said]))
        truth += frames
    features = (rng.normal(0, 1, (9, 32))[truth] + rng.normal(0, 0.5, (len(truth), 32))).astype(np.float16)
    labels = label_phones(features, transcripts, rng, lambda progress: None)
    assert np.mean(labels.argmax(axis=1) == truth) > 0.9


def test_transcripts_are_matched_to_files_by_the_end_of_their_paths(tmp_path):
    need_module("espeakng_loader")
    from kws.training.data.audio_cache import Span
    from kws.training.distillation.transcripts import Transcript, read_transcripts

    files = {tmp_path / "cat/a.wav": Span(0, 16000), tmp_path / "dog/a.wav": Span(16000, 32000)}
    rows = ["cat/a.wav\t\t\ten\tsee", "dog/a.wav\t0.5\t1\tipa\tˈqul", "dog/a.wav\t\t\txx\tno", "b.wav\t\t\ten\tno"]
    table = tmp_path / "said.tsv"
    table.write_text("\n".join(["File\tstart_s\tend_s\tlanguage\ttext", *rows]), encoding="utf-8-sig")
    assert read_transcripts(table, files) == [
        Transcript(Span(0, 16000), ["s", "i"]),
        Transcript(Span(24000, 8000), ["q", "u", "l"]),
    ]
    table.write_text("file\tstart_s\tend_s\tlanguage\ttext\ncat/a.wav\tsoon\t\ten\tsee")
    with pytest.raises(InputError, match="line 2"):
        read_transcripts(table, files)

"""Pretrains the trunk: from noisy, reverberant speech it learns to predict what Whisper makes of the clean speech."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kws.audio import SAMPLE_RATE, read_blocks
from kws.errors import InputError
from kws.manifest import Manifest, Source
from kws.progress import Progress, Report, portion
from kws.training.data.audio_cache import AudioCache, Span
from kws.training.data.augment import MAX_TEMPO, Augmenter
from kws.training.distillation import teacher
from kws.training.fitting.optimiser import Optimiser
from kws.training.networks.frontend import FRAME, MELS, STRIDE
from kws.training.networks.layers import Chain, Dense, Relu
from kws.training.networks.network import TRUNK_WIDTH, new_network, pick_device

_WINDOWS, _WINDOW_FRAMES, _ROWS = 32, 64, 4  # a step hears 32 windows of 2.6 s, joined into 4 rows
_LAG_FRAMES = 3  # the trunk answers 120 ms late, having heard how each sound ends
_RATES = {"distilled": 3e-3, "bc-resnet": 1e-2}  # normalised layers bear a higher rate
_DECAY = 0.05
_CHECKPOINT_STEPS = 250
_MIN_SPEECH_S = 60


def distil(
    manifest: Manifest, *, network: str, teacher_name: str, steps: int, seed: int, work: Path, out: Path, report: Report
) -> None:
    """Train a trunk on the manifest's speech, with its noise mixed in, and save its weights to `out`.

    `work` keeps the decoded speech, the teacher's targets (140 MB an hour together) and a checkpoint. A stopped run
    goes on from there, and so does another network's, whatever speech and teacher it is then given.
    """
    work.mkdir(parents=True, exist_ok=True)
    cache, targets_path = AudioCache(work / "speech.pcm"), work / "targets.npy"
    files = {segment.recording.path: segment.source is Source.NOISE for segment in manifest}
    if not targets_path.exists():
        whisper = teacher.Teacher(teacher_name)
        cache.truncate(0)
        for index, (path, is_noise) in enumerate(files.items()):
            report(Progress("Reading audio", 0.02 * index / len(files)))
            if not is_noise:
                cache.append(read_blocks(path))
        if len(cache) < _MIN_SPEECH_S * SAMPLE_RATE:
            raise InputError(f"There are {len(cache) // SAMPLE_RATE} s of speech; distilling needs {_MIN_SPEECH_S} s.")
        teacher.write_targets(whisper, cache, targets_path, portion(report, 0.02, 0.3))
    targets = np.load(targets_path, mmap_mode="r")
    cache.truncate(len(targets) * FRAME)
    speech = Span(0, len(cache))
    noise = [cache.append(read_blocks(path)) for path, is_noise in files.items() if is_noise]

    torch.manual_seed(seed)
    device, trunk = pick_device(), new_network(network).trunk
    student = Chain(trunk, Dense(TRUNK_WIDTH, 256), Relu(), Dense(256, teacher.COMPONENTS)).to(device)
    optimiser = Optimiser(student.parameters(), rate=_RATES[network], decay=_DECAY)
    checkpoint, first = work / f"{network}.pt", 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device)
        student.load_state_dict(saved["student"])
        optimiser.load_state_dict(saved["optimiser"])
        first = saved["step"]
    rng = np.random.default_rng([seed, first])
    augmenter = Augmenter(cache, noise=noise, speech=[speech], batches=steps, rng=rng)
    window_frames = int(_WINDOW_FRAMES * MAX_TEMPO) + 1
    for step in range(first, steps):
        starts = rng.integers(0, len(targets) - window_frames - 1, _WINDOWS)
        clean = np.stack([cache.read(Span(start * FRAME, window_frames * FRAME)) for start in starts])
        heard = augmenter(torch.from_numpy(clean), _WINDOW_FRAMES * STRIDE)
        known = torch.from_numpy(np.stack([targets[start : start + window_frames + 1] for start in starts])).float()
        wanted = _align(known, heard.positions)[:, :-_LAG_FRAMES].to(device)
        predicted = student(heard.features.view(_ROWS, -1, MELS).to(device)).view(_WINDOWS, _WINDOW_FRAMES, -1)
        loss = _loss(predicted[:, _LAG_FRAMES:], wanted)
        torch.autograd.backward(loss)
        optimiser.step(step / steps)
        report(Progress("Distilling", 0.3 + 0.7 * (step + 1) / steps, loss.item()))
        if (step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == steps:
            partial = checkpoint.with_suffix(".partial")
            torch.save(
                {"student": student.state_dict(), "optimiser": optimiser.state_dict(), "step": step + 1}, partial
            )
            partial.replace(checkpoint)
    torch.save({name: weight.half().cpu() for name, weight in trunk.state_dict().items()}, out)


def _align(targets: Tensor, positions: Tensor) -> Tensor:
    """The teacher's frames at the places where the student's frames fell, after the change of tempo."""
    places = (positions[:, STRIDE - 1 :: STRIDE] / FRAME - 1).clamp(min=0)
    rows, before = torch.arange(len(targets))[:, None], places.long()
    return targets[rows, before].lerp(targets[rows, before + 1], places.frac()[..., None])


def _loss(predicted: Tensor, wanted: Tensor) -> Tensor:
    cosine = functional.cosine_similarity(predicted, wanted, dim=-1).mean()
    return functional.smooth_l1_loss(predicted, wanted) - cosine + 1

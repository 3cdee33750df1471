"""Pretrains the trunk. From noisy, reverberant speech it learns to predict what Whisper makes of the clean speech, and
which phone is being said."""

import json
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from kws.audio import SAMPLE_RATE, read_blocks
from kws.errors import InputError
from kws.manifest import Manifest, Source
from kws.progress import Progress, Report, gettext_noop, portion
from kws.training.data.audio_cache import AudioCache, Span
from kws.training.data.augment import MAX_TEMPO, Augmenter
from kws.training.distillation import teacher
from kws.training.distillation.phone_labels import label_phones
from kws.training.distillation.transcripts import read_transcripts
from kws.training.fitting.optimiser import Optimiser
from kws.training.fitting.precision import run_fast
from kws.training.networks.frontend import FRAME, MELS, STRIDE
from kws.training.networks.layers import Chain, Dense, Relu
from kws.training.networks.network import TRUNK_WIDTH, new_network, pick_device
from kws.training.networks.trunk_file import load_trunk, save_trunk
from kws.training.phonetics.phones import PHONES

_WINDOWS, _WINDOW_FRAMES, _ROWS = 32, 64, 4  # a step hears 32 windows of 2.6 s, joined into 4 rows
_LAG_FRAMES = 3  # the trunk answers 120 ms late, having heard how each sound ends
_RATES = {"distilled": 2e-3, "bc-resnet": 1e-2}  # normalised layers bear a higher rate
_DECAY = 0.05
_PHONE_WEIGHT = 0.5
_CHECKPOINT_STEPS = 250
_MIN_SPEECH_S = 60


def distil(
    manifest: Manifest,
    *,
    network: str,
    teacher_name: str,
    steps: int,
    seed: int,
    work: Path,
    out: Path,
    report: Report,
    transcripts: Path | None = None,
    start: Path | None = None,
) -> None:
    """Train a trunk on the manifest's speech, with its noise mixed in, and save its weights to `out`.

    `work` keeps the decoded speech, its labels (150 MB an hour together) and a checkpoint. A stopped run goes on from
    there, and so does another network's, whatever speech and teacher it is then given.
    """
    work.mkdir(parents=True, exist_ok=True)
    cache = AudioCache(work / "speech.pcm")
    features = _whisper_features(manifest, teacher_name, cache, work, portion(report, 0, 0.27))
    phones = _phone_labels(features, transcripts, work, portion(report, 0.27, 0.3))
    cache.truncate(len(features) * FRAME)
    speech = Span(0, len(cache))
    noise = [cache.append(read_blocks(path)) for path in _files(manifest.select(Source.NOISE))]

    torch.manual_seed(seed)
    device, trunk = pick_device(), new_network(network).trunk
    if start:
        load_trunk(trunk, start)
    predictor = Chain(Dense(TRUNK_WIDTH, 256), Relu(), Dense(256, teacher.COMPONENTS))
    phone_layer = Dense(TRUNK_WIDTH, len(PHONES), gain=0.1)
    student = torch.nn.ModuleList([trunk, predictor, phone_layer]).to(device)
    phone_layer.requires_grad_(phones is not None)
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
        starts = rng.integers(0, len(features) - window_frames - 1, _WINDOWS)
        clean = np.stack([cache.read(Span(start * FRAME, window_frames * FRAME)) for start in starts])
        noisy = augmenter(torch.from_numpy(clean), _WINDOW_FRAMES * STRIDE)
        heard = run_fast(trunk, noisy.features.view(_ROWS, -1, MELS).to(device))
        heard = heard.reshape(_WINDOWS, _WINDOW_FRAMES, -1)[:, _LAG_FRAMES:]
        loss = _feature_loss(run_fast(predictor, heard), _labels_at(features, starts, noisy.positions).to(device))
        if phones is not None:
            wanted = _labels_at(phones, starts, noisy.positions).to(device)
            loss = loss + _PHONE_WEIGHT * functional.cross_entropy(phone_layer(heard).mT, wanted.mT)
        torch.autograd.backward(loss)
        optimiser.step(step / steps)
        report(Progress(gettext_noop("Distilling"), 0.3 + 0.7 * (step + 1) / steps, loss.item()))
        if (step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == steps:
            partial = checkpoint.with_suffix(".partial")
            torch.save(
                {"student": student.state_dict(), "optimiser": optimiser.state_dict(), "step": step + 1}, partial
            )
            partial.replace(checkpoint)
    save_trunk(trunk, out)


def _files(manifest: Manifest) -> list[Path]:
    return list(dict.fromkeys(segment.recording.path for segment in manifest))


def _whisper_features(
    manifest: Manifest, teacher_name: str, cache: AudioCache, work: Path, report: Report
) -> NDArray[np.float16]:
    if not (path := work / "targets.npy").exists():
        whisper, spans = teacher.Teacher(teacher_name), {}
        files = _files(Manifest.of(segment for segment in manifest if segment.source is not Source.NOISE))
        cache.truncate(0)
        for index, file in enumerate(files):
            report(Progress(gettext_noop("Reading audio"), 0.07 * index / len(files)))
            span = cache.append(read_blocks(file))
            spans[str(file.resolve())] = span.start, span.length
        if len(cache) < _MIN_SPEECH_S * SAMPLE_RATE:
            raise InputError(f"There are {len(cache) // SAMPLE_RATE} s of speech; distilling needs {_MIN_SPEECH_S} s.")
        (work / "files.json").write_text(json.dumps(spans))
        teacher.write_targets(whisper, cache, path, portion(report, 0.07, 1))
    features: NDArray[np.float16] = np.load(path, mmap_mode="r")
    return features


def _phone_labels(
    features: NDArray[np.float16], transcripts: Path | None, work: Path, report: Report
) -> NDArray[np.float16] | None:
    if not (path := work / "phones.npy").exists():
        if not transcripts:
            return None
        spans = {Path(file): Span(*span) for file, span in json.loads((work / "files.json").read_bytes()).items()}
        if not (said := read_transcripts(transcripts, spans)):
            raise InputError(f"No row of {transcripts} names one of the speech files, in a language that is known.")
        np.save(partial := work / "phones.partial.npy", label_phones(features, said, np.random.default_rng(0), report))
        partial.replace(path)
    labels: NDArray[np.float16] = np.load(path, mmap_mode="r")
    return labels


def _labels_at(labels: NDArray[np.float16], starts: NDArray[np.int64], positions: Tensor) -> Tensor:
    """The labels at the places where the trunk's frames fell, after the change of tempo. The last few are dropped."""
    places = (positions[:, STRIDE - 1 :: STRIDE] / FRAME - 1).clamp(min=0)[:, :-_LAG_FRAMES]
    before = starts[:, None] + places.long().numpy()
    earlier, later = (torch.from_numpy(labels[frames]).float() for frames in (before, before + 1))
    return earlier.lerp(later, places.frac()[..., None])


def _feature_loss(predicted: Tensor, wanted: Tensor) -> Tensor:
    cosine = functional.cosine_similarity(predicted, wanted, dim=-1).mean()
    return functional.smooth_l1_loss(predicted, wanted) - cosine + 1

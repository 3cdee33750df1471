"""What Whisper's encoder hears in clean speech: the targets that the trunk learns to predict."""

import tempfile
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import WhisperFeatureExtractor, WhisperModel

from kws.audio import SAMPLE_RATE, Samples
from kws.errors import InputError
from kws.progress import Progress, Report, gettext_noop
from kws.training.data.audio_cache import AudioCache, Span
from kws.training.fitting.precision import FAST_TYPE

COMPONENTS = 128
# Half of Whisper's own window takes a fifth less time, and the features keep a cosine of 0.96 with the full ones.
WINDOW = 15 * SAMPLE_RATE
_FRAMES = 375  # Whisper's 20 ms frames, averaged in pairs
# The mean over these 5 s around a frame is mostly the speaker and the microphone.
_CONTEXT_FRAMES = 125
_WINDOWS_FOR_STATISTICS = 400


class Teacher:
    def __init__(self, name: str) -> None:
        """`name` is a Whisper model on the Hugging Face hub, or a folder that holds one."""
        try:
            self._features = WhisperFeatureExtractor.from_pretrained(name)
            self._encoder = WhisperModel.from_pretrained(name, dtype=FAST_TYPE).encoder
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot load the Whisper model {name}: {error}") from error
        self.width: int = self._encoder.config.d_model

    @torch.no_grad()
    def encode(self, samples: Samples) -> Tensor:
        """Frames x width. The encoder's own `forward` accepts nothing but 30 s."""
        encoder = self._encoder
        mels = self._features(samples, sampling_rate=SAMPLE_RATE, padding="longest", return_tensors="pt")
        hidden = functional.gelu(encoder.conv2(functional.gelu(encoder.conv1(mels["input_features"].to(FAST_TYPE))))).mT
        hidden = hidden + encoder.embed_positions.weight[: hidden.shape[1]]
        for layer in encoder.layers:
            hidden = layer(hidden, None)
        frames: Tensor = encoder.layer_norm(hidden).float().reshape(-1, 2, self.width).mean(dim=1)
        return frames


def write_targets(teacher: Teacher, cache: AudioCache, out: Path, report: Report) -> None:
    """Save one row of principal components for every 40 ms of the cache. `out` appears only when it is complete."""
    windows = len(cache) // WINDOW
    partial = out.with_suffix(".partial")
    with tempfile.TemporaryFile(dir=out.parent) as file:
        encoded = np.memmap(file, np.float16, "w+", shape=(windows, _FRAMES, teacher.width))
        for index in range(windows):
            report(Progress(gettext_noop("Listening with Whisper"), index / windows))
            encoded[index] = teacher.encode(cache.read(Span(index * WINDOW, WINDOW))).numpy()
        sample = torch.tensor(encoded[:: -(-windows // _WINDOWS_FOR_STATISTICS)]).float()
        by_position = sample.mean(dim=0)
        projection = _principal_axes(_without_context(sample - by_position).flatten(0, 1))
        targets = np.lib.format.open_memmap(partial, "w+", np.float16, (windows * _FRAMES, COMPONENTS))
        for index in range(windows):
            frames = _without_context(torch.tensor(encoded[index : index + 1]) - by_position)
            targets[index * _FRAMES : (index + 1) * _FRAMES] = (frames[0] @ projection).numpy()
        targets.flush()
    partial.rename(out)


def _without_context(frames: Tensor) -> Tensor:
    means = functional.avg_pool1d(frames.mT, _CONTEXT_FRAMES, 1, _CONTEXT_FRAMES // 2, count_include_pad=False)
    return frames - means.mT


def _principal_axes(frames: Tensor) -> Tensor:
    """Width x components, whitened halfway so that the weak ones count too, with a mean variance of 1."""
    scale = frames.std(dim=0)
    variances, axes = torch.linalg.eigh((frames / scale).T.cov())
    projection: Tensor = axes[:, -COMPONENTS:] * variances[-COMPONENTS:] ** -0.25 / scale[:, None]
    return projection / (frames @ projection).std()

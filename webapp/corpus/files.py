"""A clip's audio and features in storage."""

import hashlib
import io
import secrets
from pathlib import Path

import numpy as np
from django.core.files.base import ContentFile
from numpy.typing import NDArray

from kws.audio import SAMPLE_RATE, Samples, decode, encode_wav
from webapp.corpus.models import Clip, speaker_folder
from webapp.storage.backend import read_whole, store


def describe_audio(clip: Clip, samples: Samples) -> bytes:
    """Fill in the clip's length and hash, and return the file to store."""
    wav = encode_wav(samples)
    clip.sha256, clip.duration_s = hashlib.sha256(wav).hexdigest(), len(samples) / SAMPLE_RATE
    return wav


def save_audio(clip: Clip, wav: bytes, *, speaker_key: str) -> None:
    """Call this before the row is committed, so that no row is ever without its file."""
    # Each attempt has a file of its own, so that a retry which is turned down can delete what it wrote.
    name = f"{speaker_folder(speaker_key)}/{clip.uid.hex}-{secrets.token_hex(4)}"
    clip.audio_name = store.save(f"{name}.wav", ContentFile(wav))


def load_audio(clip: Clip) -> Samples:
    return decode(io.BytesIO(read_whole(clip.audio_name)))


def save_features(clip: Clip, features: NDArray[np.float32]) -> None:
    file = io.BytesIO()
    np.save(file, features)
    store.save(clip.features_name, ContentFile(file.getvalue()))


def stored_features(audio: Path) -> NDArray[np.float32] | None:
    """Those beside this local audio file, if a worker has made them."""
    path = audio.with_suffix(".npy")
    return np.load(path) if path.exists() else None


def erase_features(clip: Clip) -> None:
    store.delete(clip.features_name)

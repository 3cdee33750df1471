"""Raw samples as devices send them, brought to 16 kHz mono."""

import io
from dataclasses import dataclass

import numpy as np
import soundfile

from kws.audio import MAX_CHANNELS, SAMPLE_RATE, Resampler, Samples, to_float, to_mono
from kws.errors import InputError

# Bytes in a sample, by libsndfile's name for its encoding.
WIDTHS = {"PCM_U8": 1, "ULAW": 1, "ALAW": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}


@dataclass(frozen=True, slots=True)
class PcmFormat:
    rate_hz: int = SAMPLE_RATE
    channels: int = 1
    encoding: str = "PCM_16"  # little-endian

    def __post_init__(self) -> None:
        if not 1 <= self.channels <= MAX_CHANNELS:
            raise InputError(f"The audio has {self.channels} channels; it must have from 1 to {MAX_CHANNELS}.")

    @property
    def frame_size(self) -> int:
        return self.channels * WIDTHS[self.encoding]


class PcmConverter:
    """For one stream, whose format may change from chunk to chunk."""

    def __init__(self) -> None:
        self._resampler = Resampler(SAMPLE_RATE)

    def push(self, data: bytes, pcm: PcmFormat) -> Samples:
        if len(data) % pcm.frame_size:
            raise InputError(f"A chunk must hold whole frames, which here have {pcm.frame_size} bytes.")
        mono = to_mono(_frames(data, pcm))
        if pcm.rate_hz == self._resampler.rate_hz:
            return self._resampler.push(mono)
        held_back, self._resampler = self.finish(), Resampler(pcm.rate_hz)
        return np.concatenate([held_back, self._resampler.push(mono)])

    def finish(self) -> Samples:
        """The last samples, which the resampler holds back."""
        return self._resampler.push(np.empty(0, np.float32), last=True)


def _frames(data: bytes, pcm: PcmFormat) -> Samples:
    if pcm.encoding == "PCM_16":  # nearly every stream, and libsndfile would double its cost
        return to_float(np.frombuffer(data, "<i2")).reshape(-1, pcm.channels)
    layout = {"samplerate": SAMPLE_RATE, "channels": pcm.channels, "subtype": pcm.encoding, "endian": "LITTLE"}
    frames: Samples = soundfile.read(io.BytesIO(data), dtype="float32", always_2d=True, format="RAW", **layout)[0]
    return frames

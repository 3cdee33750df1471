"""Recordings whose posteriors a test draws by hand."""

import numpy as np

from kws.audio import encode_wav
from kws.manifest import Recording


class Loudness:
    """Scores each tenth of a second by its level, so that a test can draw the posteriors that it wants."""

    frame_s, threshold = 0.1, 0.5

    def scan(self, blocks):
        return np.concatenate(list(blocks)).reshape(-1, 1600).max(axis=1)


def recording(path, seconds, peaks):
    samples = np.zeros(seconds * 16000, np.float32)
    for time_s, level in peaks.items():
        samples[int(time_s * 16000)] = level
    path.write_bytes(encode_wav(samples))
    return Recording(path.stem, path, "clean")

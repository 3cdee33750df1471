"""CPU per second of audio beside microWakeWord and openWakeWord: one thread, 80 ms chunks, front end included.

pip install pymicro-wakeword==2.5.0 openwakeword==0.4.0
python -m benchmarks.speed SPEECH_FILE [MODEL...]
"""

import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures, Model
from threadpoolctl import threadpool_limits

from kws import Detector
from kws.audio import SAMPLE_RATE, read_audio, to_pcm16

# isort: split
import openwakeword  # after kws, which turns onnxruntime's telemetry off

_SECONDS, _CHUNK, _BATCH, _ROUNDS = 20, 1280, 32, 7


def contenders(audio: NDArray[np.int16], models: list[str | None]) -> dict[str, tuple[Callable[[], object], int]]:
    """Each as a function that hears all the audio, and how many streams it hears it in."""
    chunks = list(audio.reshape(-1, _CHUNK))
    micro, frontend = MicroWakeWord.from_builtin(Model.ALEXA), MicroWakeWordFeatures()
    open_ = openwakeword.Model([openwakeword.models["alexa"]["model_path"]])
    found: dict[str, tuple[Callable[[], object], int]] = {
        "microWakeWord": (
            lambda: [
                micro.process_streaming(f) for chunk in chunks for f in frontend.process_streaming(chunk.tobytes())
            ],
            1,
        ),
        "openWakeWord": (lambda: [open_.predict(chunk) for chunk in chunks], 1),
    }

    def add(name: str, detector: Detector) -> None:
        stream, streams = detector.stream(), [detector.stream() for _ in range(_BATCH)]
        found[f"{name}, 1 stream"] = (lambda: [stream.push(chunk) for chunk in chunks], 1)
        found[f"{name}, {_BATCH} streams"] = (
            lambda: [detector.push_many(streams, [c] * _BATCH) for c in chunks],
            _BATCH,
        )
        found[f"{name}, a file"] = (lambda: detector.posteriors(audio), 1)

    for model in models:
        add(model or "starter", Detector.load(model))
    return found


def main(speech: str, *models: str) -> None:
    audio = np.resize(to_pcm16(read_audio(speech)), _SECONDS * SAMPLE_RATE)
    runs = contenders(audio, [None, *models])
    costs_ms: dict[str, list[float]] = {name: [] for name in runs}
    with threadpool_limits(1):
        for _ in range(_ROUNDS):  # in turns, so that a busy moment of the machine falls on all alike
            for name, (run, streams) in runs.items():
                start_s = time.process_time()
                run()
                costs_ms[name].append(1000 * (time.process_time() - start_s) / _SECONDS / streams)
    for name, costs in costs_ms.items():
        cost = statistics.median(costs)
        print(f"{name:44} {cost:6.2f} CPU-ms a second ({min(costs):.2f} to {max(costs):.2f}), {1000 / cost:5.0f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])

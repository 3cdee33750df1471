"""Scores microWakeWord's and openWakeWord's own "alexa" models by the same code as `kws evaluate`.

pip install pymicro-wakeword==2.5.0 openwakeword==0.4.0
python -m benchmarks.peers --data AUDIO/bench/alexa --speech AUDIO/bench/background
"""

import argparse
import copy
from collections.abc import Iterable

import numpy as np
from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures, Model

from kws.audio import SAMPLE_RATE, Samples, to_pcm16
from kws.cli.evaluate import describe
from kws.cli.options import add_audio, read_audio_options
from kws.evaluation.metrics import Posteriors
from kws.evaluation.scoring import DEFAULT_RATES, Scanner, score

# isort: split
import openwakeword  # after kws, which turns onnxruntime's telemetry off


class Micro:
    frame_s = 0.01

    def __init__(self) -> None:
        self._model = MicroWakeWord.from_builtin(Model.ALEXA)
        self.threshold: float = self._model.probability_cutoff

    def scan(self, blocks: Iterable[Samples]) -> Posteriors:
        self._model.reset()
        frontend = MicroWakeWordFeatures()
        frames = (frame for block in blocks for frame in frontend.process_streaming(to_pcm16(block).tobytes()))
        return np.array([self._model.process_streaming_prob(frame) for frame in frames], np.float32)


class Open:
    frame_s, threshold = 0.08, 0.5

    def __init__(self) -> None:
        self._model = openwakeword.Model([openwakeword.models["alexa"]["model_path"]])
        self._unused_frontend = self._model.preprocessor

    def scan(self, blocks: Iterable[Samples]) -> Posteriors:
        # Its `reset` leaves the audio buffers full, and a new front end takes long to fill with silence.
        self._model.reset()
        self._model.preprocessor = copy.copy(self._unused_frontend)
        self._model.preprocessor.raw_data_buffer = self._unused_frontend.raw_data_buffer.copy()
        samples, size = to_pcm16(np.concatenate(list(blocks))), round(self.frame_s * SAMPLE_RATE)
        chunks = samples[: len(samples) // size * size].reshape(-1, size)
        return np.array([max(self._model.predict(chunk).values()) for chunk in chunks], np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_audio(parser)
    manifest = read_audio_options(parser.parse_args(), "alexa")
    peers: dict[str, Scanner] = {"microWakeWord": Micro(), "openWakeWord": Open()}
    for name, peer in peers.items():
        scores = score(peer, manifest)
        print(f"\n{name}")
        for point in (*map(scores.at_rate, DEFAULT_RATES), scores.at(peer.threshold)):
            print(*describe(point), sep="\n", flush=True)


if __name__ == "__main__":
    main()

"""How many real words the recorder's listener captures whole, one to a clip.

python -m benchmarks.recorder KALDI_DIR [NOISE_FILE...]
"""

import json
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kws.audio import SAMPLE_RATE, Samples, read_audio, to_pcm16
from kws.formats import read_dataset
from webapp.corpus.recording.take_limits import take_limits

SNR_DB = 15
_PAUSE_S = 1.0  # added between the recordings, which have some silence of their own


@dataclass(frozen=True)
class Capture:
    words: int
    whole: int  # alone in a clip that the recorder keeps, or offers to keep
    asked_again: Counter[str]  # of those, how many it first asks to repeat, by reason
    stray: int  # clips kept with no word in them


def as_one_stream(folder: Path, noise: Samples | None = None) -> tuple[Samples, list[tuple[float, float]]]:
    """The recordings at their own levels, and where each word lies. Noise is `SNR_DB` under the nearest word."""
    parts, words, levels, position_s = [], [], [], 0.0
    for segment in read_dataset(folder):
        samples, end_s = read_audio(segment.recording.path), segment.end_s or 0
        parts.append(np.pad(samples, round(_PAUSE_S / 2 * SAMPLE_RATE)))
        levels.append(samples[round(segment.start_s * SAMPLE_RATE) : round(end_s * SAMPLE_RATE)].std())
        words.append((position_s + _PAUSE_S / 2 + segment.start_s, position_s + _PAUSE_S / 2 + end_s))
        position_s += len(parts[-1]) / SAMPLE_RATE
    stream = np.concatenate(parts)
    if noise is not None:
        gain = np.repeat(levels, [len(part) for part in parts]) / noise.std() * 10 ** (-SNR_DB / 20)
        stream = (stream + gain * np.resize(noise, len(stream))).astype(np.float32)
    return stream, words


def capture(stream: Samples, words: list[tuple[float, float]]) -> Capture:
    script = Path(__file__).with_name("listen.js")
    command = ["node", str(script), json.dumps(take_limits())]
    played = subprocess.run(command, input=to_pcm16(stream).tobytes(), stdout=subprocess.PIPE, check=True)
    whole, stray, asked_again = 0, 0, Counter[str]()
    for take in json.loads(played.stdout):
        inside = [(start, end) for start, end in words if start < take["end_s"] and end > take["start_s"]]
        if len(inside) == 1 and take["start_s"] <= inside[0][0] and inside[0][1] <= take["end_s"]:
            whole += 1
            asked_again.update(filter(None, [take["fault"]]))
        elif not take["fault"]:
            stray += 1
    return Capture(len(words), whole, asked_again, stray)


def main(folder: str, *noises: str) -> None:
    for noise in (None, *noises):
        found = capture(*as_one_stream(Path(folder), read_audio(noise) if noise else None))
        name = Path(noise).stem if noise else "quiet"
        print(
            f"{name:20} {found.whole}/{found.words} whole, {found.stray} stray, asked again: {dict(found.asked_again)}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])

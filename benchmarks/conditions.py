"""Puts clean clips into the four conditions of the bench, as a data set for `kws evaluate`.

    python benchmarks/conditions.py --data held-out-engine --speech DIR --noise DIR --out DIR

The rooms are simulated. Each condition becomes the `origin` of its clips.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from kws.audio import SAMPLE_RATE, encode_wav
from kws.cli.options import add_audio, read_audio_options
from kws.cli.progress import progress_bar
from kws.manifest import MANIFEST_NAME, Manifest, Recording
from kws.training.data.audio_cache import AudioCache
from kws.training.data.conditions import PADDING, in_conditions
from kws.training.data.corpus import load_corpus


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_audio(parser)
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    rng, segments = np.random.default_rng(0), []
    with tempfile.TemporaryDirectory() as folder, progress_bar() as report:
        corpus = load_corpus(read_audio_options(args), AudioCache(Path(folder) / "audio.pcm"), report)
        for index, clip in enumerate(corpus.positives + corpus.confusables + corpus.other_words):
            start_s, end_s = (PADDING + clip.start) / SAMPLE_RATE, (PADDING + clip.end) / SAMPLE_RATE
            for condition, samples in in_conditions(clip, corpus, rng):
                name = f"{index:05}-{condition}"
                recording = Recording(name, args.out / f"{name}.wav", condition, clip.segment.recording.synthetic)
                recording.path.write_bytes(encode_wav(samples))
                segments.append(replace(clip.segment, id=name, recording=recording, start_s=start_s, end_s=end_s))
    Manifest.of(segments).write(args.out / MANIFEST_NAME)


if __name__ == "__main__":
    main()

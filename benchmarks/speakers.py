"""How many speakers does a campaign need? Trains on the first few speakers of "alexa" and scores on the bench.

    python benchmarks/speakers.py AUDIO --speakers 5 10 20
    python benchmarks/speakers.py AUDIO --speakers 5 --new-install synthetic-alexa.onnx

AUDIO holds `train/` and `bench/`. With --new-install, those speakers' takes and as many takes of other words are
the only data, and training goes on from the given model.
"""

import argparse
import tempfile
from pathlib import Path

from kws import Detector
from kws.cli.evaluate import describe
from kws.cli.progress import progress_bar
from kws.evaluation.scoring import score
from kws.formats import read_dataset
from kws.manifest import Manifest, Source, Split
from kws.splits import arrival_order, assign_splits
from kws.training.pipeline import train
from kws.training.settings import Settings

WORD = "alexa"


def first_speakers(manifest: Manifest, count: int) -> Manifest:
    speakers = sorted({segment.speaker for segment in manifest}, key=arrival_order)[:count]
    return Manifest.of(segment for segment in manifest if segment.speaker in speakers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("audio", type=Path)
    parser.add_argument("--speakers", type=int, nargs="+", required=True)
    parser.add_argument("--new-install", type=Path, metavar="STARTER")
    args = parser.parse_args()
    everything = assign_splits(read_dataset(args.audio / "train", word=WORD))
    bench = read_dataset(args.audio / "bench/alexa", word=WORD) + read_dataset(args.audio / "bench/background")
    trainable = everything.select(Source.POSITIVE, split=Split.TRAIN)
    for count in args.speakers:
        positives = first_speakers(trainable, count)
        if args.new_install:
            others = assign_splits(read_dataset(args.audio / "train/other-words")).select(split=Split.TRAIN)
            rest = first_speakers(others, len(positives))  # each take there is its own speaker
        else:
            rest = Manifest.of(s for s in everything if s.source is not Source.POSITIVE or s.split is not Split.TRAIN)
        with tempfile.TemporaryDirectory() as folder, progress_bar() as report:
            model = Path(folder) / "model.onnx"
            card = train(positives + rest, Settings(WORD, starter=args.new_install), model, report)
            scores = score(Detector.load(model), bench)
        print(f"\n{card.real_speakers} speakers, {card.positives} takes")
        print(*describe(scores.at_rate(1)), *describe(scores.at(card.threshold)), sep="\n", flush=True)


if __name__ == "__main__":
    main()

"""How many people a model misses at its own threshold, by what the user gives `kws train`.

AUDIO is the folder that docs/benchmarks.md describes. Each run adds a line to WORK/results.jsonl, and is not repeated.
"""

import argparse
import json
import time
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path

import soundfile

from kws import Detector
from kws.audio import SAMPLE_RATE, read_audio
from kws.evaluation.scoring import score
from kws.formats import read_dataset
from kws.manifest import Manifest, Source
from kws.splits import assign_splits
from kws.training.pipeline import train
from kws.training.settings import Settings

# By the name of each word's bench folder.
WORDS = {
    "arabic-receive": Settings("استقبال", language="ar", pronunciations=("istiqˈbaːl",)),
    "arabic-enable": Settings("تفعيل", language="ar", pronunciations=("tafˈʕiːl",)),
    "arabic-ok": Settings("موافق", language="ar", pronunciations=("muˈwaːfiq",)),
    "arabic-options": Settings("خيارات", language="ar", pronunciations=("xijaːˈraːt",)),
    "alexa": Settings("alexa", language="en"),
    "computer": Settings("computer", language="en"),
}
# The speakers of a case, in either data set, and how many takes each gives.
TAKES = {
    "spelling": {},
    "one": {"s05": 10, "g11": 8},
    "three": dict.fromkeys(["s01", "s05", "s06"], 7),
    "nine": {f"g0{number}": 99 for number in range(9)},
}


def as_wav(folder: Path, kind: Source, work: Path) -> Manifest:
    """Background, decoded once for all the runs."""
    copy = work / "-".join(folder.parts[-2:])
    copy.mkdir(exist_ok=True)
    for file in folder.iterdir():
        if not (wav := copy / f"{file.stem}.wav").exists():
            soundfile.write(wav, read_audio(file), SAMPLE_RATE)
    return read_dataset(copy, background=kind)


def given(case: str, name: str, audio: Path, work: Path) -> Manifest:
    if case == "spelling":
        return Manifest()
    word, is_arabic = WORDS[name].word, name.startswith("arabic")
    clips = read_dataset(audio / "train" / ("arabic" if is_arabic else "alexa"), word=word)
    if case in TAKES:
        left, takes = Counter(TAKES[case]), []
        for take in clips.select(Source.POSITIVE):
            if left[take.speaker]:
                left[take.speaker] -= 1
                takes.append(replace(take, split=None))
        return Manifest.of(takes)
    if not is_arabic:
        for folder in ("other-words", "speech-commands"):
            clips += read_dataset(audio / "train" / folder, word=word)
        clips += as_wav(audio / "train/speech", Source.PODCAST, work) + as_wav(
            audio / "train/noise", Source.NOISE, work
        )
    return clips


def run(case: str, name: str, seed: int, audio: Path, work: Path) -> dict[str, object]:
    settings, model = replace(WORDS[name], seed=seed, cache=work / "cache"), work / f"{name}-{case}-{seed}.onnx"
    manifest, started = assign_splits(given(case, name, audio, work)), time.process_time()
    card = train(manifest, settings, model, lambda progress: None)
    cpu_s, detector = time.process_time() - started, Detector.load(model)
    background = as_wav(audio / "bench/background", Source.PODCAST, work)
    scores = score(detector, read_dataset(audio / "bench" / name, word=settings.word) + background)
    own = scores.at(card.threshold)
    result: dict[str, object] = {
        "real_speakers": card.real_speakers,
        "cpu_s": round(cpu_s),
        "own_threshold": asdict(own),
        "at_1_an_hour": asdict(scores.at_rate(1)),
    }
    if case == "all" and name.startswith("arabic"):
        others = score(detector, read_dataset(audio / "bench/arabic", word=settings.word)).negatives
        result["woken_by"] = Counter(trial.text for trial in others if trial.score > card.threshold)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("audio", type=Path, metavar="AUDIO")
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("--cases", nargs="+", choices=[*TAKES, "all"], required=True)
    parser.add_argument("--words", nargs="+", choices=list(WORDS), required=True)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    results = args.work / "results.jsonl"
    results.touch()
    for case in args.cases:
        for name in args.words:
            key = [name, case, args.seed]
            if key not in (json.loads(line)["run"] for line in results.read_text().splitlines()):
                line = json.dumps({"run": key} | run(case, name, args.seed, args.audio, args.work))
                with results.open("a") as file:
                    print(line, file=file)
                print(line)


if __name__ == "__main__":
    main()

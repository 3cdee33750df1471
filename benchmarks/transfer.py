"""Time and peak memory of importing, backing up and exporting many clips, through the commands.

python -m benchmarks.transfer CLIPS [SECONDS_EACH [FORMAT...]]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from kws.audio import SAMPLE_RATE, encode_wav

_CLIPS_PER_SPEAKER = 20


def make_speech_commands(folder: Path, clips: int, seconds: float) -> None:
    rng, length = np.random.default_rng(0), round(seconds * SAMPLE_RATE)
    noise = rng.normal(0, 0.1, clips + length).astype(np.float32)
    for number in range(clips):
        path = (
            folder
            / ("alexa", "cat", "bed", "happy")[number % 4]
            / f"s{number // _CLIPS_PER_SPEAKER}_nohash_{number}.wav"
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode_wav(noise[number : number + length]))


def timed(*arguments: str, **settings: str) -> None:
    start_s = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "manage.py", *arguments],
        stderr=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        env=os.environ | settings,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    wall_s, cpu_s = time.perf_counter() - start_s, usage.ru_utime + usage.ru_stime
    name = f"{arguments[0]:13} {Path(arguments[-1]).name:16}"
    print(
        f"{name} {wall_s:5.0f} s, {cpu_s:4.0f} CPU-s, {usage.ru_maxrss >> 10} MB",
        flush=True,
    )


def main(clips: str, seconds: str = "1", *formats: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["AKYLAI_DATA"] = f"{folder}/data"
        make_speech_commands(Path(folder, "set"), int(clips), float(seconds))
        timed("import_audio", f"{folder}/set", "--licence", "CC0-1.0", "--republish", "--word", "alexa")
        timed("verify")
        timed("backup", f"{folder}/backups")
        timed("restore", f"{folder}/backups", AKYLAI_DATA=f"{folder}/restored")
        for format in formats or ("kaldi", "webdataset", "speech-commands", "features"):
            timed("export_audio", "--format", format)


if __name__ == "__main__":
    main(*sys.argv[1:])

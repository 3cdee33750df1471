"""Listen to the microphone, and print each detection or run a command for it."""

import json
import math
import os
import subprocess
import sys
import threading
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator

import numpy as np

from kws.audio import SAMPLE_RATE, Samples
from kws.cli.models import add_models, load_models
from kws.devices.listening import Heard, Listener
from kws.devices.microphone import Microphone, list_microphones
from kws.errors import InputError

_METER_WIDTH, _METER_FLOOR_DB = 30, -60
_LONGEST_SILENCE = 3 * SAMPLE_RATE  # no working microphone gives exact zeros for so long


def add_arguments(parser: ArgumentParser) -> None:
    add_models(parser)
    parser.add_argument("--device", help="a microphone's number, or part of its name (default: the system's)")
    parser.add_argument("--list-devices", action="store_true", help="list the microphones and stop")
    parser.add_argument(
        "--run", metavar="COMMAND", help="a shell command to start at each detection, with $KWS_WORD and $KWS_SCORE"
    )
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each detection")


def run(args: Namespace) -> None:
    if args.list_devices:
        if not (microphones := list_microphones()):
            raise InputError("There is no microphone.")
        print(*microphones, sep="\n")
        return
    detectors, microphone = load_models(args), Microphone(args.device)
    _tell(f"Listening for {', '.join(f'«{name}»' for name in detectors)} on {microphone.name}. Ctrl-C stops it.")
    blocks = microphone.blocks(on_overflow=lambda: _tell("Some audio was lost: the machine is too busy."))
    try:
        for heard in Listener(detectors, threshold=args.threshold).hear(_metered(blocks)):
            _wipe_meter()
            print(_line(heard, as_json=args.json), flush=True)
            if args.run:
                threading.Thread(target=_run_command, args=(args.run, heard), daemon=True).start()
    finally:
        _wipe_meter()


def _line(heard: Heard, *, as_json: bool) -> str:
    if as_json:
        row = {"word": heard.word, "model": heard.name, "time_s": heard.time_s, "score": heard.score}
        return json.dumps(row, ensure_ascii=False)
    return f"{heard.time_s:.2f} s\t{heard.score:.3f}\t{heard.name}"


def _run_command(command: str, heard: Heard) -> None:
    """The word comes from a model file, so it is passed in the environment and never as part of the command."""
    environment = os.environ | {"KWS_WORD": heard.word, "KWS_SCORE": f"{heard.score:.3f}"}
    if status := subprocess.run(command, shell=True, env=environment, stdin=subprocess.DEVNULL, check=False).returncode:
        _tell(f"The command ended with status {status}.")


def _metered(blocks: Iterable[Samples]) -> Iterator[Samples]:
    """Draws the level on a terminal, and says once if the microphone is silent."""
    silent, is_terminal = 0, sys.stderr.isatty()
    for block in blocks:
        peak = float(np.abs(block).max(initial=0))
        if not peak and silent < _LONGEST_SILENCE <= silent + len(block):
            _tell("The microphone gives only silence. Is it muted, or does this program lack permission to use it?")
        silent = 0 if peak else silent + len(block)
        if is_terminal and len(block):
            level_db = max(20 * math.log10(peak), _METER_FLOOR_DB) if peak else _METER_FLOOR_DB
            bar = "#" * round(_METER_WIDTH * (1 - min(level_db, 0) / _METER_FLOOR_DB))
            print(f"\r[{bar:<{_METER_WIDTH}}] {level_db:3.0f} dB", end="", file=sys.stderr, flush=True)
        yield block


def _wipe_meter() -> None:
    if sys.stderr.isatty():
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def _tell(message: str) -> None:
    _wipe_meter()
    print(message, file=sys.stderr, flush=True)

"""The `kws` command. Each module adds one subcommand, and imports what is heavy only when it runs."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import Any

from kws import __version__, extras
from kws.cli import (
    baselines,
    convert,
    detect,
    distil,
    evaluate,
    features,
    fetch_speech,
    listen,
    quantise,
    split,
    spot,
    synth,
    train,
    wyoming,
)
from kws.errors import InputError

_COMMANDS = {
    "detect": detect,
    "listen": listen,
    "spot": spot,
    "wyoming": wyoming,
    "evaluate": evaluate,
    "train": train,
    "quantise": quantise,
    "synth": synth,
    "fetch-speech": fetch_speech,
    "distil": distil,
    "convert": convert,
    "split": split,
    "features": features,
    "baselines": baselines,
}


class _StoreOnce(argparse.Action):
    """argparse would drop the first of two files, words or lists in silence. A later number may override another."""

    _given: Any = None

    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None) -> None:
        if self._given not in (None, values) and not isinstance(values, int | float):
            advice = "give all its values after one" if isinstance(values, list) else "it takes only one value"
            raise argparse.ArgumentError(self, f"it is given twice; {advice}")
        self._given = values
        setattr(namespace, self.dest, values)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="kws", description="Train, measure and run wake word detectors.")
    parser.add_argument("--version", action="version", version=f"kws {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in _COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.register("action", None, _StoreOnce)
        module.add_arguments(command)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    # The threads of torch and scikit-learn otherwise spin as they wait, which is ten times slower once a core is taken.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    args = _parser().parse_args(argv)
    try:
        _COMMANDS[args.command].run(args)
    except InputError as error:
        problem = str(error)
    except BrokenPipeError:  # its reader has had enough, as in `kws listen | head -1`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python fails again as it flushes
        return 141
    except OSError as error:
        problem = f"{error.filename}: {error.strerror}." if error.filename else str(error)
    except ModuleNotFoundError as error:
        if not (advice := extras.advice(error, extra="distil" if args.command == "distil" else None)):
            raise
        problem = advice
    except KeyboardInterrupt:
        return 130
    else:
        return 0
    print(f"kws {args.command}: {problem}", file=sys.stderr)
    return 1

"""Write an INT8 copy of a detector, with its ranges measured on the given audio."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from kws.cli.options import add_audio, prepare_output, read_audio_options
from kws.detector import Detector
from kws.evaluation.fingerprint import Fingerprint
from kws.training.export.side_files import card_path, refuse_foreign_card, write_side_files


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    add_audio(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL")


def run(args: Namespace) -> None:
    from kws.training.export.quantise import quantise

    manifest = read_audio_options(args, Detector.load(args.model).word)
    fingerprint = Fingerprint.read(args.model)
    prepare_output(args.out)
    refuse_foreign_card(args.out)
    quantise(args.model, manifest, args.out)
    write_side_files(args.out, fingerprint)
    print(f"Wrote {args.out} ({args.out.stat().st_size // 1000} kB) and its card, {card_path(args.out)}.")
    print("Check its threshold with `kws evaluate`.")

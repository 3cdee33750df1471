"""Write an INT8 copy of a detector, with its ranges measured on the given audio."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from kws.cli.options import add_audio, prepare_output, read_audio_options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    add_audio(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL")


def run(args: Namespace) -> None:
    from kws.training.export.quantise import quantise

    manifest = read_audio_options(args)
    prepare_output(args.out)
    quantise(args.model, manifest, args.out)
    print(f"Wrote {args.out} ({args.out.stat().st_size // 1000} kB). Check its threshold with `kws evaluate`.")

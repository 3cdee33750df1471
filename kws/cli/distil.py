"""Pretrain a trunk from Whisper's encoder. One ships with the package, so a retrain never needs this."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from kws.cli.options import add_audio, prepare_output, read_audio_options
from kws.cli.progress import progress_bar
from kws.training.settings import NETWORKS


def add_arguments(parser: ArgumentParser) -> None:
    add_audio(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="TRUNK")
    parser.add_argument("--work", type=Path, required=True, metavar="DIR", help="a stopped run goes on from here")
    parser.add_argument(
        "--teacher", default="openai/whisper-base", help="a hub name or a folder (default: %(default)s)"
    )
    parser.add_argument("--transcripts", type=Path, metavar="FILE", help="what is said, so that it learns phones too")
    parser.add_argument("--trunk", type=Path, help="a trunk to go on from (default: random weights)")
    parser.add_argument("--network", choices=NETWORKS, default=NETWORKS[0])
    parser.add_argument("--steps", type=int, default=21000, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0)


def run(args: Namespace) -> None:
    from kws.training.distillation.distil import distil

    manifest = read_audio_options(args)
    prepare_output(args.out)
    with progress_bar() as report:
        distil(
            manifest,
            network=args.network,
            teacher_name=args.teacher,
            steps=args.steps,
            seed=abs(args.seed),
            work=args.work,
            out=args.out,
            report=report,
            transcripts=args.transcripts,
            start=args.trunk,
        )
    print(f"Wrote {args.out}. Train from it with: kws train --network {args.network} --trunk {args.out} ...")

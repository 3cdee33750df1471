"""Train a detector for a word and write it as one ONNX file. What is not given is synthesised."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from kws.card import ModelCard
from kws.cli.options import add_audio, prepare_output, read_audio_options
from kws.cli.progress import progress_bar
from kws.cli.synth import add_pronunciation
from kws.errors import InputError
from kws.evaluation.fingerprint import fingerprint_of
from kws.manifest import Manifest, Source, Split
from kws.models import STARTER
from kws.splits import assign_splits
from kws.training.export.side_files import refuse_foreign_card, write_side_files
from kws.training.settings import NETWORKS, Settings


def add_arguments(parser: ArgumentParser) -> None:
    defaults = Settings("word")
    parser.add_argument("--word", required=True)
    add_pronunciation(parser)
    add_audio(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL")
    parser.add_argument("--network", choices=NETWORKS, default=defaults.network)
    parser.add_argument("--steps", type=int, default=defaults.steps, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=defaults.seed)
    parser.add_argument(
        "--false-alarms",
        type=float,
        default=defaults.false_alarms_per_hour,
        metavar="PER_HOUR",
        help="the rate that the threshold is set for (default: %(default)s)",
    )
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--starter", type=Path, metavar="MODEL", help="a model of this word and network to go on from")
    start.add_argument("--no-starter", action="store_true", help="for «Акылай»: do not go on from the shipped starter")
    parser.add_argument("--trunk", type=Path, help="from `kws distil` (default: the network's shipped one)")
    parser.add_argument(
        "--no-voices", action="store_true", help="learn the word from the given clips alone, and download nothing"
    )
    parser.add_argument("--cache", type=Path, metavar="DIR", help="keeps synthetic speech (default: ~/.cache/akylai)")


def run(args: Namespace) -> None:
    from kws.training.pipeline import check, train
    from kws.training.supplies import complete

    settings = _settings(args)
    starter = settings.starter if settings.matching_starter(chosen=bool(args.starter)) else None
    given = assign_splits(read_audio_options(args, args.word, required=False, confusables=args.confusables))
    check(given, settings)
    prepare_output(args.out)
    refuse_foreign_card(args.out)
    with progress_bar() as report:
        manifest = complete(given, settings, report)
    fingerprint = fingerprint_of(manifest, starter=starter)
    with progress_bar() as report:
        card = train(manifest, settings, args.out, report)
    write_side_files(args.out, fingerprint)
    print(f"Wrote {args.out}: «{card.word}», {card.steps} steps from the {card.started_from}.")
    print(*_summary(card, manifest), sep="\n")


def _settings(args: Namespace) -> Settings:
    if args.starter and args.trunk:
        raise InputError("Give --starter or --trunk, not both: a starter has its own trunk.")
    return Settings(
        args.word,
        steps=args.steps,
        seed=args.seed,
        network=args.network,
        false_alarms_per_hour=args.false_alarms,
        starter=None if args.no_starter or args.trunk else args.starter or STARTER,
        trunk=args.trunk,
        language=args.language or "",
        pronunciations=tuple(args.pronunciation),
        confusables=tuple(args.confusables),
        synthesise=not args.no_voices,
        cache=args.cache,
    )


def _summary(card: ModelCard, manifest: Manifest) -> list[str]:
    lines = [
        f"It learnt the word from {card.positives} clips; real speakers: {card.real_speakers}, "
        f"synthetic voices: {card.synthetic_voices}.",
        f"It learnt what to ignore from {card.background_hours:.1f} h of real background "
        f"and {card.synthetic_background_hours:.1f} h of synthetic speech.",
        f"The threshold is {card.threshold:.4f}.",
    ]
    if not card.calibrated:
        hours = 3 / card.target_false_alarms_per_hour  # a third of it is held out
        lines[-1] += f" It is uncalibrated: to measure its false alarms, give {hours:g} h of real speech with --speech."
    if card.validation and not card.validation.synthetic:
        missed = card.validation.miss_rate
        lines.append(
            f"On validation ({card.validation.positives} real clips in four conditions) it missed {missed.value:.1%} "
            f"({missed.low:.1%} to {missed.high:.1%})."
        )
    elif any(not take.recording.synthetic for take in manifest.select(Source.POSITIVE, split=Split.TRAIN)):
        lines.append("Too few real takes were held out for validation, so it is not known how many people it misses.")
    else:
        lines.append("It has not been measured on any person. A few real takes (--takes) make it much better.")
    return lines

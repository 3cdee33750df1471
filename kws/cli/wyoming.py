"""Serve a detector to Home Assistant over the Wyoming protocol."""

import asyncio
from argparse import ArgumentParser, Namespace
from pathlib import Path

from kws.cli.options import add_threshold, check_threshold
from kws.detector import Detector


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--model", type=Path, help="an ONNX detector (default: the «Акылай» starter)")
    parser.add_argument("--uri", default="tcp://127.0.0.1:10400", help="where to listen (default: %(default)s)")
    add_threshold(parser)


def run(args: Namespace) -> None:
    from kws.devices.wyoming_server import serve

    check_threshold(args)
    detector = Detector.load(args.model)
    asyncio.run(serve(detector, uri=args.uri, threshold=args.threshold))

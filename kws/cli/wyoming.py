"""Serve detectors to Home Assistant over the Wyoming protocol."""

import asyncio
from argparse import ArgumentParser, Namespace

from kws.cli.models import add_models, load_models


def add_arguments(parser: ArgumentParser) -> None:
    add_models(parser)
    parser.add_argument("--uri", default="tcp://127.0.0.1:10400", help="where to listen (default: %(default)s)")
    parser.add_argument("--zeroconf", action="store_true", help="announce it, so that Home Assistant finds it")


def run(args: Namespace) -> None:
    from kws.devices.wyoming_server import serve

    asyncio.run(serve(load_models(args), uri=args.uri, threshold=args.threshold, zeroconf=args.zeroconf))

from argparse import ArgumentParser
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from kws.cli.progress import progress_bar
from kws.formats import stream_dataset
from kws.formats.shared.archives import unpacked
from kws.manifest import Source
from kws.progress import Progress
from webapp.campaigns.words import find_or_create_word
from webapp.corpus.imports.importing import import_segments
from webapp.jobs.commands import SiteCommand


class Command(SiteCommand):
    help = "Import Kaldi, Speech Commands, WebDataset or Common Voice data, or plain background speech or noise."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "paths", nargs="+", type=Path, metavar="PATH", help="a data set, a folder of them, or an archive"
        )
        parser.add_argument("--word", required=True, help="the wake word; it is created if the site lacks it")
        parser.add_argument(
            "--background",
            choices=["speech", "noise"],
            help="what unlabelled audio is (default: noise in a folder whose name says so, otherwise speech)",
        )
        parser.add_argument("--licence", default="", help="the audio's licence, such as CC0-1.0")
        parser.add_argument("--language", help="a new wake word's language (default: en for Latin letters, else ky)")

    def handle(self, *, paths: list[Path], word: str, background: str | None, licence: str, **options: Any) -> None:
        source = {"speech": Source.PODCAST, "noise": Source.NOISE, None: None}[background]
        with ExitStack() as stack:
            folders = [stack.enter_context(unpacked(path)) for path in paths]
            segments = chain.from_iterable(stream_dataset(folder, background=source, word=word) for folder in folders)
            first = next(segments)  # a path that cannot be read leaves no new wake word behind
            wake_word, created = find_or_create_word(word, language=options["language"])
            if created:
                self.stdout.write(f"Created the wake word «{wake_word}».")
            show = stack.enter_context(progress_bar())
            report = import_segments(
                chain([first], segments),
                word=wake_word,
                licence=licence,
                progress=lambda done: show(Progress("Importing", done)),
            )
        self.stdout.write(str(report))
        if not (report.added or report.known):
            raise CommandError("Nothing could be imported.")

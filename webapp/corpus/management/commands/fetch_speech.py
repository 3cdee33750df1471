from argparse import ArgumentParser
from typing import Any

from kws import fleurs
from webapp.campaigns.words import find_word
from webapp.commands import SiteCommand
from webapp.corpus.imports.jobs import start_fetching_speech


class Command(SiteCommand):
    help = "Download ordinary speech in a wake word's language (FLEURS), and import it as background."
    needs_site = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--word", help="needed if the site has several")
        parser.add_argument("--hours", type=float, default=fleurs.DEFAULT_HOURS, help="default: %(default)s")

    def handle(self, *, word: str | None, hours: float, **options: Any) -> None:
        self.follow(start_fetching_speech(find_word(word), hours=hours))

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from kws.errors import InputError
from kws.training.settings import NETWORKS
from webapp.campaigns.words import find_word
from webapp.commands import SiteCommand
from webapp.storage.backend import store
from webapp.training.models import TrainedModel
from webapp.training.promotion import put_live
from webapp.training.retraining import start_retrain
from webapp.training.serving import Choice


class Command(SiteCommand):
    help = "Retrain a wake word's detector on its accepted clips. A worker does it; if none is running, this command."
    needs_site = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--word", help="the wake word, if the site has several")
        parser.add_argument("--live", action="store_true", help="put the model live, whatever the gate says")
        parser.add_argument("--out", type=Path, help="also save the model to this file")
        parser.add_argument("--steps", type=int)
        parser.add_argument("--seed", type=int)
        parser.add_argument("--network", choices=NETWORKS)

    def handle(self, *, word: str | None, live: bool, out: Path | None, **options: Any) -> None:
        if out and (out.is_dir() or not out.parent.is_dir()):
            raise InputError(f"{out} must name a file in a folder that exists.")
        wake_word = find_word(word)
        settings = {name: options[name] for name in ("steps", "seed", "network") if options[name] is not None}
        job, created = start_retrain(wake_word, **settings)
        if not created:
            self.stdout.write(f"«{wake_word}» is being retrained already. Following that job, with its own settings.")
        model = TrainedModel.objects.get(job=self.follow(job, cancel_on_interrupt=created))
        if live:
            put_live(wake_word, model)
            self.stdout.write(f"{model} is live.")
        if out:
            out.write_bytes(Choice.of(model).read(int8=False))
        self.stdout.write(f"File: {out or store.address(model.file_name)}")

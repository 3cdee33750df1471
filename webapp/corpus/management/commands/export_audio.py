import shutil
import tarfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from kws.errors import InputError
from kws.formats.exporting import require_empty
from kws.formats.shared.tar_streams import files_in
from webapp.campaigns.words import find_word
from webapp.commands import SiteCommand
from webapp.corpus.choices import DEFAULT_LICENCE, EXPORT_FORMATS
from webapp.corpus.exports import contents
from webapp.corpus.exports.job import start_export
from webapp.corpus.models import Export
from webapp.storage.backend import open_stream, store


class Command(SiteCommand):
    help = "Export a wake word's clips. By default: the accepted ones that may be published."
    needs_site = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--word", help="the wake word, if the site has several")
        parser.add_argument("--format", "--to", choices=EXPORT_FORMATS, required=True)
        parser.add_argument("--out", type=Path, help="also unpack a copy here, which a withdrawal cannot erase")
        parser.add_argument(
            "--licence", default=DEFAULT_LICENCE, help="of volunteers' recordings (default: %(default)s)"
        )
        scope = parser.add_mutually_exclusive_group()
        scope.add_argument("--publish", action="store_true", help="make it the next public release")
        scope.add_argument("--internal", action="store_true", help="every accepted clip; it is logged")

    def handle(self, *, word: str | None, out: Path | None, publish: bool, **options: Any) -> None:
        if out:
            require_empty(out)
        chosen = {name: options[name] for name in ("format", "internal", "licence")}
        export = Export.objects.get(job=self.follow(start_export(find_word(word), made_by="command line", **chosen)))
        if not export.file_name:
            raise InputError("Someone in the export withdrew just as it was finished. Run the command again.")
        if publish:
            self.stdout.write(f"Release {contents.publish(export)}: {settings.SITE_URL}{export.get_absolute_url()}")
        if out:
            _unpack(export, out)
        self.stdout.write(f"Wrote {out or store.address(export.file_name)}")


def _unpack(export: Export, out: Path) -> None:
    with open_stream(export.file_name) as file, tarfile.open(fileobj=file, mode="r|") as archive:
        for name, content, _size in files_in(archive):
            target = out / name.partition("/")[2]
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as copy:
                shutil.copyfileobj(content, copy)

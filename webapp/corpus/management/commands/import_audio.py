from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from kws.cli.progress import progress_bar
from kws.errors import InputError
from kws.formats.folder import UnlabelledError
from kws.formats.shared.archives import is_archive, unpacked, without_wrapper
from kws.manifest import Segment, Source
from kws.progress import Progress
from webapp.campaigns.models import WakeWord
from webapp.campaigns.words import find_or_create_word
from webapp.commands import SiteCommand
from webapp.corpus.imports.importing import import_audio, read_audio, what_was_kept
from webapp.corpus.imports.report import ImportReport, storable
from webapp.corpus.models import Origin

_BACKGROUND = {"speech": Source.PODCAST, "noise": Source.NOISE}
_Input = tuple[Path, Source | None]  # with what the user says its unlabelled audio is


class Command(SiteCommand):
    help = "Import takes of the word, a Kaldi, Speech Commands, WebDataset or Common Voice data set, or background."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "paths", nargs="*", type=Path, metavar="PATH", help="a data set, a folder of them, or an archive"
        )
        parser.add_argument(
            "--takes",
            nargs="+",
            action="extend",
            default=[],
            type=Path,
            metavar="DIR",
            help="recordings of the wake word, one to a file, under any names; a subfolder is a speaker",
        )
        parser.add_argument("--word", required=True, help="the wake word; it is created if the site lacks it")
        parser.add_argument(
            "--background",
            choices=list(_BACKGROUND),
            help="what unlabelled audio is (default: noise in a folder whose name says so, otherwise speech)",
        )
        parser.add_argument("--name", help="the import's name in the console (default: the names of the paths)")
        parser.add_argument("--licence", default="", help="the audio's licence, such as CC0-1.0")
        parser.add_argument("--credit", default="", help="who made the audio, for a release's data card")
        parser.add_argument("--republish", action="store_true", help="let public releases hold this audio")
        parser.add_argument("--language", help="a new wake word's language (default: the likeliest for its letters)")

    def handle(self, *, paths: list[Path], takes: list[Path], background: str | None, **options: Any) -> None:
        inputs: list[_Input] = [(path, _BACKGROUND.get(background or "")) for path in paths]
        inputs += [(Path(path), Source.POSITIVE) for path in takes]
        if not inputs:
            raise CommandError("Give a PATH to import, or --takes DIR.")
        terms = {name: options[name] for name in ("licence", "credit", "republish")}
        name = options["name"] or ", ".join(path.resolve().name for path, _ in inputs)[:200]
        origin = Origin(name=storable(name), **terms)
        for field in ("name", "licence", "credit"):
            if len(getattr(origin, field)) > (limit := getattr(Origin, field).field.max_length):
                raise CommandError(f"--{field} may have {limit} characters at most.")
        origin.wake_word, created = find_or_create_word(options["word"], language=options["language"])
        try:
            self._import(inputs, origin, background_is_stated=background is not None)
        finally:
            word = origin.wake_word
            if created and not word.clips.exists():
                word.delete()  # audio that cannot be imported leaves no new wake word behind
            elif created:
                self.stdout.write(f"Created the wake word «{word}», in the language {word.language}.")

    def _import(self, inputs: list[_Input], origin: Origin, *, background_is_stated: bool) -> None:
        report = ImportReport()
        try:
            with ExitStack() as stack:
                show = stack.enter_context(progress_bar())
                import_audio(
                    _read(inputs, origin.wake_word, report, stack),
                    origin=origin,
                    report=report,
                    progress=lambda done: show(Progress("Importing", done)),
                    background_is_stated=background_is_stated,
                )
        except UnlabelledError as error:
            raise InputError(str(error).replace("--speech or --noise", "--background speech or noise")) from error
        except BaseException:
            self.stderr.write(what_was_kept(origin))
            raise
        self.stdout.write(str(report))
        if not report.holds_any:
            raise CommandError("Nothing could be imported.")


def _read(inputs: list[_Input], word: WakeWord, report: ImportReport, stack: ExitStack) -> Iterator[Segment]:
    """Archives stay unpacked until `stack` closes. With several paths, a file's name says which it came from."""
    for path, unlabelled in inputs:
        folder = stack.enter_context(unpacked(path))
        if unlabelled is Source.POSITIVE and is_archive(path):
            folder = without_wrapper(folder)
        prefix = f"{path.resolve().name}/" if len(inputs) > 1 and folder.is_dir() else ""
        for segment in read_audio(folder, word=word, unlabelled=unlabelled, report=report):
            recording = segment.recording
            yield replace(segment, recording=replace(recording, original_path=prefix + recording.original_path))

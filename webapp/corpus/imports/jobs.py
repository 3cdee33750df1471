"""The console's imports, which a worker runs: of uploaded files, and of ordinary speech from FLEURS."""

import contextlib
import logging
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db import Error as DatabaseError
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from kws import fleurs
from kws.download import DownloadError
from kws.errors import InputError
from kws.formats import NoAudioError
from kws.formats.folder import UnlabelledError
from kws.manifest import Segment, Source
from webapp.campaigns.models import WakeWord
from webapp.corpus.imports import uploads
from webapp.corpus.imports.importing import import_audio, read_audio, what_was_kept
from webapp.corpus.imports.report import ImportReport, storable
from webapp.corpus.models import Origin
from webapp.jobs import queue
from webapp.jobs.models import Job, JobKind, JobState
from webapp.jobs.running import Interrupted, Run

logger = logging.getLogger(__name__)

# A folder's name, such as "radio", tells the reader what its audio is. The name of an import must not.
_UNNAMED = "uploaded"
_RESUMABLE_FOR = timedelta(days=7)


def start_import(
    word: WakeWord, upload: uuid.UUID, *, listing: list[tuple[str, int]], name: str, **terms: object
) -> Job:
    """`listing` has the names and sizes of what was uploaded, in order. `terms` are the rest of `run_import`'s."""
    subject = f"{word}, {name} ({upload.hex[:4]})"
    return queue.enqueue(
        JobKind.IMPORT, subject, word_id=word.pk, upload=upload.hex, files=listing, name=name, **terms
    )[0]


def run_import(
    run: Run,
    *,
    word_id: int,
    upload: str,
    files: list[tuple[str, int]],
    name: str,
    licence: str,
    background: str,
    credit: str = "",
    republish: bool = False,
) -> None:
    """`background` is the `Source` of audio without labels, if the organiser has said it. Takes are positive."""
    word, report = WakeWord.objects.get(pk=word_id), ImportReport()
    origin = Origin(wake_word=word, name=name, licence=licence, credit=credit, republish=republish)
    unlabelled = Source(background) if background else None

    def unpacking() -> Iterator[tuple[str, int]]:
        for index, file in enumerate(files):
            run.report(gettext_noop("Unpacking"), 0.1 * index / len(files))
            yield file

    with _saying_what_was_kept(run, origin):
        try:
            are_takes = unlabelled is Source.POSITIVE
            # The loose takes of an upload are one speaker, named after their folder.
            folder = run.job.scratch / (uploads.safe_name(name) if are_takes else _UNNAMED)
            uploads.assemble(upload, unpacking(), folder=folder, are_takes=are_takes)
            segments = read_audio(folder, word=word, unlabelled=unlabelled, report=report)
            _import(
                run,
                _named(segments, uploads.safe_name(name)),
                origin,
                report,
                start=0.1,
                background_is_stated=unlabelled is not None,
            )
        except InputError as error:
            uploads.remove(upload)  # the same files would fail again. After anything else, they wait a day for a retry.
            if isinstance(error, NoAudioError):
                raise _nothing_usable(report) from error
            raise
    uploads.remove(upload)


def start_fetching_speech(word: WakeWord, *, hours: float) -> Job:
    if not fleurs.code_of(word.language):
        message = _("FLEURS has no speech in the language «%(language)s». Add radio or podcasts yourself.")
        raise InputError(message % {"language": word.language})
    return queue.enqueue(JobKind.FETCH_SPEECH, word.text, word_id=word.pk, hours=hours)[0]


def fetch_speech(run: Run, *, word_id: int, hours: float) -> None:
    word = WakeWord.objects.get(pk=word_id)
    name = f"FLEURS {fleurs.code_of(word.language)}"
    origin = Origin(wake_word=word, name=name, licence=fleurs.LICENCE, credit=fleurs.CREDIT)
    folder = _downloads() / f"{word.pk}-{word.language}"
    with _saying_what_was_kept(run, origin):
        manifest = fleurs.fetch_speech(
            language=word.language,
            word=word.text,
            out=folder,
            hours=hours,
            report=lambda progress: run.report(gettext_noop("Downloading speech"), 0.8 * progress.fraction),
        )
        _import(run, manifest, origin, ImportReport(), start=0.8)
    shutil.rmtree(folder, ignore_errors=True)


def remove_abandoned_downloads() -> None:
    if not Job.objects.filter(kind=JobKind.FETCH_SPEECH, created_at__gt=timezone.now() - _RESUMABLE_FOR).exists():
        shutil.rmtree(_downloads(), ignore_errors=True)


def _downloads() -> Path:
    """Unlike a job's own scratch folder, it outlives a try, so that the next one can resume."""
    return Path(settings.SCRATCH_DIR) / "fleurs"


def _named(segments: Iterable[Segment], name: str) -> Iterator[Segment]:
    """A background file is its own speaker, named by its path. Put the import's name first, to keep imports apart."""
    for segment in segments:
        if (inner := segment.speaker.removeprefix(f"{_UNNAMED}/")) != segment.speaker:
            yield replace(segment, id=inner, speaker=f"{name}/{inner}")
        else:
            yield segment


def _import(
    run: Run,
    segments: Iterable[Segment],
    origin: Origin,
    report: ImportReport,
    *,
    start: float,
    background_is_stated: bool = False,
) -> None:
    def progress(done: float) -> None:
        run.report(gettext_noop("Importing"), start + (1 - start) * done)

    import_audio(segments, origin=origin, report=report, progress=progress, background_is_stated=background_is_stated)
    if not report.holds_any:
        raise _nothing_usable(report)
    run.job.outcome, run.job.result_url = str(report), _record_url(origin)
    with run.publishing():
        pass


def _nothing_usable(report: ImportReport) -> InputError:
    return InputError("\n".join([_("The upload holds no audio that can be used."), *report.skipped()]))


@contextlib.contextmanager
def _saying_what_was_kept(run: Run, origin: Origin) -> Iterator[None]:
    """When the job is cancelled or fails."""
    job = Job.objects.filter(pk=run.job.pk)
    try:
        yield
    except Interrupted:
        job.filter(state=JobState.CANCELLED).update(outcome=what_was_kept(origin), result_url=_record_url(origin))
        raise
    except DatabaseError:
        raise
    except Exception as error:
        if not isinstance(error, InputError):
            logger.exception("Job %d failed", run.job.pk)
            shutil.rmtree(run.job.scratch, ignore_errors=True)  # on a full disk, that makes room for the outcome
        if origin.pk:
            job.update(result_url=_record_url(origin))
        cause = _cause(error, origin.wake_word)
        cause = re.sub(f"{re.escape(str(run.job.scratch.resolve()))}/({_UNNAMED}/)?", "", cause)
        raise InputError(storable(f"{what_was_kept(origin)} {cause}")) from error


def _cause(error: Exception, word: WakeWord) -> str:
    """Those that an organiser is likely to meet are put in the console's terms."""
    if isinstance(error, UnlabelledError):
        if error.named_after_word:
            message = _(
                "%(path)s has no labels, and it or its folder is named after «%(word)s». If these are takes of the "
                "word, upload them again and say so. If they never hold it, give them another name."
            )
        else:
            message = _(
                "%(path)s is short and has no labels, so it may be a take of «%(word)s». Upload it again, and say "
                "whether it is takes of the word, background speech or noise."
            )
        return message % {"path": error.path, "word": word}
    if isinstance(error, DownloadError):
        message = _("The download failed (%(cause)s). Check the server's connection, and try again: it will resume.")
        return message % {"cause": error.__cause__}
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


def _record_url(origin: Origin) -> str:
    if origin.pk:
        return origin.record_url
    return f"{reverse('admin:corpus_origin_changelist')}?wake_word__id__exact={origin.wake_word_id}"

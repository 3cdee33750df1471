"""The job that stores synthetic voices as a wake word's clips. A retrain uses them, or else makes its own."""

from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from kws.errors import InputError
from kws.manifest import Source
from kws.training.synthesis import installed_engines
from webapp.campaigns.models import WakeWord
from webapp.corpus.balance.tables import clips_url
from webapp.corpus.choices import Kind
from webapp.corpus.imports.importing import import_synthetic
from webapp.jobs import queue
from webapp.jobs.child import call_in_child
from webapp.jobs.models import Job, JobKind
from webapp.jobs.running import Run

NO_ENGINE = _("There are no synthetic voices on this server, because the «train» extra is not installed.")
_LISTEN = _("Listen to a few, and reject them if the word is pronounced wrongly.")


def start_synthesis(word: WakeWord, *, engines: list[str], positives: int) -> Job:
    if not installed_engines():
        raise InputError(str(NO_ENGINE))
    return queue.enqueue(JobKind.SYNTHESISE, word.text, word_id=word.pk, engines=engines, positives=positives)[0]


def synthesise(run: Run, *, word_id: int, engines: list[str], positives: int) -> None:
    word = WakeWord.objects.get(pk=word_id)
    manifest = call_in_child(
        run,
        "kws.training.synthesis:synthesise",
        portion=(0, 0.9),
        word=word.text,
        language=word.language,
        pronunciations=word.pronunciation_list,
        confusables=word.confusables(),
        # With all of them ticked, those that do not speak the language are passed over instead of refused.
        engines=None if set(engines) == set(installed_engines()) else engines,
        positives=positives,
        out=run.job.scratch / "voices",
        seed=run.job.pk,  # a second job adds other takes
    )
    report = import_synthetic(
        manifest, word=word, progress=lambda done: run.report(gettext_noop("Storing"), 0.9 + 0.1 * done)
    )
    run.job.outcome = f"{report}\n{_LISTEN}"
    run.job.result_url = clips_url(word, kind__exact=Kind.SYNTHETIC, source__exact=Source.POSITIVE)
    with run.publishing():
        pass

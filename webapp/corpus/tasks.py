from celery import shared_task

from webapp.corpus.imports.jobs import remove_abandoned_downloads
from webapp.corpus.imports.journal import settle_dead_imports
from webapp.corpus.imports.uploads import remove_abandoned
from webapp.corpus.models import Export
from webapp.corpus.recording.featurising import featurise_batch
from webapp.jobs.models import JobKind
from webapp.jobs.queue import remove_strays, wake


@shared_task
def featurise() -> None:
    # One batch to a message: a long backlog lets the other quick tasks in between.
    if featurise_batch():
        wake(featurise.name)


@shared_task
def sweep() -> None:
    remove_abandoned()
    remove_abandoned_downloads()
    settle_dead_imports()
    remove_strays(
        "exports", made_by=JobKind.EXPORT, known=lambda: set(Export.objects.values_list("file_name", flat=True))
    )

from celery import shared_task

from webapp.corpus.erasure import settle_erasures
from webapp.corpus.exports import rebuilding
from webapp.rights.barring import recall_final_bars
from webapp.rights.retention import erase_expired


@shared_task
def sweep() -> None:
    erase_expired()
    recall_final_bars()
    rebuilding.queue_rebuilds()
    rebuilding.overtake_long_jobs()
    settle_erasures()

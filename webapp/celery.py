"""The Celery application. Its settings are Django's, prefixed with CELERY_."""

from celery import Celery

from webapp.cli import use_site_settings

# Two queues, so that a retrain never delays featurising.
QUICK_QUEUE, LONG_QUEUE = "quick", "training"

use_site_settings()
app = Celery("akylai", task_default_queue=QUICK_QUEUE)
app.config_from_object("django.conf:settings", namespace="CELERY")

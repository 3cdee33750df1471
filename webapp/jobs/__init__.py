"""Long-running jobs. A job's state is a database row, and Celery only wakes a worker."""

"""Runs one of the site's processes, with only the modules that it needs.

python -m webapp.operations.launch [--supervised] NAME
"""

import os
import signal
import sys

import django

from webapp.jobs.parent_watch import when_parent_ends

if __name__ == "__main__":
    is_supervised, name = "--supervised" in sys.argv, sys.argv[-1]
    if is_supervised:
        when_parent_ends(lambda: os.kill(os.getpid(), signal.SIGTERM))
    django.setup()
    from webapp.operations import processes

    if is_supervised and name == "quick":
        processes.quick_worker_and_scheduler()
    else:
        processes.PROCESSES[name]()

"""One of the site's processes, as a child of `akylai serve`."""

import os
import signal
import sys

import django

from webapp.jobs.parent_watch import when_parent_ends

if __name__ == "__main__":
    when_parent_ends(lambda: os.kill(os.getpid(), signal.SIGTERM))
    django.setup()
    from webapp.operations.processes import PROCESSES

    PROCESSES[sys.argv[1]]()

"""Jobs and child functions for the tests of the job machinery."""

import errno
import os
import sys
import time

from kws.errors import InputError
from kws.progress import Progress


def in_child(run, function, **arguments):
    from webapp.jobs.child import call_in_child  # the child imports this module, and has no Django

    run.job.outcome = call_in_child(run, f"{__name__}:{function}", portion=(0, 0.5), **arguments)
    with run.publishing():
        pass


def succeed(report):
    report(Progress("Counting", 0.5, loss=2.0, note="a.wav was left out."))
    return "counted"


def refuse(report):
    raise InputError("Too few clips.")


def die(report):
    os._exit(9)


def die_while_answering(report):
    os.write(int(sys.argv[1]), (1000).to_bytes(4) + b"the first part")
    os._exit(9)


def hang(report, pid_file):
    with open(pid_file, "w") as file:  # noqa: PTH123
        file.write(str(os.getpid()))
    time.sleep(60)


def fill_the_disk(report):
    raise OSError(errno.ENOSPC, "No space left on device")


def crash(report):
    raise KeyError("cache")

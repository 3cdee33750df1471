import contextlib
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from webapp.operations.processes import _take_turns_on_one_core


def policy_after(function, cores):
    """Cores and policy belong to a thread, so a new one is used up."""

    def run():
        os.sched_setaffinity(0, cores)
        with contextlib.suppress(OSError):
            function()
        return os.sched_getscheduler(0)

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(run).result()


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_the_web_process_gives_up_preemption_on_one_core_only():
    cores = sorted(os.sched_getaffinity(0))
    batch = policy_after(lambda: os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0)), cores)
    assert policy_after(_take_turns_on_one_core, cores[:1]) == batch
    assert policy_after(_take_turns_on_one_core, cores) == (os.sched_getscheduler(0) if len(cores) > 1 else batch)

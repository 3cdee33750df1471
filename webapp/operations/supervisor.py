"""Starts, restarts and stops the site's processes. It lives as long as they do, so it imports no Django."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from typing import NoReturn

_NAMES = ("web", "quick", "training")  # the scheduler is a thread of the quick worker, which saves a process
_STOP_WAIT_S = 8.0
_RESTART_WAIT_S = 1.0
_ANNOUNCEMENT = "AKYLAI_ANNOUNCEMENT"
_PYTHON = (sys.executable, "-P", "-m")
_LAUNCH = (*_PYTHON, "webapp.operations.launch")


def become_supervisor(host: str, port: int, *, announcement: str) -> NoReturn:
    """Replace this process, and all that it has imported. The announcement is printed once the site answers."""
    os.execve(sys.executable, [*_PYTHON, __name__, host, str(port)], os.environ | {_ANNOUNCEMENT: announcement})


def become(name: str) -> NoReturn:
    """Replace this process by one of the site's."""
    os.execv(sys.executable, [*_LAUNCH, name])


def _supervise(host: str, port: int) -> None:
    """Run the processes until Ctrl-C or SIGTERM."""
    stop, announcement = threading.Event(), os.environ.pop(_ANNOUNCEMENT)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    children = {name: _spawn(name) for name in _NAMES}
    try:
        while not _answers(host, port) and not stop.wait(0.1):
            if children["web"].poll() is not None:
                sys.exit("akylai: the web server did not start. Its error is above.")
        if not stop.is_set():
            print(announcement, flush=True)
        while not stop.wait(_RESTART_WAIT_S):
            for name, child in children.items():
                if child.poll() is not None:
                    ending = f"The {name} process ended with status {child.returncode}. Starting it again."
                    print(time.strftime("%F %T"), "ERROR", ending, file=sys.stderr)
                    children[name] = _spawn(name)
    finally:
        _stop(list(children.values()))
    print("Stopped.")


def _spawn(name: str) -> subprocess.Popen[bytes]:
    # A group of its own, so that the terminal's Ctrl-C reaches the parent alone. Not a session: Linux shares the CPU
    # evenly among sessions, which would undo training's low priority.
    return subprocess.Popen([*_LAUNCH, "--supervised", name], stdin=subprocess.PIPE, process_group=0)


def _answers(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), timeout=1).close()
    except OSError:
        return False
    return True


def _stop(children: list[subprocess.Popen[bytes]]) -> None:
    deadline_s = time.monotonic() + _STOP_WAIT_S
    for child in children:
        child.terminate()
    for child in children:
        try:
            child.wait(max(deadline_s - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()


if __name__ == "__main__":
    _supervise(sys.argv[1], int(sys.argv[2]))

"""Heavy work in a fresh process: torch hangs after a fork, and a worker should not keep its memory.

The function is named by its path, so the caller never imports it. It takes keyword arguments and `report`.
"""

import os
import pkgutil
import subprocess
import sys
import traceback
from multiprocessing.connection import Connection, Pipe
from typing import TYPE_CHECKING, Any, NoReturn

from kws import progress
from kws.errors import InputError
from webapp.jobs.parent_watch import when_parent_ends

if TYPE_CHECKING:  # the child has no Django
    from webapp.jobs.running import Run

_POLL_S = 0.2
_HUNG_UP = (EOFError, OSError)  # a message that is cut short gives a plain OSError
_NICENESS = 5  # uploads, featurising and live streams go first


def call_in_child(run: "Run", function: str, *, portion: tuple[float, float], **arguments: Any) -> Any:
    """The function's result. Its progress fills this portion of the job's, and it is killed if the job is stopped."""
    report = progress.portion(run.show, *portion)
    ours, theirs = Pipe()
    command = [sys.executable, "-m", __name__, str(theirs.fileno())]
    # Torch's threads otherwise spin while they wait for each other, which is ten times slower once a core is taken.
    environment = {"OMP_WAIT_POLICY": "PASSIVE", **os.environ, "TMPDIR": str(run.job.scratch)}
    with ours, subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[theirs.fileno()], env=environment) as child:
        theirs.close()
        try:
            ours.send((function, arguments))
            while True:
                run.check()
                if not ours.poll(_POLL_S):
                    continue
                message = ours.recv()
                if not isinstance(message, progress.Progress):
                    break
                report(message)
        except _HUNG_UP:
            raise ChildProcessError(f"The process ended with status {child.wait()}.") from None
        finally:
            child.kill()
    if isinstance(message, Exception):
        raise message
    return message


def _serve_one_call(parent: Connection) -> None:
    def send(message: object) -> None:
        try:
            parent.send(message)
        except _HUNG_UP:
            _exit_with_the_worker()

    when_parent_ends(_exit_with_the_worker)
    os.nice(_NICENESS)
    try:
        function, arguments = parent.recv()
    except _HUNG_UP:
        _exit_with_the_worker()
    try:
        send(pkgutil.resolve_name(function)(**arguments, report=send))
    except InputError as error:
        send(InputError(str(error)))
    except KeyboardInterrupt:
        pass
    except Exception as error:
        traceback.print_exc()
        send(_as_builtin(error))


def _as_builtin(error: Exception) -> Exception:
    """To unpickle a library's own error, the worker would have to import that library."""
    if isinstance(error, OSError) and error.errno:
        return OSError(error.errno, error.strerror, error.filename)
    if isinstance(error, MemoryError):
        return MemoryError(str(error))
    return RuntimeError(f"{type(error).__name__}: {error}")


def _exit_with_the_worker() -> NoReturn:
    """The worker has died, and the job will be done again."""
    os._exit(1)


if __name__ == "__main__":
    _serve_one_call(Connection(int(sys.argv[1])))

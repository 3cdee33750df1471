"""Child processes that end with their parent, even if it is killed. Their standard input is a pipe from it."""

import os
import threading
from collections.abc import Callable


def when_parent_ends(action: Callable[[], object]) -> None:
    def wait() -> None:
        os.read(0, 1)  # nothing is ever written, so this returns only when the pipe closes
        action()

    threading.Thread(target=wait, daemon=True).start()

"""How a long job tells its caller where it stands."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias


@dataclass(frozen=True, slots=True)
class Progress:
    stage: str
    fraction: float  # of the whole job
    loss: float | None = None
    note: str = ""  # something that the user should read afterwards too, such as a clip that was left out


Report: TypeAlias = Callable[[Progress], None]


def portion(report: Report, start: float, end: float) -> Report:
    """A reporter for one part of a job, which counts from 0 to 1 while the whole goes from `start` to `end`."""
    return lambda progress: report(replace(progress, fraction=start + (end - start) * progress.fraction))


def gettext_noop(text: str) -> str:
    """Marks the name of a stage for `make messages`, so that the site can translate it."""
    return text

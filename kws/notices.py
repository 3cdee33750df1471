"""Notices about the clips and files that a data set's reader leaves out or changes. They do not stop it."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import TypeAlias


class Reason(Enum):
    """The value is the English message. The site translates by the name."""

    NOT_AUDIO = "it is not audio"
    UNREADABLE = "it cannot be read. {detail}"
    UNLISTED = "the data set around it does not list it"
    UNLISTED_FILES = "the data set around it does not list {detail} of its audio files"
    MAY_BE_WORD = "«{detail}» may be the wake word typed another way. If it is, give both the same spelling"
    NO_TEXT = "it may be the wake word, and has no transcript"
    NO_LINE = "it has no line in {detail}"
    SEVERAL_SPLITS = "this speaker is in several splits, so all of their clips go to {detail}"


@dataclass(frozen=True, slots=True)
class Notice:
    name: str  # of the clip, file or speaker
    reason: Reason
    detail: str = ""

    @property
    def left_out(self) -> bool:
        return self.reason is not Reason.SEVERAL_SPLITS

    @property
    def cause(self) -> str:
        return str(self.reason.value.format(detail=self.detail).rstrip("."))

    def __str__(self) -> str:
        text = f"{self.name}: {self.cause}."
        if self.left_out:
            text = f"Left out {text}"
        return text.encode(errors="backslashreplace").decode()  # a file name need not be valid Unicode


Notify: TypeAlias = Callable[[Notice], object]


def log_notice(notice: Notice) -> None:
    logging.getLogger("kws").warning("%s", notice)

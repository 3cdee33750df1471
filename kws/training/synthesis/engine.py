"""What a speech synthesiser must offer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from numpy.random import Generator

from kws.audio import Samples
from kws.progress import Report
from kws.training.phonetics.phones import Sound


@dataclass(frozen=True, slots=True)
class SpeechRequest:
    """One thing to say. An engine reads the text or the sounds, whichever it can; the text may be empty."""

    text: str
    sounds: Sequence[Sound]
    ending: str  # a punctuation mark, for the melody
    language: str
    voice: str
    speed: float  # 1 is the voice's own
    peers: Sequence[str]  # the voices of the same split, which this one may borrow from


class Engine(ABC):
    """Several threads may call `say` at once."""

    name: ClassVar[str]
    needs: ClassVar[str]  # what to install, in words
    weight: ClassVar[int]  # its share of the clips
    reads_sounds: ClassVar[bool] = True
    is_natural: ClassVar[bool] = True
    is_slow: ClassVar[bool] = False

    @staticmethod
    @abstractmethod
    def is_installed() -> bool: ...

    @abstractmethod
    def voices(self, language: str) -> Sequence[str]:
        """Empty if the engine cannot speak the language."""

    def load(self, report: Report) -> None:  # noqa: B027  (most engines have nothing to load)
        """Download what it needs, or raise `InputError`."""

    @abstractmethod
    def say(self, request: SpeechRequest, rng: Generator) -> Samples: ...

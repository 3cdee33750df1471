"""What a speech synthesiser must offer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from numpy.random import Generator

from kws.audio import Samples
from kws.errors import InputError


@dataclass(frozen=True, slots=True)
class SpeechRequest:
    """One thing to say."""

    text: str
    language: str
    voice: str
    speed: float  # 1 is the voice's own
    peers: Sequence[str]  # the voices of the same split, which this one may borrow from


class Engine(ABC):
    name: ClassVar[str]
    needs: ClassVar[str]  # what to install, in words
    weight: ClassVar[int]  # its share of the clips: more for many natural voices

    @staticmethod
    @abstractmethod
    def is_installed() -> bool: ...

    @abstractmethod
    def voices(self, language: str) -> Sequence[str]:
        """Empty if the engine cannot speak the language."""

    @abstractmethod
    def say(self, line: SpeechRequest, rng: Generator) -> Samples: ...


def download(repository: str, name: str) -> Path:
    """A file from the Hugging Face hub, through its cache."""
    from huggingface_hub import hf_hub_download  # only the `synth` extra has it

    try:
        return Path(hf_hub_download(repository, name))
    except OSError as error:
        raise InputError(f"Cannot download {name} from {repository} on huggingface.co: {error}") from error

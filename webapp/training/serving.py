"""Which detector answers for a wake word."""

from dataclasses import dataclass
from functools import cache, lru_cache

from kws import Detector
from kws.card import ModelCard
from kws.errors import InputError
from kws.manifest import words_of
from kws.models import STARTER, STARTER_INT8
from webapp.campaigns.models import WakeWord
from webapp.storage.backend import read_whole
from webapp.training.models import TrainedModel, int8_name


@dataclass(frozen=True, slots=True)
class Choice:
    """A model that can be served: a trained one, or with no `file_name` the starter."""

    version: str
    card: ModelCard
    file_name: str = ""

    @classmethod
    def of(cls, model: TrainedModel) -> "Choice":
        return cls(model.version, model.card, model.file_name)

    def load(self) -> Detector:
        """The INT8 copy, which takes a third less time."""
        return _trained(int8_name(self.file_name)) if self.file_name else _starter()

    def read(self, *, int8: bool) -> bytes:
        if not self.file_name:
            return (STARTER_INT8 if int8 else STARTER).read_bytes()
        return _read(int8_name(self.file_name) if int8 else self.file_name)


def starter_for(word: WakeWord) -> Choice | None:
    card = _starter().card
    return Choice("starter", card) if words_of(card.word) == words_of(word.text) else None


def live_choice(word: WakeWord) -> Choice | None:
    model = word.trained_models.filter(is_live=True).defer("report").first()
    return Choice.of(model) if model else starter_for(word)


@cache
def _starter() -> Detector:
    return Detector.load()


@lru_cache(maxsize=8)
def _trained(file_name: str) -> Detector:
    return Detector(_read(file_name))


def _read(file_name: str) -> bytes:
    try:
        return read_whole(file_name)
    except FileNotFoundError as error:
        raise InputError(f"The model file {file_name} is missing.") from error

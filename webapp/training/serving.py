"""Which detector answers for a wake word."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache

from kws import Detector
from kws.card import ModelCard
from kws.card_in_file import read_card, with_card
from kws.errors import InputError
from kws.models import STARTER, STARTER_INT8
from kws.spelling import same_word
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

    @property
    def has_heard_people(self) -> bool:
        """Only such a model has the gate's protection."""
        return self.card.real_speakers > 0

    def load(self) -> Detector:
        """The INT8 copy, which takes a third less time."""
        return _trained(self.file_name, self.card.to_json()) if self.file_name else _starter()

    def read(self, *, int8: bool) -> bytes:
        """The file, with the threshold and the figures that the organiser has chosen."""
        if not self.file_name:
            return (STARTER_INT8 if int8 else STARTER).read_bytes()
        file = _read(int8_name(self.file_name) if int8 else self.file_name)
        stored = read_card(file)
        if stored.threshold == self.card.threshold:
            return file
        return with_card(file, replace(self.card, precision=stored.precision))


def starter_for(word: WakeWord) -> Choice | None:
    card = _starter().card
    return Choice("starter", card) if same_word(card.word, word.text) else None


def live_choice(word: WakeWord) -> Choice | None:
    model = word.trained_models.filter(is_live=True).defer("report").first()
    return Choice.of(model) if model else starter_for(word)


@cache
def _starter() -> Detector:
    return Detector.load()


@lru_cache(maxsize=8)
def _trained(file_name: str, card_json: str) -> Detector:
    return Detector(Choice("", ModelCard.from_json(card_json), file_name).read(int8=True))


def _read(file_name: str) -> bytes:
    try:
        return read_whole(file_name)
    except FileNotFoundError as error:
        raise InputError(f"The model file {file_name} is missing.") from error

"""What a training run can be told. The defaults need no tuning."""

from dataclasses import dataclass
from pathlib import Path

from kws.detector import Detector
from kws.errors import InputError
from kws.models import STARTER, TRUNKS
from kws.spelling import same_word, words_of
from kws.training.phonetics import espeak
from kws.training.phonetics.pronunciation import Pronunciation, guess_language, pronunciations_of

NETWORKS = tuple(TRUNKS)
DEFAULT_STEPS = 1000


@dataclass(frozen=True, slots=True)
class Settings:
    word: str
    steps: int = DEFAULT_STEPS
    seed: int = 0
    network: str = NETWORKS[0]
    false_alarms_per_hour: float = 0.5  # what the threshold is set for
    starter: Path | None = STARTER  # a model to go on from, if it has the same word and network
    trunk: Path | None = None  # what to start from otherwise, if not the network's shipped trunk
    language: str = ""  # an eSpeak NG code; if empty or unknown, it is guessed from the word's letters
    pronunciations: tuple[str, ...] = ()  # respellings or IPA, where eSpeak NG reads the word wrongly
    confusables: tuple[str, ...] = ()  # for the synthetic voices to say, beside those that are found
    synthesise: bool = True  # if not, no voice says the word and nothing is downloaded; background is still made
    cache: Path | None = None  # keeps what is made for the next run, if not the user's cache folder

    def __post_init__(self) -> None:
        if not words_of(self.word):
            raise InputError("The wake word is empty.")
        if self.network not in NETWORKS:
            raise InputError(f"There is no network {self.network!r}; choose from {', '.join(NETWORKS)}.")
        if self.steps < 1 or self.seed < 0:
            raise InputError("There must be at least 1 step, and the seed must not be negative.")
        if not 0 < self.false_alarms_per_hour <= 60:
            raise InputError("The rate of false alarms must be above 0 and at most 60 an hour.")

    @property
    def spoken_language(self) -> str:
        """The nearest that eSpeak NG has."""
        return espeak.known_language(self.language) or guess_language(self.word)

    def said(self) -> list[Pronunciation]:
        return pronunciations_of(self.word, self.spoken_language, self.pronunciations)

    def matching_starter(self, *, chosen: bool = False) -> Detector | None:
        """The starter, if this run can go on from it. One that the user chose, as any but the shipped one, must fit."""
        if self.starter is None:
            return None
        starter = Detector.load(self.starter)
        if same_word(starter.word, self.word) and starter.card.network == self.network:
            return starter
        if chosen or self.starter != STARTER:
            raise InputError(
                f"{self.starter} is a {starter.card.network} model of «{starter.word}», "
                f"so it cannot start a {self.network} model of «{self.word}»."
            )
        return None
